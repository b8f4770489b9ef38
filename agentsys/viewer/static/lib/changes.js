// How two programs differ, line by line and word by word.

import "../vendor/diff.js";
import { colouredLines, inked } from "./code.js";
import { h } from "./dom.js";
import { bytes, plural } from "./format.js";
import { expandable } from "./parts.js";

const CONTEXT = 3;
const PREVIEW_ROWS = 40;
const MOST_ROWS = 20_000;
const PATIENCE_MS = 500;
const ABSENT = { text: "" };

/** The files that differ between two manifests, each as { path, before, after, id }. */
export function loadChanges(run, from, to) {
  const paths = [...new Set([...Object.keys(from), ...Object.keys(to)])].sort();
  const hash = (manifest, path) => Object.hasOwn(manifest, path) && manifest[path];
  const read = (manifest, path) => (hash(manifest, path) ? run.file(manifest[path]) : ABSENT);
  const load = async (path) => {
    const [before, after] = await Promise.all([read(from, path), read(to, path)]);
    return { path, before, after, id: `${from[path]} ${to[path]}` };
  };
  return Promise.all(paths.filter((path) => from[path] !== to[path]).map(load));
}

/** `split` sets the two side by side, and `open` shows every change at once. */
export function drawChange({ path, before, after, id }, { split = false, open = false } = {}) {
  const file = (aside, body) => h("div.file", h("header", h("span.path", path), aside), body);
  const unread = [before, after].find((one) => one.text == null);
  if (unread) {
    const why = unread.message ?? `A binary or very large file, of ${bytes(unread.size)}.`;
    return file(null, h("p.gap", why));
  }
  const rows = aligned(before.text, after.text, path);
  const tally = (side) => rows.filter((row) => row.changed && row[side]).length;
  const counts = h(
    "span.counts",
    h("b.plus", `+${tally("new")}`),
    h("b.minus", `−${tally("old")}`),
  );
  const shown = withContext(rows);
  const draw = (all) =>
    h(
      `div.code.diff${split ? ".split" : ""}`,
      (split ? sideBySide : oneColumn)(shown.slice(0, all ? MOST_ROWS : PREVIEW_ROWS)),
      all && shown.length > MOST_ROWS && h("p.gap", `Cut short at ${plural(MOST_ROWS, "line")}.`),
    );
  const short = shown.length <= PREVIEW_ROWS;
  return file(counts, expandable(id, "Show every change", draw, open || short));
}

/** Rows of { old, new, changed }. A changed row may lack a side. */
function aligned(before, after, path) {
  const [olds, news] = [before, after].map((text) => {
    const coloured = colouredLines(text, path);
    const lines = text ? text.replace(/\n$/, "").split("\n") : [];
    return lines.map((line, i) => ({ n: i + 1, text: line, tokens: coloured[i] }));
  });
  const comparator = (a, b) => a.text === b.text;
  const parts = Diff.diffArrays(olds, news, { comparator, timeout: PATIENCE_MS }) ?? [
    { removed: true, count: olds.length },
    { added: true, count: news.length },
  ];
  const rows = [];
  let [i, j, unpaired] = [0, 0, 0];
  for (const { added, removed, count } of parts) {
    for (let k = 0; k < count; k++) {
      if (removed) rows.push({ changed: true, old: olds[i++] });
      else if (added) (rows[unpaired++] ??= { changed: true }).new = news[j++];
      else unpaired = rows.push({ old: olds[i++], new: news[j++] });
    }
  }
  return rows;
}

/** Runs of unchanged rows far from any change become { skipped }. */
function withContext(rows) {
  const shown = [];
  rows.forEach((row, i) => {
    const near = rows.slice(Math.max(i - CONTEXT, 0), i + CONTEXT + 1);
    if (near.some((other) => other.changed)) shown.push(row);
    else if (shown.at(-1)?.skipped) shown.at(-1).skipped++;
    else shown.push({ skipped: 1 });
  });
  return shown;
}

const gap = (row) => h("p.gap", plural(row.skipped, "unchanged line"));

function sideBySide(rows) {
  return rows.map((row) =>
    row.skipped ? gap(row) : sides(row).map((line) => line ?? h("div.line.blank")),
  );
}

function oneColumn(rows) {
  const lines = [];
  let added = [];
  for (const row of rows) {
    const [old, fresh] = row.skipped ? [null, gap(row)] : sides(row);
    if (row.changed) {
      lines.push(old);
      added.push(fresh);
    } else {
      lines.push(added, fresh);
      added = [];
    }
  }
  return [lines, added];
}

function sides(row) {
  const words = row.changed && row.old && row.new ? changedWords(row.old.text, row.new.text) : {};
  return ["old", "new"].map((side) => {
    const line = row[side];
    const code = line && h("code", inked(line.tokens, words[side]));
    return line && h(`div.line.${row.changed ? side : ""}`, h("i", { "data-n": line.n }), code);
  });
}

/** The ranges that differ in two versions of a line, unless it has been rewritten. */
function changedWords(before, after) {
  const [olds, news] = [before, after].map((text) => text.match(/\d[\d.]*|\w+|\s+|[^]/gu) ?? []);
  const maxEditLength = Math.min((olds.length + news.length) / 3, 60);
  const ranges = { old: [], new: [] };
  const at = { old: 0, new: 0 };
  for (const { added, removed, value } of Diff.diffArrays(olds, news, { maxEditLength }) ?? []) {
    for (const side of added ? ["new"] : removed ? ["old"] : ["old", "new"]) {
      const range = [at[side], (at[side] += value.join("").length)];
      if (added || removed) ranges[side].push(range);
    }
  }
  return ranges;
}
