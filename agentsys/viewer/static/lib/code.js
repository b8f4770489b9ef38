// Code, output and prose, with colours for syntax and marks on what was searched for.

import "../vendor/prism.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { expandable } from "./parts.js";

const LANGUAGES = {
  py: "python",
  c: "c",
  h: "c",
  cc: "cpp",
  cpp: "cpp",
  hpp: "cpp",
  rs: "rust",
  go: "go",
  js: "javascript",
  json: "javascript",
  sh: "bash",
};
const FENCED = /^```(\w*)\n([^]*?)(?:^```$|(?![^]))/m;
const QUOTED = /`([^`\n]+)`/;
const MOST_COLOURED = 60_000;
const PREVIEW_LINES = 16;
const PREVIEW_CHARS = 2_000;

/** Each line of `source`, as a list of [text, kind of token]. `path` is a file's, or a language's name. */
export function colouredLines(source, path) {
  const text = source.replaceAll("\r\n", "\n");
  const ending = path.split(".").pop();
  const grammar =
    Prism.languages[Object.entries(LANGUAGES).find((names) => names.includes(ending))?.[1]];
  const tokens = grammar && text.length <= MOST_COLOURED ? Prism.tokenize(text, grammar) : [text];
  const lines = [[]];
  const add = (token, kind) => {
    if (typeof token !== "string") {
      [token.content].flat().forEach((part) => add(part, [token.alias ?? token.type].flat()[0]));
      return;
    }
    token.split("\n").forEach((piece, i) => {
      if (i) lines.push([]);
      if (piece) lines.at(-1).push([piece, kind]);
    });
  };
  tokens.forEach((token) => add(token));
  return lines;
}

/** One such line as nodes, with a mark on each [start, end) of `ranges`. */
export function inked(line, ranges = []) {
  let offset = 0;
  return line.map(([text, kind]) => {
    const [start, end] = [offset, (offset += text.length)];
    const within = ranges.filter(([from, to]) => from < end && to > start);
    const cuts = [0, ...within.flat().map((at) => Math.max(at - start, 0)), text.length];
    const pieces = cuts.slice(1).map((cut, i) => {
      const piece = text.slice(cuts[i], cut);
      return i % 2 ? h("mark", piece) : piece;
    });
    return kind ? h("span", { "data-token": kind }, pieces) : pieces;
  });
}

export const marked = (text, pattern) =>
  pattern ? text.split(pattern).map((piece, i) => (i % 2 ? h("mark", piece) : piece)) : text;

/** A long text shows its head until it is asked for, unless it holds what was searched for. */
function clamped(text, { id, pattern, open }, build) {
  const lines = text.split("\n");
  if (lines.length <= PREVIEW_LINES + 6 && text.length <= 2 * PREVIEW_CHARS) return build(text);
  const head = lines.slice(0, PREVIEW_LINES).join("\n").slice(0, PREVIEW_CHARS);
  const label = lines.length > PREVIEW_LINES ? `Show all ${count(lines.length)} lines` : "Show all";
  return expandable(id, label, (all) => build(all ? text : head), open || pattern?.test(text));
}

/** Code in backticks is set as code. Nothing else of Markdown is read. */
export function prose(text, options) {
  const inline = (piece, i) =>
    i % 2 ? h("code", marked(piece, options.pattern)) : marked(piece, options.pattern);
  const block = (piece, i, pieces) => {
    if (i % 3 === 2)
      return h("div.file", code(piece, pieces[i - 1], { pattern: options.pattern, open: true }));
    return (
      i % 3 === 0 && piece.trim() !== "" && h("p.prose", piece.trim().split(QUOTED).map(inline))
    );
  };
  return clamped(text.trim(), options, (shown) => h("div.passage", shown.split(FENCED).map(block)));
}

export const output = (text, options) =>
  clamped(text.trimEnd(), options, (shown) => h("pre.output", marked(shown, options.pattern)));

export function code(text, path, options) {
  if (text.length > MOST_COLOURED) return output(text, options);
  return clamped(text.trimEnd(), options, (shown) => {
    const plain = shown.split("\n");
    const rows = colouredLines(shown, path).map((line, i) =>
      h(
        "div.line",
        h("i", { "data-n": i + 1 }),
        h("code", inked(line, found(plain[i], options.pattern))),
      ),
    );
    return h("div.code", rows);
  });
}

function found(text, pattern) {
  const matches = pattern ? [...text.matchAll(new RegExp(pattern, "giu"))] : [];
  return matches.map((match) => [match.index, match.index + match[0].length]);
}
