// Searching a report, which has no server to ask. It answers as notebooks.py does.

const MOST_HITS = 200;
const HIT_MARGIN = 80;
const SEARCHED = ["path", "old", "text", "output"];

export const patternOf = (words) =>
  new RegExp(`(${words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");

export const textOf = (cell) => SEARCHED.map((field) => cell[field] ?? "").join("\n");

export function searchPages(documents, words) {
  const pattern = patternOf(words);
  const hits = [];
  for (const [name, page] of Object.entries(documents)) {
    if (!name.startsWith("page/")) continue;
    const island = Number(name.split("/")[1]);
    for (const turn of page.turns) {
      for (const cell of turn.cells) {
        const found = pattern.exec(textOf(cell));
        if (!found) continue;
        const start = Math.max(found.index - HIT_MARGIN, 0);
        const text = found.input.slice(start, found.index + found[0].length + HIT_MARGIN);
        const label = cell.tool ?? cell.kind;
        hits.push({ island, turn: turn.number, seq: cell.end ?? cell.seq, label, text });
      }
    }
  }
  hits.sort((a, b) => a.island - b.island || a.turn - b.turn);
  return { hits: hits.slice(0, MOST_HITS), more: hits.length > MOST_HITS };
}
