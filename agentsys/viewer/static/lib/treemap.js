// The tree's canvas as a control: pan, zoom and choose a commit, by pointer or by keyboard.

import { Camera } from "./camera.js";
import { fill, h, whenSized } from "./dom.js";
import { score } from "./format.js";
import { inksOf, paint } from "./painting.js";

const REACH = 16;
const ZOOM = 1.6;

export class TreeMap {
  #camera = new Camera();
  #tip = h("div.tip", { hidden: true });
  #scene;
  #drag = null;
  #frame = null;
  #choose;

  constructor(choose) {
    this.#choose = choose;
    this.canvas = h("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "The search tree. Arrow keys move between commits; plus, minus and zero zoom.",
      onkeydown: (event) => this.#onKey(event),
      onpointerdown: (event) => this.#onPress(event),
      onpointermove: (event) => this.#onMove(event),
      onpointerup: (event) => this.#onRelease(event),
      onpointercancel: () => (this.#drag = null),
      onpointerleave: () => (this.#tip.hidden = true),
      onwheel: (event) => this.#onWheel(event),
    });
    const button = (text, label, act) => h("button", { "aria-label": label, onclick: act }, text);
    const tools = h(
      "div.choices.zoom",
      { title: "Drag to pan. Pinch, or scroll with Ctrl, to zoom." },
      button("−", "Zoom out", () => this.#zoom(1 / ZOOM)),
      button("+", "Zoom in", () => this.#zoom(ZOOM)),
      button("Fit", "Fit the whole tree", () => this.#fit()),
      button("Locate", "Locate the chosen commit", () =>
        this.#move("closeIn", ...this.#place(this.#scene.chosen)),
      ),
    );
    this.node = whenSized(h("div.treemap", this.canvas, tools, this.#tip), () => this.#paint());
  }

  show(scene) {
    const moved = this.#scene && scene.chosen !== this.#scene.chosen;
    this.#scene = scene;
    if (moved) this.#camera.move("reveal", ...this.#place(scene.chosen));
    this.#paintSoon();
    return this.node;
  }

  #place = (id) => [this.#scene.layout.column[id], this.#scene.layout.row[id]];

  #paintSoon() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.node.isConnected) this.#paint();
    });
  }

  #paint() {
    const { clientWidth: width, clientHeight: height } = this.node;
    const { column, row } = this.#scene.layout;
    this.#camera.frame(width, height, column, row);
    Object.assign(this.canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    paint(pen, this.#scene, this.#camera, inksOf(this.canvas));
  }

  #move(...how) {
    this.#camera.move(...how);
    this.#tip.hidden = true;
    this.#paintSoon();
  }

  #zoom(factor, around) {
    const [column, row] = this.#place(this.#scene.chosen);
    const within = (direction, place) =>
      Math.max(0, Math.min(direction.toPixel(place), direction.size));
    this.#move(
      "zoom",
      ...(around ?? [within(this.#camera.x, column), within(this.#camera.y, row)]),
      factor,
    );
  }

  #fit() {
    this.#camera.following = true;
    this.#paintSoon();
  }

  /** The commit of least `distance`, among those nearer than `limit`. */
  #nearest(distance, limit) {
    let [best, least] = [null, limit];
    this.#scene.commits.parent.forEach((_, id) => {
      const away = distance(...this.#place(id));
      if (away < least) [best, least] = [id, away];
    });
    return best;
  }

  #under({ offsetX, offsetY }) {
    const { x, y } = this.#camera;
    return this.#nearest(
      (column, row) => Math.hypot(x.toPixel(column) - offsetX, y.toPixel(row) - offsetY),
      REACH,
    );
  }

  #beside(sign) {
    const [here, level] = this.#place(this.#scene.chosen);
    const distance = (column, row) => Math.abs(row - level) + 1e6 * Math.abs(column - here);
    return this.#nearest(
      (column, row) => ((row - level) * sign > 0 ? distance(column, row) : Infinity),
      Infinity,
    );
  }

  #onKey(event) {
    const { commits, layout, chosen, winner } = this.#scene;
    const step = (id) => id != null && this.#choose(id, { replace: true });
    const act = {
      ArrowLeft: () => step(commits.parent[chosen]),
      ArrowRight: () => step(layout.heir[chosen]),
      ArrowUp: () => step(this.#beside(-1)),
      ArrowDown: () => step(this.#beside(1)),
      Home: () => step(0),
      End: () => step(winner),
      "+": () => this.#zoom(ZOOM),
      "=": () => this.#zoom(ZOOM),
      "-": () => this.#zoom(1 / ZOOM),
      0: () => this.#fit(),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  /** A pinch arrives as the wheel with Ctrl. The wheel alone scrolls the page. */
  #onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#zoom(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / 100), [
      event.offsetX,
      event.offsetY,
    ]);
  }

  #onPress(event) {
    this.#drag = { x: event.clientX, y: event.clientY, moved: false };
    this.canvas.setPointerCapture(event.pointerId);
  }

  #onMove(event) {
    if (!this.#drag) return this.#hover(event);
    const [across, down] = [event.clientX - this.#drag.x, event.clientY - this.#drag.y];
    if (this.#drag.moved || Math.hypot(across, down) > 4) {
      this.#drag = { x: event.clientX, y: event.clientY, moved: true };
      this.#move("pan", across, down);
    }
  }

  #onRelease(event) {
    const id = this.#drag?.moved ? null : this.#under(event);
    this.#drag = null;
    if (id != null) this.#choose(id);
  }

  #hover(event) {
    const id = this.#under(event);
    const { commits } = this.#scene;
    this.#tip.hidden = id == null;
    this.canvas.classList.toggle("pointing", id != null);
    if (id == null) return;
    fill(this.#tip, h("strong", `#${id} · ${score(commits.score[id])}`), h("p", commits.title[id]));
    const [left, top] = [
      Math.min(event.offsetX + 14, this.node.clientWidth - 270),
      event.offsetY + 16,
    ];
    this.#tip.style.translate = `${left}px ${Math.min(top, this.node.clientHeight - 110)}px`;
  }
}
