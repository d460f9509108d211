// Zoom buttons, the scale bar, and keeping the map right through resizing and printing.

import { t } from "../content.js";
import { byId, el } from "../dom.js";
import { streetNear } from "./search.js";
import { SHEETS } from "../map/sheet.js";

export function addControls(view) {
  const { map } = view;
  const titles = { zoomInTitle: t("frame.zoom_in"), zoomOutTitle: t("frame.zoom_out") };
  const zoom = L.control.zoom({ position: "bottomright", ...titles }).addTo(map);
  const whole = el("a", { href: "#", role: "button", title: t("frame.whole_map") }, "⤢");
  L.DomEvent.on(whole, "click", L.DomEvent.stop).on(whole, "click", () => view.fit());
  zoom.getContainer().append(whole);
  L.control.scale({ imperial: false, maxWidth: 120 }).addTo(map);
  map.attributionControl.setPrefix(false);
  leaveScrollingToThePage(map);
  followSize(view);
  document.addEventListener("click", ({ target }) => {
    const { hex, street } = target.closest("a[data-hex]")?.dataset ?? {};
    if (street) view.goTo(streetNear(view, street, Number(hex)));
    else if (hex) view.visit(Number(hex));
  });
}

/** A row of buttons of which one is pressed, at the top of the map. Options are {id, title}. */
export function addSwitch(options, chosen, onChoose) {
  const press = (id) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === id);
  };
  const choose = (id) => {
    press(id);
    onChoose(id);
  };
  const buttons = options.map(({ id, title }) =>
    el("button", { type: "button", value: id, onclick: () => choose(id) }, title),
  );
  press(chosen);
  byId("map-tools").append(el("div.switch", { role: "group" }, buttons));
  return { choose };
}

/** A switch between sets of `layers`, which opens on the first. Options are {id, title, shown}. */
export function addViews(view, layers, options) {
  const show = (chosen) => {
    const { shown } = options.find(({ id }) => id === chosen);
    for (const layer of layers) layer.on = shown.includes(layer.id);
    view.redraw();
  };
  addSwitch(options, options[0].id, show).choose(options[0].id);
}

// On a long page the wheel scrolls past the map, until the reader clicks on it.
function leaveScrollingToThePage(map) {
  if (!document.querySelector(".report")) return;
  map.scrollWheelZoom.disable();
  map.on("mousedown", () => map.scrollWheelZoom.enable());
  map.on("mouseout", () => map.scrollWheelZoom.disable());
}

// The same ground stays in view when the box changes size, as it does on paper.
function followSize(view) {
  const { map } = view;
  const box = map.getContainer();
  const fittingZoom = ({ x, y }) => {
    const { left, top, right, bottom } = view.hexes.box;
    return Math.log2(Math.min(x / (right - left), y / (bottom - top)));
  };
  let size = map.getSize();
  let centre = map.getCenter();
  const resize = () => {
    const next = L.point(box.clientWidth, box.clientHeight);
    if (!next.x || !next.y || next.equals(size)) return;
    const zoom = map.getZoom() + fittingZoom(next) - fittingZoom(size);
    const middle = centre;
    size = next;
    map.invalidateSize({ pan: false, debounceMoveend: true });
    map.setView(middle, zoom, { reset: true });
  };
  map.options.trackResize = false;
  L.DomEvent.off(window, "resize", map._onResize, map);
  map.on("moveend", () => (centre = map.getCenter()));
  new ResizeObserver(resize).observe(box);
  matchMedia("print").addEventListener("change", ({ matches }) => {
    view.printing = matches;
    resize();
    view.redraw(SHEETS);
  });
}
