// Every element is built here, and every string that goes into one stays text.

const DRAWN = new Set(["svg", "g", "path", "line", "rect", "circle", "text", "title"]);
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\p{Bidi_Control}]|\r(?!\n)/gu;

/** `h("a.chip", { href }, ...children)`. The attributes are optional; `svg:a` is a drawn link. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node =
    DRAWN.has(tag) || tag.startsWith("svg:")
      ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
      : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) set(node, name, value);
  return fill(node, rest);
}

/** Replace what a node holds. Lists are flattened, and null and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child != null && child !== false) node.append(spelledOut(String(child)));
  }
  return node;
}

function set(node, name, value) {
  if (value == null || value === false) return;
  if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
  else if (name.startsWith("--")) node.style.setProperty(name, value);
  else node.setAttribute(name, value);
}

/** Control characters could hide code, or show it in another order than it runs. */
function spelledOut(text) {
  return text.replace(UNSEEN, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Call `draw(width, height)` before the node is first painted, and whenever its size changes. */
export function whenSized(node, draw) {
  new ResizeObserver(() => {
    if (node.isConnected) draw(node.clientWidth, node.clientHeight);
  }).observe(node);
  return node;
}

/** Swap in a new drawing of the same view, and leave the keyboard where it was. */
export function redraw(root, draw) {
  const focused = document.activeElement;
  const path = [];
  for (let node = focused; root.contains(node) && node !== root; node = node.parentNode) {
    path.unshift([...node.parentNode.children].indexOf(node));
  }
  fill(root, draw());
  if (!path.length) return;
  let twin = focused.isConnected ? focused : path.reduce((node, i) => node?.children[i], root);
  if (twin !== focused && twin?.tagName === "INPUT" && twin.type !== "checkbox") {
    if (twin.defaultValue === focused.defaultValue) {
      twin.replaceWith(focused); // with whatever has been typed into it
      twin = focused;
    }
  }
  twin?.focus({ preventScroll: true });
}
