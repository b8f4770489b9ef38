// One colour scale for scores, in the tree and in the grids.

import { h } from "./dom.js";
import { number } from "./format.js";

export const shade = (share) =>
  `color-mix(in oklch, var(--high) ${Math.round(share * 100)}%, var(--low))`;

/** Gives each score its rank from 0 to 1, so that one wild score does not wash out the rest. */
export function ranking(run, scores) {
  const ordered = [...new Set(scores)].filter((score) => score != null);
  ordered.sort((a, b) => run.fitness(a) - run.fitness(b));
  const places = new Map(ordered.map((score, i) => [score, i]));
  return {
    share: (score) => (ordered.length > 1 ? places.get(score) / (ordered.length - 1) : 1),
    legend: () =>
      h(
        "span.key",
        { title: "Scores are coloured by rank" },
        number(ordered[0], 4),
        h("i.ramp"),
        number(ordered.at(-1), 4),
      ),
  };
}
