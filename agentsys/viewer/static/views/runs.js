// The runs in a folder, grouped by task, with their curves drawn together.

import { AXES, progressChart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, card, choices, empty, heading, notice, status, table } from "../lib/parts.js";
import { go, link, varied } from "../lib/route.js";
import { asValue, readDocument, Trouble } from "../lib/source.js";

export const title = "Runs";

const COLOURS = 8;
let listing = null;

/** Read the list again, and return whether it has changed. */
export async function update() {
  const before = listing?.message ?? JSON.stringify(listing);
  listing = await readDocument("runs").catch(asValue);
  return (listing.message ?? JSON.stringify(listing)) !== before;
}

export async function load() {
  if (!listing || listing instanceof Trouble) await update();
  return listing;
}

export function draw({ folder, runs }, _, params) {
  const against = Object.hasOwn(AXES, params.against) ? params.against : "commits";
  const readable = runs.filter((run) => !run.error);
  const groups = [
    ...Map.groupBy(readable, ({ task, objective }) => JSON.stringify([task, objective])).values(),
  ];
  // Each group's first few are drawn until the reader ticks others.
  const usual = groups.flatMap((group) => group.slice(0, COLOURS).map((run) => run.name));
  const ticked = new Set(params.compare?.split("\n") ?? usual);
  const axes = choices(
    "Against",
    Object.keys(AXES).map((name) => [`By ${name}`, varied({ against: name }), name === against]),
  );
  return [
    heading(
      "Runs",
      [format.plural(runs.length, "run"), " in ", h("code", folder)],
      readable.length > 0 && axes,
    ),
    !runs.length &&
      empty("No runs yet", ["One appears here as soon as ", h("code", "atoll run"), " starts it."]),
    groups.map((group) => comparison(group, against, ticked)),
    runs
      .filter((run) => run.error)
      .map((run) => notice("bad", `${run.name} cannot be read.`, run.error)),
  ];
}

function comparison(group, against, ticked) {
  const { task, objective } = group[0];
  const colourOf = (run) => `var(--series-${group.indexOf(run) % COLOURS})`;
  const curves = group
    .filter((run) => ticked.has(run.name))
    .map((run) => ({
      overview: run,
      colour: colourOf(run),
      address: (commit) => link("tree", { run: run.name, commit }),
    }));
  const splits = [...new Set(group.flatMap((run) => Object.keys(run.best?.splits ?? {})))];
  const rows = group.map((run) => {
    const onchange = () =>
      go(varied({ compare: [...ticked.symmetricDifference(new Set([run.name]))].join("\n") }));
    const box = h("input", {
      type: "checkbox",
      checked: ticked.has(run.name),
      onchange,
      "--colour": colourOf(run),
      "aria-label": `Draw ${run.name}`,
    });
    return [
      h(
        "div.named",
        box,
        h("a", { href: link("overview", { run: run.name }), "data-stop": true }, run.name),
      ),
      h(
        "div.row",
        status(run),
        run.sandbox === "none" && badge("bad", "no sandbox"),
        run.isolation === "shared" && badge("warn", "shared"),
      ),
      Object.keys(run.models).join(", "),
      format.number(run.initial?.score),
      ...splits.map((split) => h("strong", format.number(run.best?.splits[split]?.score))),
      format.count(run.commits),
      format.dollars(run.usd),
      format.duration(run.seconds),
    ];
  });
  return card(
    task,
    `${objective.goal === "maximize" ? "maximise" : "minimise"} ${objective.metric}`,
    progressChart(against, curves),
    table(
      [
        "Run",
        "State",
        "Model",
        "Start ",
        ...splits.map((split) => `Best on ${split} `),
        "Commits ",
        "Spent ",
        "Time ",
      ],
      rows,
    ),
  );
}
