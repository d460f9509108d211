// The board's geometry. A hex is its row number; side k runs from corner k to corner k + 1.

const hexOf = (side) => Math.floor(side / 6);
const nextSide = (side) => 6 * hexOf(side) + ((side + 1) % 6);

export class Hexes {
  #outline = null;

  constructor({ corners, across, label, active, quarter }) {
    Object.assign(this, { corners, across, label, count: label.length });
    this.active = active ?? new Uint8Array(this.count).fill(1);
    this.quarter = quarter;
    this.x = centres(corners.x);
    this.y = centres(corners.y);
    /** From a centre to a corner, in map units. */
    this.radius = Math.hypot(corners.x[0] - this.x[0], corners.y[0] - this.y[0]);
    this.box = this.boxOf(label.map((_, hex) => hex));
  }

  quarterOf(hex) {
    return this.quarter?.names[this.quarter.code[hex]];
  }

  neighbours(hex) {
    return Array.from(this.across.subarray(6 * hex, 6 * hex + 6)).filter((other) => other >= 0);
  }

  /** The ends of side k of a hex: [x1, y1, x2, y2]. */
  side(hex, k) {
    const [from, to] = [6 * hex + k, 6 * hex + ((k + 1) % 6)];
    const { x, y } = this.corners;
    return [x[from], y[from], x[to], y[to]];
  }

  /** The ends of the side that two hexes share. */
  edge(a, b) {
    return this.side(a, this.across.subarray(6 * a, 6 * a + 6).indexOf(b));
  }

  /** `size` under 1 shrinks the hex about its centre. */
  trace(hex, path, size = 1) {
    const [cx, cy] = [this.x[hex], this.y[hex]];
    for (let k = 0; k <= 6; k++) {
      const x = cx + (this.corners.x[6 * hex + (k % 6)] - cx) * size;
      const y = cy + (this.corners.y[6 * hex + (k % 6)] - cy) * size;
      if (k) path.lineTo(x, y);
      else path.moveTo(x, y);
    }
  }

  /** Traces the closed borders of each area of hexes for which `areaOf` gives one true value. */
  traceBorders(areaOf, path) {
    const areas = this.label.map((_, hex) => areaOf(hex));
    const inner = (side) =>
      this.across[side] >= 0 && areas[this.across[side]] === areas[hexOf(side)];
    const done = new Uint8Array(this.across.length);
    for (let first = 0; first < done.length; first++) {
      if (!areas[hexOf(first)] || done[first] || inner(first)) continue;
      path.moveTo(this.corners.x[first], this.corners.y[first]);
      for (let side = first; !done[side];) {
        done[side] = 1;
        side = nextSide(side);
        path.lineTo(this.corners.x[side], this.corners.y[side]);
        if (inner(side)) side = nextSide(this.across.indexOf(hexOf(side), 6 * this.across[side]));
      }
    }
  }

  /** The edge of the whole board, as a path. */
  get outline() {
    if (!this.#outline) this.traceBorders(() => true, (this.#outline = new Path2D()));
    return this.#outline;
  }

  /** The hex that holds a point, or -1. */
  at(x, y) {
    const reach = 1.5 * this.radius;
    for (let hex = 0; hex < this.count; hex++) {
      const near = Math.abs(this.x[hex] - x) < reach && Math.abs(this.y[hex] - y) < reach;
      if (near && this.#holds(hex, x, y)) return hex;
    }
    return -1;
  }

  boxOf(hexes) {
    const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
    for (const hex of hexes) {
      box.left = Math.min(box.left, this.x[hex] - this.radius);
      box.right = Math.max(box.right, this.x[hex] + this.radius);
      box.top = Math.min(box.top, this.y[hex] - this.radius);
      box.bottom = Math.max(box.bottom, this.y[hex] + this.radius);
    }
    return box;
  }

  // Corners run anticlockwise on the ground, and y runs south.
  #holds(hex, x, y) {
    return [0, 1, 2, 3, 4, 5].every((k) => {
      const [ax, ay, bx, by] = this.side(hex, k);
      return (bx - ax) * (y - ay) - (by - ay) * (x - ax) <= 0;
    });
  }
}

function centres(corners) {
  const sums = new Float32Array(corners.length / 6);
  corners.forEach((value, i) => (sums[Math.floor(i / 6)] += value / 6));
  return sums;
}
