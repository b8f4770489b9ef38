// What `atoll audit` says: findings, isolation, the winner's story and the spend.

import { output } from "../lib/code.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import {
  badge,
  card,
  choices,
  commitChip,
  gain,
  heading,
  notice,
  paged,
  table,
} from "../lib/parts.js";
import { commitLink, eventLink, varied } from "../lib/route.js";

export const title = "Audit";

const PER_PAGE = 25;
const SPEND = { activity: "by_activity", island: "by_island", model: "by_model" };

export const load = (run) => run.get("audit");

export function draw(audit, run, params) {
  return [
    heading("Audit", "Is the result real, how was it found, and where did the money go?"),
    isolation(audit.isolation),
    findings(audit.findings, params),
    story(audit.steps, run, params),
    spend(audit.spend, params),
  ];
}

function isolation({ held, sittings, gaps }) {
  const kinds = [...new Set(sittings.map((sitting) => sitting.kind))].join(" and ");
  if (!held)
    return gaps.map((gap) => notice("warn", "A gap in isolation.", gap.replaceAll("`", "")));
  return notice(
    "good",
    "Isolation held.",
    `Agents' code ran in the ${kinds} sandbox throughout, apart from the evaluator and with no network.`,
  );
}

function findings(all, params) {
  const [shown, pages] = paged(
    all.toSorted((a, b) => b.in_lineage - a.in_lineage),
    PER_PAGE,
    params,
    "findings",
  );
  const touching = all.filter((one) => one.in_lineage).length;
  return card(
    format.plural(all.length, "finding"),
    [all.length > 0 && `${format.count(touching)} in the winner's lineage`, pages],
    all.length
      ? shown.map(finding)
      : h(
          "p.muted",
          "No check found anything. The checks read the journal for known kinds of cheating, and can miss a new one.",
        ),
  );
}

function finding(one) {
  const place = one.island == null ? commitLink(one.commit) : eventLink(one);
  return h(
    "article.finding",
    { "data-stop": true, tabindex: -1 },
    h(
      "div.row",
      badge("bad", one.kind.replaceAll("_", " ")),
      one.in_lineage && badge("winner", "in the winner's lineage"),
      h("span.muted", one.island != null && `island ${one.island} · `, one.where),
      one.commit != null && commitChip(one.commit),
      h(
        "a.onward",
        { href: place },
        one.island == null ? "Open the commit" : `Open event ${one.seq}`,
      ),
    ),
    h("p", one.explanation),
    h("div.boxed", output(one.evidence, { id: `evidence ${one.seq} ${one.kind}` })),
  );
}

function story(steps, run, params) {
  let before = run.overview.initial?.score;
  const compared = steps.map((step) => {
    const from = before;
    before = step.score ?? before;
    return { ...step, from };
  });
  const [shown, pages] = paged(compared, PER_PAGE, params, "steps");
  const rows = shown.map((step) => [
    commitChip(step.commit),
    h(
      "div.wide",
      h("a.quiet", { href: eventLink(step) }, step.hypothesis.slice(0, 300) || "(no message)"),
      h(
        "p.muted",
        `island ${step.island} · ${step.move} · ${format.plural(step.analyses, "analysis", "analyses")}`,
        step.borrowed.map((one) => [` · ${one.how} `, commitChip(one.commit)]),
      ),
    ),
    h("span.counts", h("b.plus", `+${step.added}`), h("b.minus", `−${step.removed}`)),
    format.score(step.score),
    gain(run, step.from, step.score),
    format.dollars(step.usd),
  ]);
  return card(
    "The winner's story",
    [format.plural(steps.length, "step"), pages],
    steps.length
      ? table(["Commit", "Hypothesis", "Lines ", "Score ", "Change ", "Cost "], rows)
      : h("p.muted", "Nothing has beaten the starting program."),
  );
}

function spend(bills, params) {
  const by = Object.hasOwn(SPEND, params.by) ? params.by : "activity";
  const { total } = bills;
  const weight = (share) => (total.usd ? share.usd : share.input + share.output);
  const row = (share) => [
    share.name,
    share !== total && h("div.bar", { "--share": weight(share) / (weight(total) || 1) }),
    format.count(share.requests),
    format.compact(share.input),
    share.cache_hit_rate == null ? "–" : format.percent(share.cache_hit_rate),
    format.compact(share.output),
    format.dollars(share.usd),
  ];
  const [shown, pages] = paged(bills[SPEND[by]], PER_PAGE, params, "spend");
  const assumed =
    total.assumed_usd > 0 &&
    ` ${format.dollars(total.assumed_usd)} of the total is the worst case of requests with no bill.`;
  return card(
    "Spend",
    [
      pages,
      choices(
        "Spend by",
        Object.keys(SPEND).map((name) => [
          `By ${name}`,
          varied({ by: name, spend: null }),
          name === by,
        ]),
      ),
    ],
    h(
      "div.totalled",
      table(
        [
          by[0].toUpperCase() + by.slice(1),
          "Share",
          "Requests ",
          "Tokens in ",
          "Cached ",
          "Tokens out ",
          "Cost ",
        ],
        [...shown, total].map(row),
      ),
    ),
    h("p.footnote", `The winner's own steps cost ${format.dollars(bills.lineage_usd)}.`, assumed),
  );
}
