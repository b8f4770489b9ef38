// What the scheduler chose for a turn, and why.

import { h } from "./dom.js";
import { number } from "./format.js";
import { commitChip, facts } from "./parts.js";

const MOVES = { continue: "goes on from", fork: "is forked at", new: "starts afresh from" };

export const move = (turn) => [`Agent ${turn.agent} ${MOVES[turn.move]} `, commitChip(turn.from)];

export function reasons(turn) {
  const numbers = Object.entries(turn.reasons).map(([name, value]) => [
    name.replaceAll("_", " "),
    number(value, 3),
  ]);
  return [
    h("p", inWords(turn)),
    turn.instruction && h("blockquote.prose", turn.instruction),
    facts(numbers),
  ];
}

/** The default policy's numbers, read aloud. Any other's speak for themselves. */
function inWords({ move: chosen, reasons: why }) {
  const [worth, restart, fork, goOn] = [
    "worth",
    "restart_worth",
    "fork_chance",
    "continue_chance",
  ].map((name) => (why[name] == null ? null : number(why[name], 3)));
  if (restart && chosen === "new") {
    return `A new idea was worth ${restart}, against ${worth} for the best one so far.`;
  }
  if (restart && fork) {
    const option =
      why.option === "fork"
        ? `Forking its best commit promised more for the cost (${fork}) than going on (${goOn}).`
        : `Going on promised ${goOn} for the cost, and forking its best commit ${fork}.`;
    return `This idea ranked ${why.rank} and was worth most: ${worth}, against ${restart} for a new one. ${option}`;
  }
  return Object.keys(why).length ? "The policy gave these numbers." : "The policy gave no reasons.";
}
