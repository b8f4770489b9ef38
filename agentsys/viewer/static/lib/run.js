// One run as the page knows it: its overview, and whichever other documents a view has asked for.

import { asValue, readDocument, Trouble } from "./source.js";

export class Run {
  overview = null;
  /** Why the run cannot be read, or cannot be read in full. */
  trouble = null;
  #fresh = new Map();
  #files = new Map();
  #arrived = new Map();
  #awaited = new Set();
  #seen;
  #onNews;

  constructor(name, onNews) {
    this.name = name;
    this.#onNews = onNews;
  }

  get live() {
    return this.overview?.stop_reason === null;
  }

  /** Turns a score so that higher is better. */
  fitness = (score) => (this.overview.objective.goal === "maximize" ? score : -score);

  /** Read the overview again, and return whether anything has changed. */
  async update() {
    const answer = await readDocument("overview", this.name).catch(asValue);
    const seen = answer instanceof Trouble ? answer.message : JSON.stringify(answer);
    if (seen === this.#seen) return false;
    this.#seen = seen;
    this.trouble = answer instanceof Trouble ? answer : null;
    if (!this.trouble) {
      this.overview = answer;
      this.#fresh.clear();
    }
    return true;
  }

  get(name) {
    if (!this.#fresh.has(name)) this.#fresh.set(name, readDocument(name, this.name));
    return this.#fresh.get(name);
  }

  /** A file never changes, so it is read once. One that cannot be had is a `Trouble`. */
  async file(hash) {
    if (!(this.#files.get(hash)?.size >= 0)) {
      this.#files.set(hash, await readDocument(`file/${hash}`, this.name).catch(asValue));
    }
    return this.#files.get(hash);
  }

  /** The document as last read, if ever. The view is drawn again when a newer one arrives. */
  soon(name) {
    const last = this.#arrived.get(name);
    if (!this.#awaited.has(name) && last?.request !== this.get(name)) this.#await(name);
    return last?.document;
  }

  async #await(name) {
    this.#awaited.add(name);
    const request = this.get(name);
    const answer = await request.catch(asValue);
    this.#awaited.delete(name);
    if (answer instanceof Trouble) this.trouble = answer;
    this.#arrived.set(name, { request, document: answer instanceof Trouble ? undefined : answer });
    this.#onNews();
  }
}
