// One island's conversation, a page of turns at a time, and search across all of them.

import { drawCell } from "../lib/cells.js";
import { marked } from "../lib/code.js";
import { changesOf } from "../lib/commit.js";
import { move, reasons } from "../lib/decision.js";
import { h } from "../lib/dom.js";
import { compact, dollars, plural, score } from "../lib/format.js";
import { empty, foldable, heading, pager } from "../lib/parts.js";
import { go, index, link } from "../lib/route.js";
import { patternOf } from "../lib/search.js";
import { asValue, Trouble } from "../lib/source.js";

export const title = "Notebook";
export const scrollsOnArrival = true;

export async function load(run, params) {
  const island = index(params.island, run.overview.islands.length);
  if (params.q) return { island, found: await run.get(`search/${params.q}`) };
  const { pages } = await run.get(`outline/${island}`);
  const holding = pages.findLastIndex((seq) => seq <= Number(params.seq));
  const page = index(params.page - 1, pages.length, params.page === "last" ? Infinity : holding);
  const sheet = pages.length
    ? await run.get(`page/${island}/${page}`).catch(asValue)
    : { turns: [] };
  const cells = (sheet.turns ?? []).flatMap((turn) => turn.cells);
  const extras = new Map(
    await Promise.all(cells.map(async (cell) => [cell, await extraOf(run, cell)])),
  );
  return { island, page, pages: pages.length, sheet, extras };
}

async function extraOf(run, cell) {
  return {
    changes: cell.commit && (await changesOf(run, cell.commit)),
    whole: cell.whole && (await run.file(cell.whole)),
  };
}

export function draw(loaded, run, params) {
  const { island, found, page, pages } = loaded;
  const { islands } = run.overview;
  const about = `Island ${island} · ${islands[island].model} · ${plural(islands[island].commits, "commit")}`;
  const top = heading(
    "Notebook",
    found ? "Every island's conversation" : about,
    searchBox(params, island),
  );
  if (found) return [top, results(found, params.q)];
  // The last page's link follows a live run as it fills more.
  const pageLink = (i) =>
    link("notebook", { island, page: run.live && i === pages - 1 ? "last" : i + 1 });
  const pageLinks = () =>
    pages > 1 && h("div.row", h("span.muted", "Page"), pager("Pages", page, pages, pageLink));
  return [
    top,
    h(
      "div.row.apart",
      h(
        "div.row",
        islands.length > 1 && h("span.muted", "Island"),
        pager(
          "Islands",
          island,
          islands.length,
          (i) => link("notebook", { island: i }),
          (i) => i,
        ),
      ),
      pageLinks(),
    ),
    pageOf(loaded, run, params),
    pageLinks(),
  ];
}

function searchBox(params, island) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(link("notebook", { island, q: event.target.elements.q.value || null }));
  };
  const label = "Search every notebook";
  const input = {
    type: "search",
    name: "q",
    value: params.q,
    placeholder: label,
    "aria-label": label,
    maxlength: 500,
  };
  return h(
    "form.search",
    { onsubmit, role: "search" },
    h("input", { ...input, autofocus: params.q === "" }),
    h("kbd", "/"),
  );
}

function results({ hits, more }, words) {
  if (!hits.length) return empty("No matches", `No notebook holds “${words}”.`);
  const pattern = patternOf(words);
  return [
    h(
      "p.muted",
      more
        ? `The first ${hits.length} matches. More words will narrow them.`
        : plural(hits.length, "match", "matches"),
    ),
    h(
      "div.card.flush.hits",
      hits.map(({ island, turn, seq, label, text }) =>
        h(
          "a",
          { href: link("notebook", { island, seq, mark: words }), "data-stop": true },
          h("span.muted", `Island ${island} · turn ${turn} · ${label}`),
          h("code", marked(text.trim(), pattern)),
        ),
      ),
    ),
  ];
}

function pageOf({ island, sheet, extras }, run, params) {
  if (sheet instanceof Trouble) return empty("This page cannot be shown", sheet.message);
  if (!sheet.turns.length) return empty("An empty notebook", "This island has not had a turn.");
  const targets = targetsOf(sheet.turns, Number(params.seq));
  const pattern = params.mark ? patternOf(params.mark) : null;
  const address = (seq) => link("notebook", { island, seq });
  const turns = sheet.turns.map((turn) =>
    h(
      `article.card.turn.${targets.includes(turn) ? "target" : ""}`,
      { "data-stop": true, tabindex: -1 },
      h(
        "header",
        h("h2", h("a", { href: address(turn.seq) }, `Turn ${turn.number}`)),
        h("span", move(turn)),
        h("span.muted.cost", `${dollars(turn.usd)} · ${compact(turn.tokens)} tokens`),
      ),
      h(
        "div.cell",
        h("span.label", "Scheduler"),
        foldable(`why ${turn.seq}`, "Why this turn", () => h("div.stack", reasons(turn))),
      ),
      turn.cells.map((cell, i) => {
        const options = {
          id: `${turn.seq} ${i}`,
          pattern,
          open: targets.includes(cell),
          ...extras.get(cell),
        };
        return drawCell(run, cell, address(cell.end ?? cell.seq), options);
      }),
    ),
  );
  const outline = sheet.turns.map((turn) => {
    const commit = turn.cells.findLast((cell) => cell.commit)?.commit;
    return h(
      "a",
      {
        href: address(turn.seq),
        "aria-current": targets.some((one) => one === turn || turn.cells.includes(one)) && "true",
      },
      h("span", `Turn ${turn.number}`),
      h("span.score", commit ? score(commit.score) : "–"),
      h("span.clipped", commit?.message ?? "No commit"),
    );
  });
  return h(
    "div.notebook",
    h("div.stack", turns),
    h("nav.outline", { "aria-label": "Turns on this page" }, outline),
  );
}

/** The cells of event `seq`, or the call during which it happened, or else its turn. */
function targetsOf(turns, seq) {
  const turn = turns.findLast((one) => one.seq <= seq);
  if (!turn) return [];
  const own = turn.cells.filter((cell) => cell.seq === seq || cell.end === seq);
  const during = turn.cells.find(
    (cell) => cell.seq < seq && (cell.end > seq || cell.commit?.seq === seq),
  );
  return own.length ? own : [during ?? turn];
}
