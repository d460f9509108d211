// A canvas in the map. Leaflet slides and scales it as the map moves; it is drawn again at rest.

import { Pen } from "./pen.js";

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
    L.Renderer.prototype._update.call(this);
    L.DomUtil.setPosition(this._container, this._bounds.min);
    this.draw();
  },

  draw() {
    if (!this._bounds || this._zoom !== this._map.getZoom()) return;
    const { view, _container: canvas } = this;
    const size = this._bounds.getSize();
    const ratio = view.printing ? 2 : Math.min(2, window.devicePixelRatio);
    Object.assign(canvas, { width: size.x * ratio, height: size.y * ratio });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    const { x: left, y: top } = view.toPlane(this._map.layerPointToLatLng(this._bounds.min));
    const scale = view.scale;
    const box = { left, top, right: left + size.x / scale, bottom: top + size.y / scale };
    const context = canvas.getContext("2d");
    const pen = new Pen(context, view.hexes, box, scale, ratio);
    for (const layer of view.shownLayers().filter((shown) => shown.sheet === this.name)) {
      context.globalAlpha = layer.opacity;
      layer.draw?.(pen);
      layer.pins?.reserve(pen);
    }
  },
});
