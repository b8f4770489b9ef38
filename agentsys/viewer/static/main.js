// Shows the view that the address names, and keeps it up to date.
//
// A view has `load(run, params)`, which may wait for documents, and `draw(loaded, run, params)`.

import { h, redraw } from "./lib/dom.js";
import { sidebar, watchKeys, watchTheme } from "./lib/frame.js";
import { empty, notice } from "./lib/parts.js";
import { mode, route } from "./lib/route.js";
import { Run } from "./lib/run.js";
import { asValue, Trouble } from "./lib/source.js";
import * as artifacts from "./views/artifacts.js";
import * as audit from "./views/audit.js";
import * as diff from "./views/diff.js";
import * as islands from "./views/islands.js";
import * as notebook from "./views/notebook.js";
import * as overview from "./views/overview.js";
import * as runs from "./views/runs.js";
import * as tree from "./views/tree.js";

const VIEWS = { overview, tree, islands, notebook, diff, artifacts, audit };
const POLL_MS = 1000;
const PATIENCE_MS = 250;

const main = document.getElementById("main");
const side = document.getElementById("side");
let run = null;
/** The newest call of `show` that is still waiting for documents. */
let pending = null;
let stale = false;
let shown = null;

async function show({ arriving }) {
  const { view: name, params } = route();
  const listing = name === "runs" && mode === "folder";
  if (listing) run = null;
  else if (!run || run.name !== params.run) run = new Run(params.run, refresh);
  const view = listing ? runs : Object.hasOwn(VIEWS, name) ? VIEWS[name] : overview;
  const place = `${params.run} ${name}`;
  const ticket = (pending = {});
  const drawSide = () => redraw(side, () => sidebar(VIEWS, name, run));
  const waiting =
    arriving &&
    place !== shown &&
    setTimeout(() => {
      if (pending !== ticket) return;
      drawSide();
      redraw(main, () => h("p.waiting", { role: "status" }, "Reading the journal…"));
    }, PATIENCE_MS);

  const loaded = await load(view, run, params).catch(asValue);
  clearTimeout(waiting);
  if (pending !== ticket) return;
  pending = null;
  drawSide();
  redraw(main, () => draw(view, loaded, params));
  document.title = [view.title, run?.overview?.task, "Atoll"].filter(Boolean).join(" · ");
  if (arriving) arrive(view, place !== shown);
  main.dataset.view = name;
  shown = place;
  if (stale) refresh();
}

async function load(view, from, params) {
  if (from && !from.overview) await from.update();
  if (from && !from.overview) throw from.trouble;
  return view.load?.(from, params);
}

function draw(view, loaded, params) {
  if (loaded instanceof Trouble) {
    return h("div", { role: "alert" }, empty("This cannot be shown", loaded.message), limit());
  }
  return [
    view.draw(loaded, run, params),
    run?.trouble && h("div.toast", notice("bad", "Not up to date.", run.trouble.message)),
    limit(),
  ];
}

const limit = () =>
  run?.overview?.limit && notice("plain", "Part of a large run.", run.overview.limit);

function arrive(view, anew) {
  if (anew && shown) main.focus({ preventScroll: true });
  if (anew || view.scrollsOnArrival) scrollTo(0, 0);
  const target = main.querySelector(".target");
  target?.scrollIntoView({ block: target.offsetHeight < innerHeight * 0.7 ? "center" : "start" });
  (target ?? main.querySelector("[autofocus]"))?.focus({ preventScroll: true });
}

/** Draw the view again, but not from under a reader who is clicking or selecting text. */
function refresh() {
  stale = Boolean(pending || document.querySelector(":active") || !getSelection().isCollapsed);
  if (!stale) return show({ arriving: false });
}

async function poll() {
  const began = performance.now();
  if (!document.hidden && !pending) {
    const changed = await (run ? run.update() : runs.update());
    if (changed || stale) await refresh();
  }
  // A large live run is redrawn less often, so that the page and the search both keep their pace.
  setTimeout(poll, Math.max(POLL_MS, 4 * (performance.now() - began)));
}

addEventListener("hashchange", () => show({ arriving: true }));
watchTheme(refresh);
watchKeys(VIEWS);
await show({ arriving: true });
if (mode !== "report") setTimeout(poll, POLL_MS);
else
  for (const type of ["selectionchange", "pointerup"])
    document.addEventListener(type, () => setTimeout(() => stale && refresh()));
