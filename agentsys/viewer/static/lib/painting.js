// Paints the search tree on a canvas, which stays quick at tens of thousands of commits.

import { shade } from "./shade.js";

const SHADES = 24;
const LABELS_FROM = { x: 34, y: 30 };

/** A canvas cannot read the style sheet's colours, so an element resolves them for it. */
export function inksOf(canvas) {
  const resolve = (colour) => {
    canvas.style.color = colour;
    return getComputedStyle(canvas).color;
  };
  const names = ["card", "ink", "muted", "edge", "winner", "migrant", "bad"];
  return {
    ...Object.fromEntries(names.map((name) => [name, resolve(`var(--${name})`)])),
    shades: Array.from({ length: SHADES + 1 }, (_, i) => resolve(shade(i / SHADES))),
  };
}

export function paint(pen, scene, camera, inks) {
  const { commits, layout, chosen, winner } = scene;
  const radius = Math.max(1.5, Math.min(Math.min(camera.x.gap, camera.y.gap) * 0.3, 8));
  const thin = Math.min(1.4, 0.4 + radius / 5);
  const far = radius <= 2;
  const inkOf = (score) => inks.shades[Math.round(scene.share(score) * SHADES)];
  const at = (id) => [camera.x.toPixel(layout.column[id]), camera.y.toPixel(layout.row[id])];
  const inView = (...points) =>
    [camera.x.size, camera.y.size].every(
      (size, i) =>
        points.some((point) => point[i] > -20) && points.some((point) => point[i] < size + 20),
    );
  const stroke = (ink, width, dashes, trace) => {
    Object.assign(pen, { strokeStyle: ink, lineWidth: width, lineCap: "round" });
    pen.setLineDash(far ? [] : dashes);
    pen.beginPath();
    trace();
    pen.stroke();
  };
  const ring = (id, size) => pen.arc(...at(id), size, 0, 2 * Math.PI);
  const edge = (id, ink, width) => {
    const ends = id > 0 && [at(commits.parent[id]), at(id)];
    const dashes = commits.move[id] === "fork" ? [4, 2.5 + width] : [];
    if (ends && inView(...ends)) stroke(ink, width, dashes, () => branch(pen, ...ends));
  };
  const winningPath = () => layout.path.forEach((id) => edge(id, inks.winner, 2.8));

  // From far away the commits are specks, so their edges carry the colour.
  commits.score.forEach((score, id) => {
    if (!layout.path.has(id)) edge(id, far && score != null ? inkOf(score) : inks.edge, thin);
  });
  if (!far) winningPath();
  for (const { from, to, taken } of scene.arcs) {
    if (!inView(at(from), at(to))) continue;
    const bold = from === chosen || to === chosen;
    pen.globalAlpha = bold ? 1 : scene.arcs.length > 300 ? 0.15 : 0.45;
    stroke(inks.migrant, bold ? 1.6 : thin, taken ? [] : [1, 4], () =>
      arrow(pen, at(from), at(to), radius),
    );
  }
  pen.globalAlpha = 1;

  const labelled = camera.x.gap >= LABELS_FROM.x && camera.y.gap >= LABELS_FROM.y;
  Object.assign(pen, { font: "10px Inter, sans-serif", textAlign: "center" });
  commits.score.forEach((score, id) => {
    const [x, y] = at(id);
    if (!inView([x, y])) return;
    pen.fillStyle = score == null ? inks.card : inkOf(score);
    pen.beginPath();
    ring(id, radius);
    pen.fill();
    if (score == null) stroke(inks.bad, thin + 0.3, [], () => cross(pen, x, y, radius * 0.6));
    pen.fillStyle = inks.muted;
    if (labelled) pen.fillText(id, x, y + radius + (id === winner || id === chosen ? 18 : 12));
  });
  if (far) winningPath();
  stroke(inks.winner, 2.2, [], () => ring(winner, radius + 3.5));
  stroke(inks.ink, 1.4, [], () => ring(chosen, radius + (chosen === winner ? 7 : 4)));
}

function branch(pen, [x0, y0], [x1, y1]) {
  const bend = Math.min((x1 - x0) / 2, Math.abs(y1 - y0) / 2, 14);
  const middle = (x0 + x1) / 2;
  pen.moveTo(x0, y0);
  pen.arcTo(middle, y0, middle, y1, bend);
  pen.arcTo(middle, y1, x1, y1, bend);
  pen.lineTo(x1, y1);
}

function arrow(pen, [x0, y0], [x1, y1], radius) {
  const [cx, cy] = [(x0 + x1) / 2 + (y1 - y0) / 6, (y0 + y1) / 2 - (x1 - x0) / 6];
  const angle = Math.atan2(cy - y1, cx - x1);
  const along = (x, y, turn, length) => [
    x + Math.cos(angle + turn) * length,
    y + Math.sin(angle + turn) * length,
  ];
  const tip = along(x1, y1, 0, radius + 2);
  pen.moveTo(x0, y0);
  pen.quadraticCurveTo(cx, cy, ...tip);
  for (const turn of [-0.45, 0.45]) {
    pen.moveTo(...tip);
    pen.lineTo(...along(...tip, turn, radius));
  }
}

function cross(pen, x, y, arm) {
  for (const slope of [-1, 1]) {
    pen.moveTo(x - arm, y - slope * arm);
    pen.lineTo(x + arm, y + slope * arm);
  }
}
