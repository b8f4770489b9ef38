// Each view, and each thing chosen in it, has its own address: #/view?run=NAME&key=value

export const mode = document.documentElement.dataset.mode;

export function route() {
  const [, view, query] = location.hash.match(/^#\/([^?]*)\??(.*)/s) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: mode === "folder" && !params.run ? "runs" : view || "overview", params };
}

/** The address of a view of the same run. */
export function link(view, params = {}) {
  const given = Object.entries({ run: route().params.run, ...params });
  const query = String(new URLSearchParams(given.filter(([, value]) => value != null)));
  return `#/${view}${query && "?"}${query}`;
}

/** The present address, with some choices changed. */
export const varied = (changes) => link(route().view, { ...route().params, ...changes });

export const commitLink = (id) => link("tree", { commit: id });
export const eventLink = ({ island, seq }) => link("notebook", { island, seq });

export function go(address) {
  location.hash = address;
}

/** A parameter that picks one of `length` things, held within them. */
export function index(text, length, fallback = 0) {
  return Math.max(0, Math.min(/^\d+$/.test(text) ? Number(text) : fallback, length - 1));
}
