// Draws on one canvas. Places are in map units; widths, radii and dashes are in screen pixels.
// A stroke is {colour, width, dash, casing, cap}; `casing` is the colour of an outline under it.
import { groupBy } from "../rows.js";

const SANS = '-apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';
const SERIF = 'Georgia, "Times New Roman", serif';
// A rasteriser slows sharply on one path of many thousand segments.
const SEGMENTS_PER_PATH = 300;
// On a smaller disc, an outline would hide the colour.
const OUTLINED_FROM_PX = 1.9;
// Nearest first, and straight up or down rather than aside.
const CALLOUT_SHIFTS = [28, 40, 52, 66, 80, 95, 110, 130, 150, 175]
  .flatMap((px) =>
    [0, -60, 60, -120, 120].flatMap((right) => [
      [right, -px],
      [right, px],
    ]),
  )
  .sort(([ax, ay], [bx, by]) => Math.hypot(2.5 * ax, ay) - Math.hypot(2.5 * bx, by));

export class Painter {
  #taken = [];

  /** `box` is what the canvas covers, `scale` its pixels per unit, `ratio` its sharpness. */
  constructor(context, hexes, box, scale, ratio) {
    Object.assign(this, { context, hexes, box, scale, ratio });
    /** The width of a hex on screen. */
    this.hexPx = Math.sqrt(3) * hexes.radius * scale;
    this.visible = [];
    for (let hex = 0; hex < hexes.count; hex++) {
      if (this.sees(hexes.x[hex], hexes.y[hex], 2 * hexes.radius)) this.visible.push(hex);
    }
    const k = scale * ratio;
    context.setTransform(k, 0, 0, k, -box.left * k, -box.top * k);
    context.lineJoin = "round";
  }

  sees(x, y, margin = 0) {
    const { left, top, right, bottom } = this.box;
    return x > left - margin && x < right + margin && y > top - margin && y < bottom + margin;
  }

  /** A share of a hex's width on screen, kept between two sizes in pixels. */
  sized(share, least, most) {
    return Math.max(least, Math.min(most, share * this.hexPx));
  }

  /** Covers the whole canvas. */
  wash(colour) {
    const { left, top, right, bottom } = this.box;
    this.context.fillStyle = colour;
    this.context.fillRect(left, top, right - left, bottom - top);
  }

  /** `fillOf(hex)` gives a colour, a pattern from `hatch`, or nothing. */
  fillHexes(fillOf, size = 1) {
    for (const [fill, hexes] of groupBy(this.visible, fillOf)) {
      this.context.fillStyle = fill;
      this.context.beginPath();
      for (const hex of hexes) this.hexes.trace(hex, this.context, size);
      this.context.fill();
    }
  }

  /** An outline inside each hex that `wanted` accepts. */
  outlineHexes(wanted, stroke, size = 0.86) {
    const trace = (hex, path) => this.hexes.trace(hex, path, size);
    this.strokeEach(this.visible.filter(wanted), trace, stroke);
  }

  /** The border of each area of hexes for which `areaOf` gives the same true value. */
  outlineAreas(areaOf, stroke) {
    this.strokeEach([areaOf], (each, path) => this.hexes.traceBorders(each, path), stroke);
  }

  /** Runs `draw` with the painter held inside the board, or outside it. */
  clipped(inside, draw) {
    const { left, top, right, bottom } = this.box;
    const area = new Path2D(this.hexes.outline);
    if (!inside) area.rect(left, top, right - left, bottom - top);
    this.context.save();
    this.context.clip(area, "evenodd");
    draw();
    this.context.restore();
  }

  /** Lines from `Shapes`. `styleOf(row)` gives a place in `strokes`, which are drawn in order. */
  lines(shapes, styleOf, strokes) {
    const groups = strokes.map(() => []);
    for (let row = 0; row < shapes.count; row++) {
      if (shapes.touches(row, this.box)) groups[styleOf(row)]?.push(row);
    }
    const trace = (row, path) => shapes.trace(row, path);
    strokes.forEach((stroke, i) => stroke && this.strokeEach(groups[i], trace, stroke));
  }

  /** Polygons from `Shapes`. `fillOf(row)` gives a colour or nothing. */
  areas(shapes, fillOf) {
    for (let row = 0; row < shapes.count; row++) {
      const fill = shapes.touches(row, this.box) && fillOf(row);
      if (!fill) continue;
      this.context.fillStyle = fill;
      this.context.beginPath();
      shapes.trace(row, this.context, true);
      this.context.fill("evenodd");
    }
  }

  /** Each route is a list of hexes, joined centre to centre. */
  routes(routes, stroke) {
    const { x, y } = this.hexes;
    const trace = (route, path) =>
      route.forEach((hex, i) => (i ? path.lineTo(x[hex], y[hex]) : path.moveTo(x[hex], y[hex])));
    this.strokeEach(routes, trace, stroke);
  }

  /** A bar along the edge between each pair [a, b] of hexes, over `length` of it. */
  bars(pairs, stroke, length = 0.7) {
    const trim = (1 - length) / 2;
    const trace = ([a, b], path) => {
      const [ax, ay, bx, by] = this.hexes.edge(a, b);
      path.moveTo(ax + (bx - ax) * trim, ay + (by - ay) * trim);
      path.lineTo(bx - (bx - ax) * trim, by - (by - ay) * trim);
    };
    this.strokeEach(pairs, trace, { cap: "butt", ...stroke });
  }

  crosses(hexes, radiusPx, stroke) {
    const r = radiusPx / this.scale;
    const trace = (hex, path) => {
      for (const lean of [r, -r]) {
        path.moveTo(this.hexes.x[hex] - r, this.hexes.y[hex] - lean);
        path.lineTo(this.hexes.x[hex] + r, this.hexes.y[hex] + lean);
      }
    };
    this.strokeEach(hexes, trace, stroke);
  }

  /** A circle round each {x, y}. */
  rings(points, radiusPx, stroke) {
    const r = radiusPx / this.scale;
    const trace = ({ x, y }, path) => {
      path.moveTo(x + r, y);
      path.arc(x, y, r, 0, 2 * Math.PI);
    };
    this.strokeEach(points, trace, stroke);
  }

  /** A disc on each hex for which `radiusOf(hex)` is above zero. */
  discs(radiusOf, { fill, colour = "#fff", width = 0.8 }) {
    const { context, hexes, scale } = this;
    Object.assign(context, { fillStyle: fill, strokeStyle: colour, lineWidth: width / scale });
    context.setLineDash([]);
    for (const hex of this.visible) {
      const radius = radiusOf(hex);
      if (!(radius > 0)) continue;
      context.beginPath();
      context.arc(hexes.x[hex], hexes.y[hex], radius / scale, 0, 2 * Math.PI);
      this.reserve(hexes.x[hex], hexes.y[hex], 0.7 * radius);
      if (fill) context.fill();
      if (!fill || radius > OUTLINED_FROM_PX) context.stroke();
    }
  }

  /** Diagonal lines, to use as a fill. */
  hatch(colour, gapPx = 5, rising = true) {
    const size = Math.round(gapPx * this.ratio);
    const tile = Object.assign(document.createElement("canvas"), { width: size, height: size });
    const ink = Object.assign(tile.getContext("2d"), { strokeStyle: colour });
    ink.lineWidth = this.ratio;
    for (const shift of [-size, 0, size]) {
      ink.moveTo(shift, rising ? size : 0);
      ink.lineTo(shift + size, rising ? 0 : size);
    }
    ink.stroke();
    const pattern = this.context.createPattern(tile, "repeat");
    pattern.setTransform(new DOMMatrix().scale(1 / (this.scale * this.ratio)));
    return pattern;
  }

  /** A raster from Projection.image. `colours[value]` is "#rrggbb", or nothing for a clear cell. */
  image(image, colours) {
    image.canvas ??= paintCells(image.cells, colours);
    const { canvas, left, top, cell } = image;
    this.context.imageSmoothingEnabled = cell * this.scale < 2;
    this.context.drawImage(canvas, left, top, canvas.width * cell, canvas.height * cell);
  }

  /** Keeps later labels off a square round a place. A callout may cover it, unless it is a `pin`. */
  reserve(x, y, radiusPx, pin = false) {
    this.#taken.push({ ...this.#onScreen(x, y, [0, 0]), w: radiusPx, h: radiusPx, mark: !pin });
  }

  /** Keeps every later label off a box that the reader cannot see, in the canvas's own pixels. */
  reserveBox(left, top, width, height) {
    const [w, h] = [width / 2, height / 2];
    this.#taken.push({ x: left + w, y: top + h, w, h, blind: true });
  }

  /**
   * Text with a halo, `shift` pixels from its place. With `room` (in pixels) it is left out if it
   * would crowd earlier text or, unless `overMarks`, anything reserved. A `plate` puts it
   * in a white box. Returns whether it was drawn.
   */
  label(text, x, y, style) {
    const { size = 11, colour, weight = 400, italic, angle = 0, room, halo = 3 } = style;
    const { context, ratio } = this;
    const at = this.#onScreen(x, y, style.shift ?? [0, 0]);
    context.save();
    context.setTransform(ratio, 0, 0, ratio, Math.round(at.x * ratio), Math.round(at.y * ratio));
    context.font = italic ? `italic ${size}px ${SERIF}` : `${weight} ${size}px ${SANS}`;
    const length = room && context.measureText(text).width;
    const fits = !room || this.#claim(at, length, size, style);
    if (fits) {
      context.rotate(angle);
      context.setLineDash([]);
      if (style.plate) drawPlate(context, length, size, colour);
      Object.assign(context, { textAlign: "center", textBaseline: "middle", fillStyle: colour });
      Object.assign(context, { strokeStyle: "#ffffffe6", lineWidth: halo || 1 });
      if (halo) context.strokeText(text, 0, 0);
      context.fillText(text, 0, 0);
    }
    context.restore();
    return fits;
  }

  /** A remark in the nearest clear space above or below a place, with a line to it. */
  callout(text, x, y, colour) {
    const style = { size: this.sized(0.9, 11.5, 13.5), weight: 700, colour, room: 6, halo: 0, plate: true };
    const place = (overMarks) =>
      CALLOUT_SHIFTS.find((shift) => this.label(text, x, y, { ...style, overMarks, shift }));
    const shift = this.#inSight(x, y) && (place(false) ?? place(true));
    if (!shift) return;
    const [right, down] = shift;
    const trace = (_, path) => {
      path.moveTo(x, y);
      path.lineTo(x + right / 2 / this.scale, y + (down - 10 * Math.sign(down)) / this.scale);
    };
    this.strokeEach([text], trace, { colour, width: 1.2 });
  }

  /** Strokes whatever `trace(item, path)` draws for each item. */
  strokeEach(items, trace, { colour, width = 1, dash = [], casing, cap = "round" }) {
    if (casing) this.strokeEach(items, trace, { colour: casing, width: width + 1.6, cap });
    const { context, scale } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: width / scale, lineCap: cap });
    context.setLineDash(dash.map((length) => length / scale));
    for (let start = 0; start < items.length; start += SEGMENTS_PER_PATH) {
      context.beginPath();
      for (const item of items.slice(start, start + SEGMENTS_PER_PATH)) trace(item, context);
      context.stroke();
    }
  }

  #inSight(x, y) {
    const at = this.#onScreen(x, y, [0, 0]);
    const covers = (it) => it.blind && Math.abs(it.x - at.x) < it.w && Math.abs(it.y - at.y) < it.h;
    return this.sees(x, y) && !this.#taken.some(covers);
  }

  #onScreen(x, y, [right, down]) {
    const { box, scale } = this;
    return { x: (x - box.left) * scale + right, y: (y - box.top) * scale + down };
  }

  #claim({ x, y }, length, height, { angle = 0, room, overMarks }) {
    const [cos, sin] = [Math.abs(Math.cos(angle)), Math.abs(Math.sin(angle))];
    const w = (length * cos + height * sin) / 2 + room;
    const h = (length * sin + height * cos) / 2 + room;
    const overlaps = (it) => Math.abs(it.x - x) < it.w + w && Math.abs(it.y - y) < it.h + h;
    if (this.#taken.some((it) => overlaps(it) && !(overMarks && it.mark))) return false;
    this.#taken.push({ x, y, w, h });
    return true;
  }
}

function drawPlate(context, length, size, colour) {
  Object.assign(context, { fillStyle: "#fff", strokeStyle: colour, lineWidth: 1 });
  context.beginPath();
  context.roundRect(-length / 2 - 5, -size / 2 - 4, length + 10, size + 7, 3);
  context.fill();
  context.stroke();
}

function paintCells(rows, colours) {
  const [width, height] = [rows[0].length, rows.length];
  const bytes = colours.map((c) => c && [1, 3, 5].map((i) => parseInt(c.slice(i, i + 2), 16)));
  const pixels = new ImageData(width, height);
  rows.forEach((row, y) =>
    row.forEach((value, x) => {
      if (bytes[value]) pixels.data.set([...bytes[value], 255], 4 * (y * width + x));
    }),
  );
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
