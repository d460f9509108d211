// A canvas in the map. Leaflet slides and scales it as the map moves; it is drawn again at rest.

import { Painter } from "./painter.js";

// From the bottom up. The streets have their own, since they are slow to draw and never change.
export const SHEETS = ["areas", "streets", "marks"];

export const Sheet = L.Renderer.extend({
  options: { padding: 0.2 },

  initialize(view, name) {
    L.Renderer.prototype.initialize.call(this, {});
    Object.assign(this, { view, name });
  },

  _initContainer() {
    this._container = L.DomUtil.create("canvas", `sheet sheet-${this.name}`);
  },

  _destroyContainer() {
    this._container.remove();
  },

  _update() {
    if (this._map._animatingZoom && this._bounds) return;
    if (!this._stillCovers()) {
      L.Renderer.prototype._update.call(this);
      this._origin = this._map.getPixelOrigin();
      this.draw();
    }
    L.DomUtil.setPosition(this._container, this._bounds.min);
  },

  // Leaflet's own leaves the canvas between pixels, which blurs it.
  _reset() {
    this._update();
  },

  // After a short pan only the top sheet is drawn again, since its names follow the view.
  _stillCovers() {
    const { _map: map } = this;
    if (!this._bounds || this.name === SHEETS.at(-1) || this._zoom !== map.getZoom()) return false;
    const corners = [[0, 0], map.getSize()].map((corner) => map.containerPointToLayerPoint(corner));
    return this._origin.equals(map.getPixelOrigin()) && this._bounds.contains(L.bounds(corners));
  },

  draw() {
    if (!this._bounds || this._zoom !== this._map.getZoom()) return;
    const { view, _container: canvas } = this;
    const size = this._bounds.getSize();
    const ratio = view.printing ? 2 : Math.min(2, window.devicePixelRatio);
    Object.assign(canvas, { width: size.x * ratio, height: size.y * ratio });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    const { x: left, y: top } = view.project(this._map.layerPointToLatLng(this._bounds.min));
    const scale = view.scale;
    const box = { left, top, right: left + size.x / scale, bottom: top + size.y / scale };
    const context = canvas.getContext("2d");
    const painter = new Painter(context, view.hexes, box, scale, ratio);
    if (this.name === SHEETS.at(-1)) this._keepLabelsInSight(painter);
    for (const layer of this._ownLayers()) {
      context.globalAlpha = layer.opacity;
      layer.draw?.(painter);
      layer.pins?.reserve(painter);
    }
    context.globalAlpha = 1;
    if (this.name === SHEETS.at(-1)) view.cards.draw(painter);
  },

  // Chromium prints a canvas on white, hiding those under it, so on paper the top one draws all.
  _ownLayers() {
    const on = (name) => this.view.shownLayers().filter((layer) => layer.sheet === name);
    if (!this.view.printing) return on(this.name);
    return this.name === SHEETS.at(-1) ? SHEETS.flatMap(on) : [];
  },

  // No name is cut by the map's edge, or hidden by its controls.
  _keepLabelsInSight(painter) {
    const map = this._map.getContainer();
    const frame = map.getBoundingClientRect();
    const { x, y } = this._map.containerPointToLayerPoint([0, 0]).subtract(this._bounds.min);
    const { width, height } = frame;
    for (const side of [-1, 1]) {
      painter.reserveBox(x - width, y + side * height, 3 * width, height);
      painter.reserveBox(x + side * width, y, width, height);
    }
    for (const control of map.parentNode.querySelectorAll(".switch, summary, #search, .leaflet-control")) {
      const box = control.getBoundingClientRect();
      painter.reserveBox(x + box.left - frame.left, y + box.top - frame.top, box.width, box.height);
    }
  },
});
