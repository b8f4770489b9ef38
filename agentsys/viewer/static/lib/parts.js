// The small pieces that several views share.

import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { commitLink, varied } from "./route.js";

const ICONS = {
  overview: "M3 19h5v-6h5V8h4V4h4",
  tree: "M3 12h5c4 0 3-7 7-7h6M8 12h13M8 12c4 0 3 7 7 7h2",
  islands: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  notebook: "M6 3h13v18H6zM3 8h5M3 16h5M11 8h5M11 12h5",
  diff: "M12 3v10M7 8h10M7 19h10",
  artifacts: "M4 4h16v16H4zM4 17l5-5 4 4 2-2 5 4M15.5 8.5h.01",
  audit: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM9 12l2 2 4-4",
  runs: "M4 6h.01M9 6h11M4 12h.01M9 12h11M4 18h.01M9 18h11",
  theme: "M12 4a8 8 0 100 16 8 8 0 000-16zM12 4v16M12 9l4-4M12 14l7-6M12 19l8-7",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

export const heading = (title, subtitle, ...tools) =>
  h("header.heading", h("div", h("h1", title), h("p.muted", subtitle)), h("div.row", tools));

export const card = (title, aside, ...body) =>
  h("section.card", h("header", h("h2", title), h("div.row.muted", aside)), body);

/** `tone` is good, warn, bad or plain, here and in `badge`. */
export const notice = (tone, title, text) =>
  h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : "note" },
    h("strong", title),
    " ",
    text,
  );

export const badge = (tone, ...text) => h(`span.badge.${tone}`, text);

export const empty = (title, text) => h("div.empty", h("h2", title), h("p.muted", text));

export const commitChip = (id) => h("a.chip", { href: commitLink(id) }, `#${id}`);

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** A column whose title ends in a space holds numbers. */
export function table(titles, rows) {
  const kind = (i) => (titles[i].endsWith(" ") ? ".number" : "");
  const head = h(
    "tr",
    titles.map((title, i) => h(`th${kind(i)}`, { scope: "col" }, title.trim())),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((cell, i) => h(`td${kind(i)}`, [cell])),
    ),
  );
  return h("div.scrolls", h("table", h("thead", head), h("tbody", body)));
}

/** How `to` compares with `from`, coloured by whether that is better. */
export function gain(run, from, to) {
  if (from == null || to == null) return null;
  if (from === to) return badge("plain", "no change");
  return badge(run.fitness(to) > run.fitness(from) ? "good" : "worse", format.change(from, to));
}

export function status({ stop_reason: reason, done }) {
  if (reason === null) return badge("live", "Running");
  return done ? badge("plain", "Finished") : badge("warn", `Stopped: ${reason}`);
}

/** Links of which one is the present choice: each is [text, address, chosen]. */
export const choices = (label, options) =>
  h(
    "div.choices",
    { role: "group", "aria-label": label },
    options.map(([text, href, chosen]) => h("a", { href, "aria-current": chosen && "true" }, text)),
  );

/** The first, the last and those near the present one, with gaps that lead halfway. */
export function pager(label, present, length, address, text = (i) => i + 1) {
  if (length < 2) return null;
  const near = length <= 9 ? [...Array(length).keys()] : [-2, -1, 0, 1, 2].map((d) => present + d);
  const shown = [...new Set([0, ...near, length - 1])].filter((i) => i >= 0 && i < length);
  const options = shown.flatMap((i, place) => {
    const before = shown[place - 1] ?? -1;
    const between = i - before > 1 ? [["…", address((before + i) >> 1)]] : [];
    return [...between, [text(i), address(i), i === present]];
  });
  return choices(label, options);
}

/** One page of a long list, chosen by the address's `key`, and the links to the others. */
export function paged(items, size, params, key) {
  const length = Math.ceil(items.length / size);
  const page = Math.max(0, Math.min(Number.parseInt(params[key]) || 1, length) - 1);
  const links = pager("Pages", page, length, (i) => varied({ [key]: i + 1 }));
  return [items.slice(page * size, (page + 1) * size), links];
}

/** What the reader has unfolded, so that it stays so when a live view is drawn again. */
const unfolded = new Set();

/** A summary that unfolds into `build()`. */
export function foldable(id, summary, build, open = false) {
  const body = h("div");
  const ontoggle = () => {
    unfolded[node.open ? "add" : "delete"](id);
    if (node.open && !body.hasChildNodes()) fill(body, build());
  };
  const node = h("details", { ontoggle }, h("summary", summary), body);
  if (open || unfolded.has(id)) {
    node.open = true;
    fill(body, build());
  }
  return node;
}

/** `build(false)` and a button, which swaps them for `build(true)`. */
export function expandable(id, label, build, open = false) {
  if (open || unfolded.has(id)) return h("div", build(true));
  const onclick = () => {
    unfolded.add(id);
    fill(node, build(true)).focus({ preventScroll: true });
  };
  const node = h("div", { tabindex: -1 }, build(false), h("button.more", { onclick }, label));
  return node;
}
