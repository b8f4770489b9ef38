// What surrounds every view: the run's name, the links to its views, the theme and the keys.

import { h } from "./dom.js";
import { icon, status } from "./parts.js";
import { go, link, mode } from "./route.js";

const root = document.documentElement;
const dark = matchMedia("(prefers-color-scheme: dark)");

export function sidebar(views, present, run) {
  const links =
    run &&
    Object.entries(views).map(([name, view], i) =>
      h(
        "a",
        { href: link(name), "aria-current": name === present && "page" },
        icon(name),
        view.title,
        h("kbd", { "aria-hidden": "true" }, i + 1),
      ),
    );
  const name = run?.name ?? run?.overview?.run;
  return [
    h(
      "button.skip",
      { onclick: () => document.getElementById("main").focus() },
      "Skip to the content",
    ),
    h(
      "a.brand",
      { href: "#/" },
      h(
        "svg",
        { viewBox: "0 0 24 24", "aria-hidden": "true" },
        h("circle", { cx: 12, cy: 12, r: 8.5 }),
      ),
      "Atoll",
      mode === "report" && h("small", "report"),
    ),
    run && h("div.which", h("strong", { title: name }, name), run.overview && badgeOf(run)),
    h(
      "nav",
      { "aria-label": "Views" },
      links,
      mode === "folder" &&
        h("a.all", { href: "#/runs", "aria-current": !run && "page" }, icon("runs"), "All runs"),
    ),
    h(
      "button.theme",
      { onclick: switchTheme, "aria-label": "Switch between light and dark" },
      icon("theme"),
      h("span", "Theme"),
    ),
  ];
}

const badgeOf = (run) =>
  mode === "report" && run.live
    ? h("span.badge.plain", "Taken while running")
    : status(run.overview);

/** The system's theme, unless the reader has asked for the other. */
export function watchTheme(onChange) {
  remembering(() => (root.dataset.theme = localStorage.getItem("atoll-theme") ?? ""));
  dark.addEventListener("change", onChange);
  new MutationObserver(onChange).observe(root, { attributeFilter: ["data-theme"] });
}

function switchTheme() {
  const system = dark.matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "" : wanted;
  remembering(() => localStorage.setItem("atoll-theme", root.dataset.theme));
}

/** A browser may refuse storage, as to a report in a mail's preview. The theme is then forgotten. */
function remembering(act) {
  try {
    act();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

export function watchKeys(views) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.("input")) return;
    const view = Object.keys(views)[event.key - 1];
    const search = event.key === "/" && document.querySelector("input[type=search]");
    if (view) go(link(view));
    else if (search) search.focus();
    else if (event.key === "/") go(link("notebook", { q: "" }));
    else if (event.key === "j" || event.key === "k") stepTo(event.key === "j" ? 1 : -1);
    else return;
    event.preventDefault();
  });
}

/** The next or the last of the view's turns, findings or the like. */
function stepTo(sign) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const here = stops.findIndex((stop) => stop.contains(document.activeElement));
  const next =
    here < 0 ? stops.find((stop) => stop.getBoundingClientRect().bottom > 0) : stops[here + sign];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}
