// The cells of a notebook: each thing that an agent was told, thought, said or did.

import { drawChange } from "./changes.js";
import { code, marked, output, prose } from "./code.js";
import { verdict } from "./commit.js";
import { h } from "./dom.js";
import { duration, plural } from "./format.js";
import { badge, commitChip, expandable, foldable } from "./parts.js";
import { textOf } from "./search.js";

const PROMPTS = {
  briefing: "Briefing",
  assignment: "Assignment",
  nudge: "Nudge",
  compaction: "Own notes",
  verdict: "Judge",
};
const ENDINGS = { cut_off: "cut off", refused: "refused" };

/** `options` holds an id, the pattern searched for, and the cell's `changes` and `whole` output. */
export function drawCell(run, cell, address, options) {
  const [label, ...body] = Object.hasOwn(PROMPTS, cell.kind)
    ? prompt(cell, options)
    : KINDS[cell.kind](cell, options, run);
  return h(
    `div.cell.${cell.kind}.${options.open ? "target" : ""}`,
    { tabindex: -1 },
    h("a.label", { href: address, tabindex: -1, title: `Event ${cell.seq}` }, label),
    h("div.stack", body),
  );
}

const KINDS = {
  hint: (cell, options) => ["Your hint", prose(cell.text, options)],
  reasoning: (cell, options) => ["Reasoning", prose(cell.text, options)],
  fault: (cell, options) => ["Fault", prose(cell.text, options)],
  reply: (cell, options) => [
    "Reply",
    prose(cell.text || "(nothing)", options),
    cell.ending in ENDINGS && h("div", badge("warn", ENDINGS[cell.ending])),
  ],
  migration: (cell) => [
    "Migration",
    h("p.row", "Offered by its neighbours:", cell.offered.map(commitChip)),
  ],
  run_analysis: (cell, options) => [
    "Analysis",
    h(
      "div.file",
      code(cell.text, ".py", options),
      h(
        "header",
        "Output",
        h(
          "span.row",
          cell.ok === false && badge("bad", "failed"),
          cell.seconds != null && duration(cell.seconds),
        ),
      ),
      result(cell, options),
    ),
  ],
  write: (cell, options) => [
    "Write",
    brief(
      cell,
      options,
      [h("code", cell.path), ` · ${plural(cell.text.trimEnd().split("\n").length, "line")}`],
      () => [code(cell.text, cell.path, options), result(cell, options)],
    ),
  ],
  edit: (cell, options) => [
    "Edit",
    brief(cell, options, h("code", cell.path), () => {
      const change = {
        path: cell.path,
        before: { text: cell.old },
        after: { text: cell.text },
        id: options.id,
      };
      return [drawChange(change), result(cell, options)];
    }),
  ],
  read: (cell, options) => [
    "Read",
    brief(cell, options, h("code", cell.path), () => result(cell, options)),
  ],
  read_commit: (cell, options) => [
    "Read",
    brief(cell, options, `Commit ${cell.text}`, () => result(cell, options)),
  ],
  call: (cell, options) => [
    "Call",
    h(
      "div.file",
      h("header", h("span.path", cell.tool)),
      output(cell.text, options),
      result(cell, options),
    ),
  ],
  commit: (cell, options, run) => [
    "Commit",
    h("div.row.large", commitChip(cell.commit.id), verdict(run, cell.commit)),
    prose(cell.text, options),
    options.changes.map((change) => drawChange(change, { open: options.open })),
    cell.commit.error &&
      h("div.boxed.error", output(cell.commit.error, { id: `error ${options.id}` })),
    cell.output &&
      brief(cell, { ...options, open: false }, "What the agent was told", () =>
        result(cell, options),
      ),
  ],
};

function prompt(cell, options) {
  const gist = h("span.clipped", marked(cell.text.trim().slice(0, 200), options.pattern));
  const whole = () => [
    output(cell.text, { ...options, open: true }),
    cell.output && result(cell, options),
  ];
  return [PROMPTS[cell.kind], brief(cell, options, gist, whole)];
}

/** Folded away, unless it is linked to or holds what was searched for. */
function brief(cell, { id, open, pattern }, summary, build) {
  const refused = cell.output?.startsWith("Error:") && badge("bad", "refused");
  return foldable(
    `fold ${id}`,
    [summary, refused],
    () => h("div.file", build()),
    open || pattern?.test(textOf(cell)),
  );
}

function result(cell, { id, pattern, whole }) {
  if (cell.output == null) return h("p.gap", "No result yet.");
  const seen = () => output(cell.output, { id: `result ${id}`, pattern });
  if (whole?.text == null) return seen();
  const label = "The agent saw this much. Show the whole output";
  return expandable(`whole ${id}`, label, (all) =>
    all ? output(whole.text, { pattern, open: true }) : seen(),
  );
}
