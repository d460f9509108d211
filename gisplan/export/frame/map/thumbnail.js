// A small still map, for a report's comparisons.

import { drawLand, drawWater } from "../layers/basemap.js";
import { palette } from "../content.js";
import { Painter } from "./painter.js";

const RATIO = 2;

/** Draws the board on a canvas of about `widthPx`, with whatever `draw(painter)` adds. */
export function drawThumbnail(canvas, view, draw, widthPx = 360) {
  const { box } = view.hexes;
  const scale = widthPx / Math.max(box.right - box.left, box.bottom - box.top);
  canvas.width = (box.right - box.left) * scale * RATIO;
  canvas.height = (box.bottom - box.top) * scale * RATIO;
  const painter = new Painter(canvas.getContext("2d"), view.hexes, box, scale, RATIO);
  drawLand(painter, view);
  if (view.backdrop) {
    const { streets } = view;
    drawWater(painter, view.backdrop);
    const main = (row) => (streets.rank[row] > 2 ? 0 : -1);
    painter.lines(streets.shapes, main, [{ colour: palette.base.street, width: 0.5 }]);
  }
  draw(painter);
}
