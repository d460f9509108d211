// Marks that can be clicked or reached by keyboard: sites, units, vehicles.

import { palette } from "../content.js";
import { el, svg } from "../dom.js";

const HOUSE = "M10 1.5 18.5 9v9.5h-17V9z";
const VEHICLES = {
  car: "M1 15V8l3-1 2.5-5h15L24 7l3 1v7z",
  truck: "M1 15V2h19v3h4l3 5v5z",
  boat: "M0 6h6V2h16v4h6l-4 10H4z",
};

/** A layer's pins. Give it to `view.add` as `pins`, and call `set` whenever they change. */
export class Pins {
  #items = [];
  #stale = false;

  constructor(view) {
    this.view = view;
    this.group = L.layerGroup();
    const resize = () => view.map.getContainer().style.setProperty("--pin-size", this.size);
    view.map.on("zoomend", resize);
    resize();
  }

  get size() {
    return Math.max(0.5, Math.min(1.25, (this.view.hexes.radius * this.view.scale) / 15));
  }

  /**
   * An item is {hex} or {x, y}, with `icon` (an element), `title`, and optionally `shift` ([x, y]
   * in pixels), `kind` (a class name), and `explain()` for its cards, and `onClick()`, which
   * takes their place if it returns true.
   */
  set(items) {
    this.#items = items;
    this.#stale = true;
    return this;
  }

  /** Keeps place names out from under the pins. */
  reserve(painter) {
    const { hexes } = this.view;
    for (const { hex, x = hexes.x[hex], y = hexes.y[hex], shift = [0, 0] } of this.#items) {
      const [right, down] = shift.map((px) => (px * this.size) / painter.scale);
      if (painter.sees(x, y)) painter.reserve(x + right, y + down, 8 * this.size, true);
    }
  }

  show(on, opacity) {
    if (!on) return this.group.remove();
    if (this.#stale) {
      this.group.clearLayers();
      for (const item of this.#items) this.group.addLayer(this.#marker(item));
      this.#stale = false;
    }
    this.group.eachLayer((marker) => marker.setOpacity(opacity));
    return this.group.addTo(this.view.map);
  }

  #marker({ hex, x, y, icon, title, shift = [0, 0], kind = "", explain, onClick }) {
    const { view } = this;
    const place = x === undefined ? view.hexLatLng(hex) : view.toLatLng(x, y);
    const html = el("div.pin-body", { style: `--x: ${shift[0]}px; --y: ${shift[1]}px` }, icon);
    const look = L.divIcon({ html, className: `pin ${kind}`, iconSize: [2, 2] });
    const marker = L.marker(place, { icon: look, title, riseOnHover: true });
    const open = () => onClick?.() || view.popup(place, explain ?? (() => [{ title }]));
    marker.on("keypress", ({ originalEvent }) => originalEvent.key === "Enter" && open());
    return marker.on("click", open);
  }
}

const picture = (width, height, ...parts) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height }, parts);

const lettering = (text, x, y, fill) =>
  svg("text", { x, y, fill, "text-anchor": "middle", "font-size": 10, "font-weight": 700 }, text);

/** A house that fills from the ground as `share` goes from 0 to 1, crossed out if closed. */
export function shelterIcon(share = 0, closed = false) {
  const outline = { d: HOUSE, "stroke-linejoin": "round" };
  const filled = `clip-path: inset(${100 - 100 * Math.min(1, share)}% 0 0 0) fill-box`;
  return picture(
    20,
    20,
    svg("path", { ...outline, fill: "#fff", stroke: "#fff", "stroke-width": 3.5 }),
    share > 0 && svg("path", { d: HOUSE, fill: palette.safe, style: filled }),
    svg("path", { ...outline, fill: "none", stroke: palette.ink, "stroke-width": 1.6 }),
    closed && svg("path", { d: "M3 4l14 14m0-14L3 18", stroke: palette.danger, "stroke-width": 3 }),
  );
}

/** A numbered car, truck or boat. */
export function vehicleIcon(kind, text, fill, ink = palette.ink) {
  const wheel = (cx) =>
    kind !== "boat" && svg("circle", { cx, cy: 15.5, r: 2.2, fill: palette.ink });
  const body = svg("path", { d: VEHICLES[kind], fill, stroke: palette.ink, "stroke-width": 1 });
  return picture(28, 18, body, wheel(7), wheel(21), lettering(text, 13.5, 12.3, ink));
}

/** A letter or two on a small square. A hollow one marks something assumed. */
export function badgeIcon(text, colour = palette.ink, hollow = false) {
  const [fill, stroke] = hollow ? ["#fff", colour] : [colour, "#fff"];
  const square = { x: 1, y: 1, width: 15, height: 15, rx: 3, fill, stroke, "stroke-width": 1.3 };
  return picture(17, 17, svg("rect", square), lettering(text, 8.5, 12, stroke));
}
