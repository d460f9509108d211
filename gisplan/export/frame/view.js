// The map of a page: Folium's Leaflet map, with our layers drawn on it.

import { addBaseLayers } from "./basemap.js";
import { readPacked, t } from "./content.js";
import { addControls } from "./controls.js";
import { el } from "./dom.js";
import { Hexes } from "./hexes.js";
import { showLegend } from "./legend.js";
import { showPanel } from "./panel.js";
import { Shapes } from "./shapes.js";
import { Sheet, SHEETS } from "./sheet.js";

const CLICK_REACH_PX = 7;
const LEAST_FOCUS = 0.5;
const CLOSE_UP_SCALE = 0.08;

/** Opens the page's map with its base layers. Add your own, then call `view.redraw()`. */
export async function openMap() {
  const view = new View(window.map_district, await readPacked("page-base"));
  addBaseLayers(view);
  addControls(view);
  window.gisplanView = view;
  return view;
}

class View {
  layers = [];
  printing = false;
  /** Set this to explain a click: ({hex, x, y, reach}) => cards. The hex is -1 off the board. */
  explain = () => [];
  #sheets = [];
  #explained = null;

  constructor(map, { origin, hexes, streets, backdrop, defences }) {
    this.map = map;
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
    if (this.#sheets.length) {
      for (const sheet of this.#sheets) if (sheets.includes(sheet.name)) sheet.draw();
    } else {
      this.#sheets = SHEETS.map((name) => new Sheet(this, name).addTo(this.map));
    }
    const shown = this.shownLayers();
    for (const layer of this.layers) layer.pins?.show(shown.includes(layer), layer.opacity);
    showLegend(shown);
    showPanel(this);
    if (this.#explained?.popup.isOpen()) this.#fillPopup();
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
    this.popup(this.hexLatLng(hex), () => this.explain({ hex, x, y, reach: 0 }));
  }

  /** Opens a popup that `redraw` keeps current. A card is {title, note, lines}, all plain text. */
  popup(latlng, cardsOf) {
    const maxWidth = Math.min(300, this.map.getSize().x - 90);
    const popup = L.popup({ maxWidth, minWidth: 190, maxHeight: 340, autoPanPadding: [12, 56] });
    this.#explained = { popup: popup.setLatLng(latlng), cardsOf };
    if (!this.#fillPopup()) return;
    popup.openOn(this.map);
    const close = popup.getElement().querySelector(".leaflet-popup-close-button");
    close.setAttribute("aria-label", t("frame.close"));
  }

  #fillPopup() {
    const { popup, cardsOf } = this.#explained;
    const cards = cardsOf().filter(Boolean);
    if (cards.length) popup.setContent(el("div", {}, cards.map(card)));
    else popup.close();
    return cards.length > 0;
  }
}

function card({ title, note, lines = [] }) {
  const paragraphs = lines.filter(Boolean).map((line) => el("p", {}, line));
  const heading = [el("h3", {}, title), note ? el("p.note", {}, note) : null];
  return el("section.card", {}, heading, paragraphs);
}
