// The search tree, and the commit chosen in it.

import { drawChange } from "../lib/changes.js";
import { prose } from "../lib/code.js";
import { changesOf, measures, told, verdict } from "../lib/commit.js";
import { move, reasons } from "../lib/decision.js";
import { h } from "../lib/dom.js";
import { compact, count, dollars, plural } from "../lib/format.js";
import { layOut } from "../lib/layout.js";
import { card, commitChip, empty, heading } from "../lib/parts.js";
import { commitLink, eventLink, go, index, link } from "../lib/route.js";
import { ranking } from "../lib/shade.js";
import { asValue, Trouble } from "../lib/source.js";
import { TreeMap } from "../lib/treemap.js";

export const title = "Tree";

const MOST_MIGRATIONS = 8;
/** By run, so that the camera stays where the reader left it. */
const maps = new WeakMap();
const layouts = new WeakMap();

export async function load(run, params) {
  const commits = await run.get("commits");
  if (!commits.parent.length) return null;
  const winner = index(run.overview.best?.id, commits.parent.length);
  const chosen = index(params.commit, commits.parent.length, winner);
  const commit = await run.get(`commit/${chosen}`).catch(asValue);
  const changes = commit instanceof Trouble ? [] : await changesOf(run, commit);
  return { commits, winner, chosen, commit, changes };
}

export function draw(loaded, run) {
  if (!loaded)
    return empty("No commits yet", "The tree begins once the starting program has a score.");
  const { commits, winner, chosen, commit, changes } = loaded;
  if (!maps.has(run)) maps.set(run, new TreeMap(choose));
  if (!layouts.has(commits))
    layouts.set(commits, {
      layout: layOut(commits.parent, winner),
      ...ranking(run, commits.score),
    });
  const { layout, share, legend } = layouts.get(commits);
  const migrations = run.soon("migrations");
  const migrants = rowsOf(migrations).filter(
    (one) => (one.taken_in ?? one.commit) < commits.parent.length,
  );
  const forks = commits.move.filter((one) => one === "fork").length;
  const taken = migrants.filter((one) => one.taken).length;
  const scene = { commits, layout, share, winner, chosen, arcs: arcs(migrants, commits, chosen) };
  const counts = [
    plural(commits.parent.length - 1, "commit"),
    plural(forks, "fork"),
    migrations
      ? `${plural(migrants.length, "migrant")} offered, ${count(taken)} taken up`
      : "reading the migrations…",
  ];
  return [
    heading("Search tree", counts.join(" · ")),
    h(
      "div.explorer",
      h(
        "div.stack",
        h("section.card.flush", maps.get(run).show(scene), keys(legend)),
        changes.map((change) => drawChange(change)),
      ),
      commit instanceof Trouble
        ? card(
            `Commit ${chosen}`,
            null,
            h("p", commits.title[chosen]),
            h("p.muted", commit.message),
          )
        : details(run, commit, migrants),
    ),
  ];
}

/** Steps by keyboard leave no trail in the browser's history. */
function choose(id, { replace } = {}) {
  if (replace) location.replace(commitLink(id));
  else go(commitLink(id));
}

function rowsOf(columns) {
  const names = Object.keys(columns ?? {});
  return (columns?.commit ?? []).map((_, i) =>
    Object.fromEntries(names.map((name) => [name, columns[name][i]])),
  );
}

/** Every migrant that was taken up, and where else the chosen commit was offered. */
function arcs(migrants, commits, chosen) {
  return migrants.flatMap(({ commit: from, taken, taken_in: to, island, seq }) => {
    if (taken) return { from, to, taken };
    if (from !== chosen) return [];
    return {
      from,
      to: commits.seq.findLastIndex((at, id) => at < seq && commits.island[id] === island),
    };
  });
}

function keys(legend) {
  const key = (kind, text) => h("span.key", h(`i.${kind}`), text);
  return h(
    "footer.legend",
    legend(),
    key("winning", "winner's path"),
    key("forked", "fork"),
    key("migrated", "migrant taken up"),
    key("offered", "only offered"),
    h("span.key", h("b.minus", "✕"), "failed"),
  );
}

function details(run, commit, migrants) {
  const { turn, parent, island } = commit;
  const moved = migrants.filter((one) => one.commit === commit.id || one.taken_in === commit.id);
  const section = (name, ...body) => h("section", h("h3", name), body);
  return h(
    "aside.card.details",
    { "aria-live": "polite" },
    h(
      "header",
      h("h2", `Commit ${commit.id}`),
      h("span.muted", turn ? `island ${island} · turn ${turn.number}` : "the start"),
    ),
    h("div.row.large", verdict(run, commit)),
    prose(commit.message, { id: `message ${commit.id}` }),
    h(
      "div.row",
      turn && h("a.button", { href: eventLink(commit) }, "Open in the notebook"),
      parent && h("a.button", { href: link("diff", { from: parent.id, to: commit.id }) }, "Diff"),
    ),
    turn &&
      section(
        "Why the scheduler chose it",
        h("p", move(turn), `, for ${dollars(turn.usd)} and ${compact(turn.tokens)} tokens.`),
        reasons(turn),
      ),
    moved.length > 0 &&
      section(
        "Migration",
        moved.slice(0, MOST_MIGRATIONS).map((one) => migration(one, commit.id)),
      ),
    section("Result", measures(commit), told(commit)),
  );
}

function migration(one, id) {
  if (one.taken_in === id)
    return h(
      "p",
      one.taken === "copied" ? "Copies " : "Adapts ",
      commitChip(one.commit),
      ` from island ${one.origin}.`,
    );
  const fate = one.taken
    ? [`${one.taken} it in `, commitChip(one.taken_in)]
    : one.read
      ? "read it"
      : "did not read it";
  return h(
    "p",
    h("a", { href: eventLink(one) }, `Offered to island ${one.island}`),
    ", which ",
    fate,
    ".",
  );
}
