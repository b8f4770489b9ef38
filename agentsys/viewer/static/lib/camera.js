// Which part of a grid of columns and rows is on screen.

const PADDING = 36;
const FITTED = { x: 120, y: 52 };
const CLOSEST = { x: 160, y: 64 };
const READABLE = { x: 22, y: 16 };

/** One direction: `gap` pixels from each place to the next, with `middle` at the centre. */
class Direction {
  size = 0;
  middle = 0;
  gap = 1;

  constructor(name) {
    this.name = name;
  }

  toPixel = (place) => this.size / 2 + (place - this.middle) * this.gap;
  toPlace = (pixel) => this.middle + (pixel - this.size / 2) / this.gap;

  get fittedGap() {
    return Math.min(
      Math.max(this.size - 2 * PADDING, 1) / (this.high - this.low || 1),
      FITTED[this.name],
    );
  }

  fit() {
    [this.middle, this.gap] = [(this.low + this.high) / 2, this.fittedGap];
  }

  pan(pixels) {
    this.middle = Math.max(this.low, Math.min(this.middle - pixels / this.gap, this.high));
  }

  zoom(factor, pixel) {
    const held = this.toPlace(pixel);
    this.gap = Math.max(this.fittedGap, Math.min(this.gap * factor, CLOSEST[this.name]));
    this.pan(pixel - this.toPixel(held));
  }

  reveal(place) {
    if (Math.abs(this.toPixel(place) - this.size / 2) > this.size / 2 - PADDING / 2)
      this.middle = place;
  }

  closeIn(place) {
    if (this.gap < READABLE[this.name]) [this.middle, this.gap] = [place, READABLE[this.name]];
  }
}

export class Camera {
  x = new Direction("x");
  y = new Direction("y");
  /** Until the reader moves it, it keeps the whole tree in view as that grows. */
  following = true;

  frame(width, height, columns, rows) {
    for (const [direction, size, places] of [
      [this.x, width, columns],
      [this.y, height, rows],
    ]) {
      direction.size = size;
      direction.low = places.reduce((a, b) => Math.min(a, b));
      direction.high = places.reduce((a, b) => Math.max(a, b));
      if (this.following) direction.fit();
    }
  }

  /** Calls `method` on both directions, each with its own last argument. */
  move(method, across, down, ...first) {
    this.following &&= method === "reveal";
    this.x[method](...first, across);
    this.y[method](...first, down);
  }
}
