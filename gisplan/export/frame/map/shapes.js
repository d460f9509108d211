// Lines and polygons on the map, as Projection.shapes packs them.

function runningTotal(steps, lead) {
  const totals = new Int32Array(steps.length + lead);
  for (let i = 0, sum = 0; i < steps.length; i++) totals[i + lead] = sum += steps[i];
  return totals;
}

function distanceToSegment(x, y, ax, ay, bx, by) {
  const [dx, dy] = [bx - ax, by - ay];
  const along = ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.max(0, Math.min(1, along));
  return Math.hypot(x - ax - share * dx, y - ay - share * dy);
}

export class Shapes {
  constructor({ dx, dy, points, parts }) {
    this.count = parts.length;
    this.x = runningTotal(dx, 0);
    this.y = runningTotal(dy, 0);
    this.firstPoint = runningTotal(points, 1);
    this.firstPart = runningTotal(parts, 1);
    this.boxes = new Float32Array(4 * this.count);
    for (let row = 0; row < this.count; row++) this.#measure(row);
  }

  /** The first point of a shape, and the one after its last. */
  span(row) {
    return [this.firstPoint[this.firstPart[row]], this.firstPoint[this.firstPart[row + 1]]];
  }

  box(row) {
    const [left, top, right, bottom] = this.boxes.subarray(4 * row, 4 * row + 4);
    return { left, top, right, bottom };
  }

  /** A point on a line, about halfway along its points. */
  middle(row) {
    const [start, end] = this.span(row);
    const next = (start + end) >> 1;
    const from = Math.max(next - 1, start);
    return { x: (this.x[from] + this.x[next]) / 2, y: (this.y[from] + this.y[next]) / 2 };
  }

  touches(row, { left, top, right, bottom }) {
    const { boxes } = this;
    const at = 4 * row;
    return (
      boxes[at] <= right && boxes[at + 1] <= bottom && boxes[at + 2] >= left && boxes[at + 3] >= top
    );
  }

  trace(row, path, close = false) {
    const { x, y, firstPoint, firstPart } = this;
    for (let part = firstPart[row]; part < firstPart[row + 1]; part++) {
      const start = firstPoint[part];
      path.moveTo(x[start], y[start]);
      for (let i = start + 1; i < firstPoint[part + 1]; i++) path.lineTo(x[i], y[i]);
      if (close) path.lineTo(x[start], y[start]);
    }
  }

  /** The row of the nearest line within `reach` that `wanted` accepts, or -1. */
  nearest(px, py, reach, wanted = () => true) {
    const { x, y } = this;
    const box = { left: px - reach, top: py - reach, right: px + reach, bottom: py + reach };
    let [best, least] = [-1, reach];
    for (let row = 0; row < this.count; row++) {
      if (!this.touches(row, box) || !wanted(row)) continue;
      const [start, end] = this.span(row);
      for (let i = start + 1; i < end; i++) {
        const distance = distanceToSegment(px, py, x[i - 1], y[i - 1], x[i], y[i]);
        if (distance < least) [best, least] = [row, distance];
      }
    }
    return best;
  }

  #measure(row) {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    const [start, end] = this.span(row);
    for (let i = start; i < end; i++) {
      left = Math.min(left, this.x[i]);
      right = Math.max(right, this.x[i]);
      top = Math.min(top, this.y[i]);
      bottom = Math.max(bottom, this.y[i]);
    }
    this.boxes.set([left, top, right, bottom], 4 * row);
  }
}
