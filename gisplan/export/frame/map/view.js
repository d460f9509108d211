// The map of a page: Folium's Leaflet map, with our layers drawn on it.

import { addBaseLayers } from "../layers/basemap.js";
import { Cards } from "../controls/cards.js";
import { readPacked } from "../content.js";
import { addControls } from "../controls/controls.js";
import { Hexes } from "./hexes.js";
import { showLegend } from "../controls/legend.js";
import { showPanel } from "../controls/panel.js";
import { addSearch } from "../controls/search.js";
import { Shapes } from "./shapes.js";
import { Sheet, SHEETS } from "./sheet.js";

const CLICK_REACH_PX = 7;
const LEAST_FOCUS = 0.5;
const CLOSE_UP_SCALE = 0.08;
// In map units: a place that is framed has this much ground round it, or more.
const SURROUNDINGS = 900;

/** Opens the page's map with its base layers. Add your own, then call `view.redraw()`. */
export async function openMap() {
  const view = new View(window.map_district, await readPacked("page-base"));
  addBaseLayers(view);
  addControls(view);
  addSearch(view);
  window.gisplanView = view;
  return view;
}

class View {
  layers = [];
  printing = false;
  /**
   * Set this to explain a click: ({hex, x, y, reach}) => cards. The hex is -1 off the board.
   * A place that was sought rather than clicked also has `sought`, and may have a `street`.
   */
  explain = () => [];
  #sheets = [];

  constructor(map, { origin, hexes, streets, sites, backdrop, defences }) {
    this.map = map;
    this.cards = new Cards(this);
    this.sites = sites;
    this.zoom = origin.zoom;
    this.origin = map.project([origin.lat, origin.lon], origin.zoom);
    this.hexes = new Hexes(hexes);
    this.streets = streets && { ...streets, shapes: new Shapes(streets.shapes) };
    this.backdrop = backdrop && { ...backdrop, shapes: new Shapes(backdrop.shapes) };
    this.defences = defences && { ...defences, shapes: new Shapes(defences.lines.shapes) };
    this.fit();
    map.setMinZoom(map.getZoom() - 2).setMaxZoom(Math.max(19, map.getZoom() + 2));
    map.on("click", ({ latlng }) => this.popup(latlng, () => this.explain(this.placeAt(latlng))));
  }

  /**
   * Adds a layer above the others of its sheet, and returns it. All its fields are optional:
   *   id; title (lists it in the panel, with an opacity slider); group (a heading in the panel);
   *   sheet ("areas", under the streets, or "marks"); on; opacity; draw(painter);
   *   legend() => entries; available() => false to hide it altogether;
   *   choices ([{id, title}]) and choice; pins (from pins.js).
   */
  add(fields) {
    const layer = { sheet: "marks", on: true, opacity: 1, ...fields };
    this.layers.push(layer);
    return layer;
  }

  layer(id) {
    return this.layers.find((layer) => layer.id === id);
  }

  shownLayers() {
    return this.layers.filter((layer) => layer.on && (layer.available?.() ?? true));
  }

  /** Call after any change to what the layers show. Name sheets to draw those alone. */
  redraw(sheets = ["areas", "marks"]) {
    this.cards.refresh();
    if (this.#sheets.length) {
      for (const sheet of this.#sheets) if (sheets.includes(sheet.name)) sheet.draw();
    } else {
      this.#sheets = SHEETS.map((name) => new Sheet(this, name).addTo(this.map));
    }
    const shown = this.shownLayers();
    for (const layer of this.layers) layer.pins?.show(shown.includes(layer), layer.opacity);
    showLegend(shown);
    showPanel(this);
  }

  /** Screen pixels per map unit. */
  get scale() {
    return 2 ** (this.map.getZoom() - this.zoom);
  }

  /** Whether single streets are far enough apart to click on. */
  get closeUp() {
    return this.scale > CLOSE_UP_SCALE;
  }

  project(latlng) {
    return this.map.project(latlng, this.zoom).subtract(this.origin);
  }

  toLatLng(x, y) {
    return this.map.unproject(this.origin.add([x, y]), this.zoom);
  }

  hexLatLng(hex) {
    return this.toLatLng(this.hexes.x[hex], this.hexes.y[hex]);
  }

  /** What is under the pointer. `reach` is a fingertip, in map units. */
  placeAt(latlng) {
    const { x, y } = this.project(latlng);
    return { x, y, hex: this.hexes.at(x, y), reach: CLICK_REACH_PX / this.scale };
  }

  /** Shows a box of the map, by default the whole board. */
  fit({ left, top, right, bottom } = this.hexes.box) {
    const corners = [this.toLatLng(left, top), this.toLatLng(right, bottom)];
    this.map.fitBounds(corners, { padding: [8, 8], animate: false });
  }

  /** Closes in on some hexes, but never so far that the reader loses their bearings. */
  focus(rows) {
    if (!rows.length) return;
    const [whole, box] = [this.hexes.box, this.hexes.boxOf(rows)];
    for (const [low, high] of [
      ["left", "right"],
      ["top", "bottom"],
    ]) {
      const wanted = Math.max(
        box[high] - box[low] + 3 * this.hexes.radius,
        LEAST_FOCUS * (whole[high] - whole[low]),
      );
      const margin = (wanted - (box[high] - box[low])) / 2;
      box[low] = Math.max(whole[low], box[low] - margin);
      box[high] = Math.min(whole[high], box[high] + margin);
    }
    this.fit(box);
  }

  /** Brings a hex to the middle, close enough to read its streets, and explains it. */
  visit(hex) {
    const [x, y, margin] = [this.hexes.x[hex], this.hexes.y[hex], 8 * this.hexes.radius];
    this.fit({ left: x - margin, top: y - margin, right: x + margin, bottom: y + margin });
    this.popup(this.hexLatLng(hex), () => this.explain({ hex, x, y, reach: 0, sought: true }));
  }

  /** Shows some marks (see cards.js), with their surroundings. */
  frame({ streets = [], hexes = [], points = [] }) {
    const corners = ({ left, top, right, bottom }) => [[left, top], [right, bottom]];
    const boxes = [...streets.map((row) => this.streets.shapes.box(row)), ...hexes.map((hex) => this.hexes.boxOf([hex]))];
    const { min, max } = L.bounds([...boxes.flatMap(corners), ...points.map(({ x, y }) => [x, y])]);
    const margin = Math.max(SURROUNDINGS, 3 * this.hexes.radius);
    this.fit({ left: min.x - margin, top: min.y - margin, right: max.x + margin, bottom: max.y + margin });
  }

  /** Frames a place, marks it and explains it. It has marks, a title and a note, and may be `near` a hex. */
  goTo({ title, note, near, ...marks }) {
    this.map.closePopup();
    this.frame(marks);
    const centre = (hex) => ({ x: this.hexes.x[hex], y: this.hexes.y[hex] });
    const spots = marks.points ?? marks.hexes?.map(centre) ?? marks.streets.map((street) => ({ ...this.streets.shapes.middle(street), street }));
    const aim = near === undefined ? this.project(this.map.getCenter()) : centre(near);
    const away = ({ x, y }) => Math.hypot(x - aim.x, y - aim.y);
    const { x, y, street } = spots.reduce((best, spot) => (away(spot) < away(best) ? spot : best));
    const place = { x, y, street, hex: this.hexes.at(x, y), reach: street === undefined ? 0 : 1, sought: true };
    this.popup(this.toLatLng(x, y), () => {
      const cards = marks.hexes?.length > 1 ? [] : this.explain(place).filter(Boolean);
      const own = cards.find((card) => card.title === title);
      return [{ title, note, ...own, marks }, ...cards.filter((card) => card !== own)];
    });
  }

  /** Opens a popup of cards (see cards.js), which `redraw` keeps current. */
  popup(latlng, cardsOf) {
    this.cards.open(latlng, cardsOf);
  }
}
