// Any two commits, side by side. By default, the start and the winner.

import { drawChange, loadChanges } from "../lib/changes.js";
import { code, prose } from "../lib/code.js";
import { h } from "../lib/dom.js";
import { number, score } from "../lib/format.js";
import { choices, empty, foldable, gain, heading, table } from "../lib/parts.js";
import { commitLink, go, index, varied } from "../lib/route.js";

export const title = "Diff";

const ROOM_TO_SPLIT = 1000;

export async function load(run, params) {
  const { commits, best, initial } = run.overview;
  if (!initial) return null;
  const ids = [index(params.from, commits + 1), index(params.to, commits + 1, best?.id ?? 0)];
  const [from, to] = await Promise.all(ids.map((id) => run.get(`commit/${id}`)));
  return { from, to, changes: await loadChanges(run, from.files, to.files) };
}

export function draw(loaded, run, params) {
  if (!loaded) return empty("No commits yet", "There is nothing to compare.");
  const { from, to, changes } = loaded;
  const split = params.layout ? params.layout === "split" : innerWidth >= ROOM_TO_SPLIT;
  const layouts = choices("Layout", [
    ["Side by side", varied({ layout: "split" }), split],
    ["Unified", varied({ layout: "unified" }), !split],
  ]);
  const names = Object.keys({ ...from.metrics, ...to.metrics });
  const rows = names.map((name) => [name, number(from.metrics[name]), number(to.metrics[name])]);
  return [
    heading(
      "Diff",
      `From commit ${from.id} to commit ${to.id}`,
      picker(from, to, run.overview.commits),
      layouts,
    ),
    h("div.pair.even", version("From", from), version("To", to, gain(run, from.score, to.score))),
    changes.length
      ? changes.map((change) => drawChange(change, { split, open: true }))
      : empty("No difference", "The two programs are the same."),
    changes.map(({ path, after }) =>
      after.text
        ? foldable(`all ${path}`, ["All of ", h("code", path), ` at commit ${to.id}`], () =>
            h("div.file", code(after.text, path, { open: true })),
          )
        : null,
    ),
    rows.length > 1 &&
      h("section.card", table(["Metric", `Commit ${from.id} `, `Commit ${to.id} `], rows)),
  ];
}

function picker(from, to, last) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(varied(Object.fromEntries(new FormData(event.target))));
  };
  const field = (name, { id }) =>
    h("input", {
      type: "number",
      name,
      value: id,
      min: 0,
      max: last,
      required: true,
      "aria-label": `${name} commit`,
    });
  const swap = h(
    "a.button",
    { href: varied({ from: to.id, to: from.id }), "aria-label": "Swap" },
    "⇄",
  );
  return h(
    "form.row",
    { onsubmit },
    field("from", from),
    swap,
    field("to", to),
    h("button.button", "Compare"),
  );
}

function version(side, commit, change) {
  const where = commit.island == null ? "the start" : `island ${commit.island}`;
  return h(
    "section.card",
    h(
      "header",
      h("h2", `${side} `, h("a", { href: commitLink(commit.id) }, `commit ${commit.id}`)),
      h("span.muted", where),
    ),
    h("div.row.large", h("strong.score", score(commit.score)), change),
    prose(commit.message, { id: `message ${commit.id}` }),
  );
}
