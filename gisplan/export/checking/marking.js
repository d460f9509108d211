// Corrections that a reader marks on the map, and downloads as the file that --corrections reads.

import { streetWidth } from "../frame/layers/basemap.js";
import { data, palette, t } from "../frame/content.js";
import { byId, el, setChildren } from "../frame/dom.js";
import { decode } from "../frame/rows.js";

const STREET_CHANGES = {
  underpass: { structure: "underpass" },
  bridge: { structure: "bridge" },
  road: { structure: "road" },
  closed: { closed: "yes" },
  no_vehicles: { drive: "no" },
  open: { walk: "yes", drive: "yes" },
};
const MOST_RESIDENTS = 10_000_000;
const STORED_AS = `gisplan marks ${data.fingerprint}`;

/** Lets `view` be marked. The result has the controls for a street's card and for a hex's. */
export function addMarking(view) {
  const { osm_id: osmId, stretch } = data.streets;
  const { streets, hexes } = view;
  // Each mark is {row of the file, text for the list, hex if it is of one}.
  const marks = new Map(recall());
  const streetKey = (street) => `${osmId[street]} ${stretch[street]}`;
  let unsaved = false;

  function change(key, mark) {
    if (mark) marks.set(key, mark);
    else marks.delete(key);
    unsaved = !remember([...marks]) && marks.size > 0;
    showList();
    // Not at once: the control that is being left is still in the card that this redraws.
    setTimeout(() => view.redraw());
  }

  function showList() {
    const remove = (key) =>
      el("button.link", { type: "button", onclick: () => change(key) }, t("checking.mark.remove"));
    setChildren(byId("marks"), [...marks].map(([key, { text }]) => el("li", {}, text, " ", remove(key))));
    byId("download").disabled = !marks.size;
  }

  function choice(key, label, options, markOf) {
    const option = ([value, title]) =>
      el("option", { value, selected: value === marks.get(key)?.value }, title);
    const onchange = ({ target: { value } }) => change(key, value && { value, ...markOf(value) });
    const all = [["", t("checking.mark.right")], ...Object.entries(options)];
    return el("label.correct", {}, label, el("select", { onchange }, all.map(option)));
  }

  function streetControls(street) {
    const names = Object.keys(STREET_CHANGES).map((id) => [id, t(`checking.mark.street.${id}`)]);
    const name = decode(streets.name, street) || t("land.unnamed_street");
    const { lng, lat } = view.toLatLng(...middleOf(streets.shapes, street)).wrap();
    const place = { osm_id: osmId[street], lon: lng.toFixed(7), lat: lat.toFixed(7), note: name };
    const markOf = (id) => ({
      row: { ...place, ...STREET_CHANGES[id] },
      text: t("checking.mark.line", { name, change: t(`checking.mark.street.${id}`) }),
    });
    return [choice(streetKey(street), t("checking.mark.this_street"), Object.fromEntries(names), markOf)];
  }

  function hexControls(hex) {
    const name = t("land.hex", { label: hexes.label[hex] });
    const mark = (changes, said) => ({
      hex,
      row: { hex: data.hexes.h3[hex], ...changes, note: name },
      text: t("checking.mark.line", { name, change: said }),
    });
    const ofFabric = (fabric) => mark({ fabric }, data.fabrics[fabric]);
    const key = `${hex} population`;
    const onchange = ({ target }) => {
      if (!target.reportValidity()) return;
      const count = target.valueAsNumber;
      const said = count >= 0 && t("checking.mark.residents", { count });
      change(key, said && mark({ population: count }, said));
    };
    const value = marks.get(key)?.row.population;
    // Its value is taken when it is left, which may be by a click on the button.
    const oninput = () => (byId("download").disabled = false);
    const residents = el("input", { type: "number", min: 0, max: MOST_RESIDENTS, value, oninput, onchange });
    return [
      choice(`${hex} fabric`, t("checking.mark.its_fabric"), data.fabrics, ofFabric),
      el("label.correct", {}, t("checking.mark.its_residents"), residents),
    ];
  }

  const stroke = { colour: palette.forecast, width: 3 };
  view.add({
    id: "marks",
    available: () => marks.size > 0,
    draw(painter) {
      const marked = new Set([...marks.values()].map(({ hex }) => hex));
      const wide = { ...stroke, width: streetWidth(painter, 2) + 3, casing: "#fff" };
      painter.outlineAreas((hex) => marked.has(hex) && hex + 1, stroke);
      painter.lines(streets.shapes, (street) => (marks.has(streetKey(street)) ? 0 : -1), [wide]);
    },
    legend: () => [{ mark: "line", ...stroke, label: t("checking.mark.heading") }],
  });

  byId("download").addEventListener("click", () => {
    // A new file replaces the earlier one, so it starts with the district's own corrections.
    const rows = [...data.corrections, ...[...marks.values()].map(({ row }) => row)];
    const href = URL.createObjectURL(new Blob(["\ufeff", asCsv(rows)], { type: "text/csv" }));
    el("a", { href, download: "corrections.csv" }).click();
    unsaved = false;
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  showList();
  return { streetControls, hexControls };
}

// Marks outlast a reload, until the district is built with other content. A browser may forbid that.
function remember(marks) {
  try {
    localStorage.setItem(STORED_AS, JSON.stringify(marks));
    return true;
  } catch {
    return false;
  }
}

function recall() {
  try {
    return JSON.parse(localStorage.getItem(STORED_AS));
  } catch {
    return null;
  }
}

// A point of the line that is far from its ends, where other streets meet it.
function middleOf(shapes, row) {
  const [start, end] = shapes.span(row);
  const after = Math.max(start + 1, (start + end) >> 1);
  return [shapes.x, shapes.y].map((values) => (values[after - 1] + values[after]) / 2);
}

function asCsv(rows) {
  // A file gives its places either as lon and lat or as WKT.
  const asWkt = ({ lon, lat, ...row }) => (lon ? { ...row, wkt: `POINT (${lon} ${lat})` } : row);
  const placed = rows.some(({ wkt }) => wkt) ? rows.map(asWkt) : rows;
  const columns = [...new Set(placed.flatMap(Object.keys))];
  const line = (cells) => cells.map(cell).join(",") + "\r\n";
  return [columns, ...placed.map((row) => columns.map((name) => row[name]))].map(line).join("");
}

// An apostrophe keeps a spreadsheet from taking a name for a formula.
function cell(value = "") {
  if (!Number.isNaN(Number(value))) return value;
  const text = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])/g, "$1'");
  return `"${text.replaceAll('"', '""')}"`;
}
