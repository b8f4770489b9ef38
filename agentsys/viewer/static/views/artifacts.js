// The files that the evaluator made for the winner. None of them is ever a live document:
// a picture is painted onto a canvas, where nothing can run and there is no address to open.

import { code } from "../lib/code.js";
import { h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { card, empty, foldable, heading, paged } from "../lib/parts.js";
import { decoded } from "../lib/source.js";

export const title = "Artifacts";

const PER_PAGE = 12;
const PICTURES = {
  svg: "svg+xml",
  png: "png",
  jpg: "jpeg",
  jpeg: "jpeg",
  gif: "gif",
  webp: "webp",
};
const PICTURE_PIXELS = 1400;

export async function load(run, params) {
  const { artifacts } = await run.get("setup");
  const [shown, pages] = paged(Object.entries(artifacts), PER_PAGE, params, "page");
  const read = async ([name, hash]) => {
    const file = await run.file(hash);
    return { name, file, picture: await pictureOf(name, file) };
  };
  return { files: await Promise.all(shown.map(read)), pages };
}

export function draw({ files, pages }, run) {
  const why = run.overview.concluded
    ? "This task's evaluator makes none."
    : "They are made for the winner, at the end of the run.";
  return [
    heading("Artifacts", "What the evaluator made for the winner", pages),
    files.length
      ? h("div.gallery", files.toSorted((a, b) => !a.picture - !b.picture).map(artifact))
      : empty("No artifacts", why),
  ];
}

function artifact({ name, file, picture }) {
  const source = () => h("div.file", code(file.text, name, { id: name }));
  const held = file.text != null || file.base64 != null;
  const aside = [
    file.size != null && bytes(file.size),
    held && h("button.button", { onclick: () => save(name, file) }, "Save"),
  ];
  const missing =
    file.message ??
    (held ? "A binary file." : "Too large to show. It is in the run's artifacts folder.");
  const body = picture
    ? [picture, file.text != null && foldable(`source ${name}`, "Source", source)]
    : file.text != null
      ? source()
      : h("p.muted", missing);
  return card(h("code", name), aside, body);
}

const contentOf = (file) => (file.text != null ? file.text : decoded(file.base64));

/** Null for a file that is no picture, or a broken one. */
async function pictureOf(name, file) {
  const extension = name.split(".").pop().toLowerCase();
  if (!Object.hasOwn(PICTURES, extension) || (file.text ?? file.base64) == null) return null;
  const data = file.base64 ? `;base64,${file.base64}` : `,${encodeURIComponent(file.text)}`;
  const image = Object.assign(new Image(), { src: `data:image/${PICTURES[extension]}${data}` });
  if (
    !(await image.decode().then(
      () => true,
      () => false,
    ))
  )
    return null;
  const [width, height] = [image.naturalWidth || 300, image.naturalHeight || 150];
  const fits = PICTURE_PIXELS / Math.max(width, height);
  const zoom = extension === "svg" ? fits : Math.min(fits, 1);
  const canvas = h("canvas.picture", {
    width: Math.ceil(width * zoom),
    height: Math.ceil(height * zoom),
    role: "img",
    "aria-label": name,
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function save(name, file) {
  const href = URL.createObjectURL(
    new Blob([contentOf(file)], { type: "application/octet-stream" }),
  );
  h("a", { href, download: name.split("/").pop() }).click();
  URL.revokeObjectURL(href);
}
