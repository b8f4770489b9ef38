// The islands, each with its MAP-Elites grid.

import { h } from "../lib/dom.js";
import { count, number, plural } from "../lib/format.js";
import { badge, card, choices, facts, heading, paged } from "../lib/parts.js";
import { commitLink, index, link, varied } from "../lib/route.js";
import { ranking, shade } from "../lib/shade.js";

export const title = "Islands";

const PER_PAGE = 24;
const LISTED = 5;
const MISSING = -1;
const MOST_RULED = 40;

export const load = (run) => run.get("grids");

export function draw(grids, run, params) {
  const scores = grids.elites.flat().map((elite) => elite.score);
  const { share, legend } = ranking(run, scores);
  const shown = [index(params.x, grids.axes.length), index(params.y, grids.axes.length, 1)].slice(
    0,
    grids.axes.length,
  );
  const [islands, pages] = paged(run.overview.islands, PER_PAGE, params, "page");
  const axisChoices =
    grids.axes.length > 2 &&
    ["x", "y"].map((key, i) => {
      const label = i ? "Up" : "Across";
      const options = grids.axes.map(([name], axis) => [
        name,
        varied({ [key]: axis }),
        axis === shown[i],
      ]);
      return [h("span.muted", label), choices(label, options)];
    });
  const cards = islands.map((island) => {
    const elites = grids.elites[island.id];
    const wins = island.id === grids.winning_island;
    return card(
      [
        `Island ${island.id} `,
        wins && badge("winner", run.overview.concluded ? "Winner" : "Best so far"),
      ],
      h("a", { href: link("notebook", { island: island.id }) }, "Notebook"),
      grid(run, grids, shown, elites, share),
      facts([
        ["commits", count(island.commits)],
        ["elites", count(elites.length)],
        ["model", island.model],
      ]),
      fittest(run, elites, share),
    );
  });
  return [
    heading(
      "Islands",
      `${plural(run.overview.islands.length, "island")}. Each cell holds the best commit of its kind.`,
      scores.length > 0 && legend(),
    ),
    (axisChoices || pages) &&
      h(
        "div.row.apart",
        h("div.row", axisChoices),
        pages && h("div.row", leader(grids.winning_island), pages),
      ),
    h("div.grids", cards),
  ];
}

const leader = (island) =>
  island != null &&
  h(
    "a",
    { href: varied({ page: Math.floor(island / PER_PAGE) + 1 }) },
    `The best is on island ${island}`,
  );

function fittest(run, elites, share) {
  const ranked = elites.toSorted((a, b) => run.fitness(b.score) - run.fitness(a.score));
  return (
    elites.length > 0 &&
    h(
      "ol.elites",
      { "aria-label": "Its best elites" },
      ranked
        .slice(0, LISTED)
        .map((elite) =>
          h(
            "li",
            h(
              "a",
              { href: commitLink(elite.id), "--colour": shade(share(elite.score)) },
              h("span", `#${elite.id}`),
              h("span.score", number(elite.score)),
              h("span.clipped.muted", elite.title),
            ),
          ),
        ),
    )
  );
}

/** Axes that are not shown are looked along: a square has the best of the cells behind it. */
function grid(run, { axes, bins }, shown, elites, share) {
  const sizes = [0, 1].map((i) => {
    const extra = Number(elites.some((elite) => elite.cell[shown[i]] === MISSING));
    return { extra, length: i < shown.length ? bins + extra : 1 };
  });
  const [across, up] = sizes;
  const squares = new Map();
  for (const elite of elites.toSorted((a, b) => run.fitness(a.score) - run.fitness(b.score))) {
    const [x, y] = sizes.map(({ extra }, i) => (elite.cell[shown[i]] ?? 0) + extra);
    squares.set(`${x} ${y}`, { elite, x, y });
  }
  const square = (kind, x, y, colour) =>
    h(`rect.${kind}`, {
      x: x + 0.06,
      y: up.length - y - 0.94,
      width: 0.88,
      height: 0.88,
      rx: 0.16,
      "--colour": colour,
    });
  const vacant =
    bins > MOST_RULED
      ? []
      : Array.from({ length: across.length * up.length }, (_, i) =>
          square("vacant", i % across.length, Math.floor(i / across.length)),
        );
  const held = [...squares.values()].reverse().map(({ elite, x, y }) => {
    const features = axes.map(([name]) => `${name} ${number(elite.features[name], 4)}`);
    return h(
      "svg:a",
      { href: commitLink(elite.id) },
      h("title", [`Commit ${elite.id}: ${number(elite.score)}`, ...features].join("\n")),
      square(
        elite.id === run.overview.best?.id ? "held.won" : "held",
        x,
        y,
        shade(share(elite.score)),
      ),
    );
  });
  return h(
    "div.grid",
    shown.length > 1 && scale("up", axes[shown[1]], elites, up.extra),
    h(
      "svg",
      { viewBox: `0 0 ${across.length} ${up.length}`, role: "group", "aria-label": "The grid" },
      vacant,
      held,
    ),
    shown.length > 0 && scale("across", axes[shown[0]], elites, across.extra),
  );
}

/** An axis with no declared range follows the data, so it is named with its elites' own range. */
function scale(direction, [name, range], elites, hasMissing) {
  const values = elites.map((elite) => elite.features[name]).filter((value) => value != null);
  const seen = values.length
    ? `: ${number(Math.min(...values), 3)} to ${number(Math.max(...values), 3)}`
    : "";
  const low = [hasMissing ? "none · " : "", range && number(range[0], 3)];
  return h(
    `div.scale.${direction}`,
    h("span", low),
    h("span.clipped", name, !range && seen),
    h("span", range && number(range[1], 3)),
  );
}
