// The list of layers, each with its switch and opacity slider.

import { t } from "../content.js";
import { byId, el, setChildren } from "../dom.js";
import { groupBy } from "../rows.js";

const rows = new Map();

export function showPanel(view) {
  const listed = view.layers.filter((layer) => layer.title);
  if (listed.some((layer) => !rows.has(layer))) {
    for (const layer of listed) rows.set(layer, layerRow(view, layer));
    const groups = [...groupBy(listed, (layer) => layer.group ?? t("frame.this_map"))];
    // Groups that are in use come first, and the base map last.
    const rank = ([name, layers]) =>
      name === t("frame.base_map") ? 2 : Number(!layers.some((layer) => layer.on));
    const section = ([name, layers]) => [el("h3", {}, name), layers.map((it) => rows.get(it))];
    setChildren(byId("layer-list"), groups.sort((a, b) => rank(a) - rank(b)).map(section));
  }
  for (const layer of listed) {
    const row = rows.get(layer);
    row.hidden = !(layer.available?.() ?? true);
    row.querySelector("[type=checkbox]").checked = layer.on;
  }
}

function layerRow(view, layer) {
  const change = (fields) => {
    Object.assign(layer, fields);
    layer.onChange?.();
    view.redraw([layer.sheet]);
  };
  const toggle = el("input", {
    type: "checkbox",
    onchange: ({ target }) => change({ on: target.checked }),
  });
  const slider = el("input", {
    type: "range",
    value: Math.round(100 * layer.opacity),
    "aria-label": t("frame.opacity", { layer: layer.title }),
    oninput: ({ target }) => change({ on: true, opacity: target.value / 100 }),
  });
  const option = ({ id, title }) =>
    el("option", { value: id, selected: id === layer.choice }, title);
  const onchange = ({ target }) => change({ on: true, choice: target.value });
  const choices =
    layer.choices &&
    el("select", { "aria-label": layer.title, onchange }, layer.choices.map(option));
  const name = el("label", {}, toggle, layer.title);
  return el("div.layer-row", { "data-layer": layer.id }, name, slider, choices);
}
