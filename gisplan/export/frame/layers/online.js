// The optional online map. OpenFreeMap needs no key and no referrer, and allows commercial use, so
// it serves a page opened from disk. It sends only shapes, which are drawn here: no script is fetched.

import { readTile } from "./vector_tile.js";

const INDEX = "https://tiles.openfreemap.org/planet";
const CREDIT = "OpenFreeMap © OpenMapTiles, data from OpenStreetMap";
const FINEST_ZOOM = 14;
const PAPER = "#f6f5f1";
// The layers of the OpenMapTiles schema, from the bottom up.
const FILLS = { landuse: "#eeece6", landcover: "#e1e9da", water: "#c3d8e6", building: "#dedbd4" };
const ROAD_PX = { motorway: 5, trunk: 5, primary: 4, secondary: 3.5, tertiary: 3, minor: 2 };
const STREET_NAMES_FROM_ZOOM = 16;

let tiles;

/** Show or hide the online map, as `layer` says. */
export async function showOnlineMap(map, layer) {
  if (layer.on) tiles ??= load();
  const loaded = await tiles?.catch(() => (tiles = undefined));
  if (layer.on) loaded?.setOpacity(layer.opacity).addTo(map);
  else loaded?.remove();
}

async function load() {
  const address = (await (await fetch(INDEX)).json()).tiles[0];
  const fetched = new Map();
  const shapesOf = (at) => {
    const url = L.Util.template(address, at);
    const read = async (reply) => readTile(reply.ok ? await reply.arrayBuffer() : []);
    if (!fetched.has(url)) fetched.set(url, fetch(url).then(read));
    return fetched.get(url).catch(() => fetched.delete(url) && {});
  };
  const layer = L.gridLayer({ attribution: CREDIT });
  layer.createTile = ({ x, y, z }, done) => {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = 256 * devicePixelRatio;
    // Closer in than the service goes, a tile shows a part of one of its finest.
    const parts = 2 ** Math.max(z - FINEST_ZOOM, 0);
    const whole = { x: Math.floor(x / parts), y: Math.floor(y / parts), z: Math.min(z, FINEST_ZOOM) };
    shapesOf(whole).then((layers) => {
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      context.translate(-256 * (x % parts), -256 * (y % parts));
      draw(context, layers, 256 * parts, z);
      done(null, canvas);
    });
    return canvas;
  };
  return layer;
}

function draw(context, layers, sidePx, zoom) {
  const inPixels = (line) => line.map(([x, y]) => [x * sidePx, y * sidePx]);
  const trace = ({ lines }) => {
    context.beginPath();
    for (const line of lines) {
      inPixels(line).forEach(([x, y], n) => (n ? context.lineTo(x, y) : context.moveTo(x, y)));
    }
  };
  const stroke = (feature, strokeStyle, lineWidth) => {
    trace(feature);
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  };
  Object.assign(context, { fillStyle: PAPER, lineJoin: "round" }).fillRect(0, 0, sidePx, sidePx);
  for (const [name, fillStyle] of Object.entries(FILLS)) {
    for (const feature of layers[name] ?? []) {
      trace(feature);
      Object.assign(context, { fillStyle }).fill();
    }
  }
  for (const feature of layers.waterway ?? []) stroke(feature, FILLS.water, 1.5);
  for (const road of layers.transportation ?? []) {
    stroke(road, "#c6c2ba", (ROAD_PX[road.tags.class] ?? 1) * 1.3 ** (zoom - 16));
  }
  Object.assign(context, { font: "11px sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const { tags, lines } of layers.place ?? []) {
    if (tags.name) label(context, tags.name, ...inPixels(lines[0])[0], 0);
  }
  for (const { tags, lines } of zoom < STREET_NAMES_FROM_ZOOM ? [] : (layers.transportation_name ?? [])) {
    if (tags.name) lines.forEach((line) => labelStreet(context, tags.name, inPixels(line)));
  }
}

/** Along the street's longest straight stretch, if the name fits there. */
function labelStreet(context, name, points) {
  const stretches = points.slice(1).map(([x, y], n) => [x, y, x - points[n][0], y - points[n][1]]);
  const length = ([, , dx, dy]) => Math.hypot(dx, dy);
  const [longest] = stretches.sort((a, b) => length(b) - length(a));
  if (!longest || length(longest) < context.measureText(name).width) return;
  const [x, y, dx, dy] = longest;
  label(context, name, x - dx / 2, y - dy / 2, Math.atan(dy / dx));
}

function label(context, text, x, y, angle) {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  Object.assign(context, { strokeStyle: PAPER, lineWidth: 3, fillStyle: "#5f5c56" });
  context.strokeText(text, 0, 0);
  context.fillText(text, 0, 0);
  context.restore();
}
