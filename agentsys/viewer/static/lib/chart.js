// Best-so-far curves.

import { fill, h, whenSized } from "./dom.js";
import * as format from "./format.js";

const MARGIN = { top: 10, right: 18, bottom: 24 };
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const MOST_MARKERS = 40;

/** What a run's progress can be drawn against: its field in a point, and in the overview. */
export const AXES = {
  commits: {
    key: "id",
    total: "commits",
    label: format.count,
    step: (raw) => Math.max(1, roundStep(raw)),
  },
  dollars: {
    key: "usd",
    total: "usd",
    label: (usd) => `$${format.number(usd, 3)}`,
    step: roundStep,
  },
  time: {
    key: "seconds",
    total: "seconds",
    label: format.duration,
    step: (raw) => (raw > 1 && CLOCK_STEPS.find((step) => step >= raw)) || roundStep(raw),
  },
};

/** Each curve is { overview, colour, address(commit) }. `dots` are every commit's score, by id. */
export function progressChart(against, curves, dots = []) {
  const axis = AXES[against];
  const node = h("div.chart");
  const scores = curves.flatMap(({ overview }) => overview.progress.map((point) => point.score));
  const reach = Math.max(...curves.map(({ overview }) => overview[axis.total]));
  if (!scores.length || !reach) {
    const free = scores.length && against === "dollars";
    return fill(node, h("p.muted", free ? "Nothing was spent." : "Nothing to draw yet."));
  }
  return whenSized(node, (width, height) => {
    const [low, high] = span(scores, dots);
    const levels = ticks(low, high, roundStep((high - low) / Math.max(height / 56, 3.5)));
    const left = 12 + 6.6 * Math.max(2, ...levels.map((level) => format.number(level, 12).length));
    const floor = height - MARGIN.bottom;
    const x = (value) => left + (value / reach) * (width - left - MARGIN.right);
    const y = (score) => floor - ((score - low) / (high - low)) * (floor - MARGIN.top);
    const inside = (score) => score != null && score >= low && score <= high;
    const specks = dots.map((score, id) =>
      inside(score) ? `M${x(id).toFixed(1)} ${y(score).toFixed(1)}h0` : "",
    );
    fill(
      node,
      h(
        "svg",
        { width, height, role: "group", "aria-label": `Best so far, against ${against}` },
        levels.map((level) => [
          h("line.rule", { x1: left, x2: x(reach), y1: y(level), y2: y(level) }),
          h("text.level", { x: left - 8, y: y(level) + 4 }, format.number(level, 12)),
        ]),
        h("line.floor", { x1: left, x2: x(reach), y1: floor, y2: floor }),
        ticks(0, reach, axis.step(reach / Math.max(width / 100, 2))).map((tick) =>
          h("text.tick", { x: x(tick), y: height - 5 }, axis.label(tick)),
        ),
        h("path.dots", { d: specks.join(""), "stroke-width": dots.length > 1000 ? 2 : 5 }),
        curves.map((curve) => drawCurve(curve, axis, x, y)),
      ),
    );
  });
}

function drawCurve({ overview, colour, address }, axis, x, y) {
  const points = overview.progress;
  if (!points.length) return null;
  const steps = points.map(
    (point, i) => `${i ? "H" : "M"}${x(point[axis.key])}${i ? "V" : " "}${y(point.score)}`,
  );
  const few = points.length <= MOST_MARKERS;
  const markers = points.map((point, i) => {
    const last = i === points.length - 1;
    const spent = `${format.dollars(point.usd)}, ${format.duration(point.seconds)}`;
    return h(
      "svg:a",
      { href: address(point.id), tabindex: last ? 0 : -1 },
      h("title", `Commit ${point.id}: ${format.number(point.score)}, after ${spent}`),
      h(`circle.${last ? "last" : few ? "" : "faint"}`, {
        cx: x(point[axis.key]),
        cy: y(point.score),
        r: last ? 4.5 : 3,
      }),
    );
  });
  const d = `${steps.join("")}H${x(overview[axis.total])}`;
  return h("g.curve", { "--colour": colour }, h("path", { d }), markers);
}

/** The curves with a margin, and as many dots as leave them half of the height. */
function span(scores, dots) {
  const [least, most] = [Math.min(...scores), Math.max(...scores)];
  const size = most - least || Math.abs(most) / 10 || 1;
  let [low, high] = [least, most];
  for (const dot of dots) {
    if (dot != null && dot > least - size && dot < most + size) {
      [low, high] = [Math.min(low, dot), Math.max(high, dot)];
    }
  }
  return [low - size * 0.08, high + size * 0.08];
}

function roundStep(raw) {
  const power = 10 ** Math.floor(Math.log10(raw));
  return power * ([1, 2, 5].find((multiple) => multiple * power * 1.3 >= raw) ?? 10);
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 30);
  return Array.from({ length }, (_, i) => (first + i) * step);
}
