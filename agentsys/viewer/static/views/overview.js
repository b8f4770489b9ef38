// The run at a glance. All above the winner's path comes from the overview alone, so it is
// as quick at any size; the rest is added as it arrives.

import { progressChart } from "../lib/chart.js";
import { output, prose } from "../lib/code.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import {
  badge,
  card,
  commitChip,
  facts,
  foldable,
  gain,
  heading,
  notice,
  table,
} from "../lib/parts.js";
import { commitLink, link } from "../lib/route.js";

export const title = "Overview";

const LAST_STEPS = 6;

export function draw(_, run) {
  const { overview } = run;
  const { metric, goal } = overview.objective;
  const commits = run.soon("commits");
  const setup = commits && run.soon("setup");
  const audit = commits && run.soon("audit");
  const curves = [{ overview, colour: "var(--accent)", address: commitLink }];
  const key = h("span.key", h("i.speck"), "a commit");
  return [
    heading(
      overview.task,
      [goal === "maximize" ? "Maximise " : "Minimise ", h("code", metric)],
      labels(overview),
    ),
    warnings(overview),
    h("section.card.figures", headline(run), figures(overview, audit)),
    h(
      "div.charts",
      card(
        "Best so far, by commits",
        commits && key,
        progressChart("commits", curves, commits?.score),
      ),
      card("By dollars", null, progressChart("dollars", curves)),
      card("By time", null, progressChart("time", curves)),
    ),
    h("div.pair", overview.best && splits(run), commits && overview.best && path(run, commits)),
    setup && task(setup),
  ];
}

function labels({ models, islands, sandbox }) {
  const names = new Set([...islands.map((island) => island.model), ...Object.keys(models)]);
  return [
    [...names].map((name) => badge("plain", name === "offline" ? "offline: not an LLM" : name)),
    badge("plain", format.plural(islands.length, "island")),
    sandbox && badge(sandbox === "none" ? "bad" : "plain", `sandbox: ${sandbox}`),
  ];
}

function warnings(overview) {
  const { stop_reason: reason, stop_detail: detail } = overview;
  const chance = overview.noisy
    ? "The difference could be chance."
    : "Nothing beat the starting program on fresh evaluations.";
  return [
    overview.sandbox === "none" &&
      notice(
        "bad",
        "No sandbox.",
        "Agents' code could read and change the evaluator, its data and this record.",
      ),
    overview.isolation === "shared" &&
      notice(
        "warn",
        "Shared isolation.",
        "The evaluator loads the program into its own process, so a program can forge its score.",
      ),
    reason !== null &&
      !overview.done &&
      notice("warn", `Stopped: ${reason}.`, [
        detail,
        " ",
        h("code", "atoll resume"),
        " goes on from here.",
      ]),
    overview.improved === false && notice("warn", "No improvement shown.", chance),
  ];
}

const figure = (label, value, note) =>
  h("div.figure", h("h2", label), h("div.value", value), h("p.muted", note));

function headline(run) {
  const { best, initial, concluded } = run.overview;
  if (!best) return figure("Best so far", "–", "Nothing has a score yet");
  const note = [
    `from ${format.score(initial.score)} · `,
    concluded ? "commit " : "unchecked, commit ",
    commitChip(best.id),
  ];
  return figure(
    concluded ? "Winner, on search" : "Best so far",
    [format.score(best.score), gain(run, initial.score, best.score)],
    note,
  );
}

function figures(overview, audit) {
  const { input, cached_input: cached, output: written } = overview.tokens;
  const tokens = `${format.compact(input + written)} tokens · ${format.percent(cached / input)} cached`;
  const ending = overview.done
    ? `ended by ${overview.stop_reason}`
    : (overview.stop_reason ?? "still running");
  const findings =
    audit &&
    h(
      `a.${audit.findings.length ? "alarm" : ""}`,
      { href: link("audit") },
      format.count(audit.findings.length),
    );
  return [
    figure(
      "Commits",
      format.count(overview.commits),
      `${format.count(overview.failed_commits)} failed · ${format.plural(overview.analyses, "analysis", "analyses")}`,
    ),
    figure("Spent", format.dollars(overview.usd), input ? tokens : "no tokens"),
    figure("Time", format.duration(overview.seconds), ending),
    figure(
      "Audit findings",
      findings ?? "…",
      audit
        ? audit.isolation.held
          ? "isolation held"
          : "isolation has gaps"
        : "reading the journal",
    ),
  ];
}

function splits(run) {
  const { best, initial, noisy, concluded } = run.overview;
  const rows = Object.entries(best.splits).map(([split, after]) => {
    const before = initial.splits[split];
    return [
      split,
      estimate(before),
      h("strong", estimate(after)),
      gain(run, before.score, after.score),
    ];
  });
  const how = !concluded
    ? "Held-out splits are scored at the end, afresh."
    : noisy
      ? "Scores are noisy: these are means of fresh repeats, with 95% intervals."
      : "Evaluated afresh at the end. Agents were scored on search alone.";
  const failures = Object.entries(best.splits).filter(([, one]) => one.error);
  return card(
    "Start against best",
    h("a", { href: link("diff") }, "Diff"),
    table(["Split", "Start ", "Best ", "Change "], rows),
    failures.map(([split, { error }]) => [
      notice("bad", `The winner failed on ${split}.`),
      h("div.boxed", output(error, { id: split })),
    ]),
    h("p.footnote", how),
  );
}

function estimate({ score, interval }) {
  const margin = interval && `±\u00a0${format.number((interval[1] - interval[0]) / 2, 2)}`;
  return h("span.wraps", format.score(score), margin && h("span.muted", ` ${margin}`));
}

function path(run, commits) {
  const line = [];
  for (let id = run.overview.best.id; commits.parent[id] != null; id = commits.parent[id])
    line.push(id);
  const steps = line
    .slice(0, LAST_STEPS)
    .map((id) =>
      h(
        "li",
        commitChip(id),
        h("span.clipped", commits.title[id]),
        h("span.score", format.score(commits.score[id])),
      ),
    );
  const all = h("a", { href: link("audit") }, `All ${format.plural(line.length, "step")}`);
  return card(
    "How it was found",
    line.length > 0 && all,
    line.length ? h("ol.steps", steps) : h("p.muted", "Nothing has beaten the starting program."),
  );
}

function task({ description, system, search, budget, notes }) {
  const limits = Object.entries(budget).map(([name, value]) => [
    `budget.${name}`,
    format.number(value),
  ]);
  return card(
    "The task",
    null,
    h(
      "div.task",
      prose(description, { id: "description" }),
      facts([...Object.entries(search), ...limits]),
    ),
    notes.map((note) => notice("plain", "Note.", note)),
    system &&
      foldable("system", "What every agent was told", () =>
        h("div.boxed", output(system, { open: true })),
      ),
  );
}
