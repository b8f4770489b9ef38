// One commit's result and changes, as the tree and the notebooks both show them.

import { loadChanges } from "./changes.js";
import { output } from "./code.js";
import { h } from "./dom.js";
import { number, score } from "./format.js";
import { badge, commitChip, facts, gain } from "./parts.js";

export const changesOf = (run, commit) =>
  loadChanges(run, commit.parent?.files ?? {}, commit.files);

export const verdict = (run, commit) => [
  commit.score == null ? badge("bad", "failed") : h("strong.score", score(commit.score)),
  gain(run, commit.parent?.score, commit.score),
  commit.id === run.overview.best?.id &&
    badge("winner", run.overview.concluded ? "Winner" : "Best so far"),
  commit.copy_of != null && h("span.muted", "same as ", commitChip(commit.copy_of)),
];

export function measures(commit) {
  const pairs = Object.entries({ ...commit.metrics, ...commit.features });
  return facts(pairs.map(([name, value]) => [name, number(value)]));
}

export const told = (commit) =>
  ["error", "detail", "feedback"].map((field) =>
    commit[field]
      ? h(`div.boxed.${field}`, output(commit[field], { id: `${field} ${commit.id}` }))
      : null,
  );
