// Find a quarter, street, site, water or hex by name, and go there.

import { t } from "../content.js";
import { byId, el, setChildren } from "../dom.js";
import { decode, groupBy, rowsOf } from "../rows.js";

const LISTED = 12;
// With this few streets found, each is also listed quarter by quarter.
const FEW_STREETS = 2;

/** Without case, accents or punctuation, and with a space before each word. */
const plain = (text) =>
  ` ${text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()}`;

export function addSearch(view) {
  const [input, list] = [byId("search"), byId("search-results")];
  let places, found, current;

  const go = (place) => {
    input.value = place.title;
    input.blur();
    view.goTo(place);
  };
  const option = (place, i) =>
    el(
      "li",
      { id: `found-${i}`, role: "option", "aria-selected": String(i === current), onclick: () => go(place) },
      el("b", {}, place.title),
      el("span", {}, place.note),
    );
  const show = () => {
    setChildren(list, found.length ? found.map(option) : el("li.note", {}, t("frame.search.none")));
    list.hidden = document.activeElement !== input || !input.value.trim();
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", `found-${current}`);
    byId(`found-${current}`)?.scrollIntoView({ block: "nearest" });
  };
  const search = () => {
    places ??= placesOf(view).map((place) => ({ ...place, key: plain(place.name ?? place.title) }));
    [found, current] = [withParts(view, matching(places, input.value)), 0];
    show();
  };

  input.addEventListener("input", search);
  input.addEventListener("blur", show);
  input.addEventListener("focus", () => {
    input.select();
    search();
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (event.key === "Escape") input.blur();
    else if (event.key === "Enter" && found.length) go(found[current]);
    else if (step && found.length) current = (current + step) % found.length;
    else return;
    event.preventDefault();
    show();
  });
  // A press on the list must not take the focus, which would close it before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

/** The street of that name, within the quarter of a hex. It is a place for `view.goTo`. */
export function streetNear(view, name, hex) {
  const { streets, hexes } = view;
  const all = rowsOf(streets.rank).filter((row) => decode(streets.name, row) === name);
  const quarter = hexes.quarterOf(hex);
  const within = all.filter((row) => quarterOfStreet(view, row) === quarter);
  return { title: name, note: quarter, streets: within.length ? within : all, near: hex };
}

const quarterOfStreet = ({ streets, hexes }, row) => hexes.quarterOf(streets.hex?.[row]);

function placesOf({ hexes, streets, sites, backdrop, defences }) {
  const kind = (name) => t(`frame.search.${name}`);
  const named = (table, nameOf) => [...groupBy(rowsOf(table ?? []), nameOf)];
  const point = ({ x, y }, row) => [{ x: x[row], y: y[row] }];
  return [
    named(hexes.label, (hex) => hexes.quarterOf(hex)).map(([title, rows]) => ({ title, note: kind("quarter"), hexes: rows })),
    sites?.name.map((title, row) => ({ title, note: t(`land.site.${sites.kind[row]}`), points: point(sites, row) })),
    named(streets?.name?.code, (row) => decode(streets.name, row)).map(([title, rows]) => ({ title, note: kind("street"), streets: rows })),
    named(backdrop?.name, (row) => backdrop.name[row]).map(([title, [row]]) => ({ title, points: point(backdrop.anchor, row) })),
    [defences?.lines, defences?.points].flatMap((table) =>
      named(table?.name, (row) => table.name[row]).map(([title, [row]]) => ({ title, note: t(`frame.defence.${table.kind[row]}`), points: point(table, row) })),
    ),
    named(hexes.label, (hex) => hexes.label[hex]).map(([name, rows]) => ({
      name,
      title: t("land.hex", { label: name }),
      note: hexes.quarterOf(rows[0]),
      hexes: rows,
    })),
  ].flatMap((places) => places ?? []);
}

/** Every word typed must be in the name. Whole words rank above beginnings, and short names above long. */
function matching(places, typed) {
  const query = plain(typed);
  const words = query.split(" ").filter(Boolean);
  const holds = (key, form) => words.every((word) => `${key} `.includes(form(word)));
  const rank = ({ key }) =>
    [key === query, holds(key, (word) => ` ${word} `), holds(key, (word) => ` ${word}`), true].indexOf(true);
  const exact = ({ title, name }) => name && plain(title) === query;
  return places
    .filter((place) => words.length > 0 && (holds(place.key, String) || exact(place)))
    .map((place) => ({ ...place, rank: rank(place) }))
    .sort((a, b) => a.rank - b.rank || a.key.length - b.key.length)
    .slice(0, LISTED);
}

// Streets of one name may lie far apart.
function withParts(view, found) {
  const few = found.filter((place) => place.streets).length <= FEW_STREETS;
  return found.flatMap((place) => {
    if (!place.streets) return place;
    const parts = [...groupBy(place.streets, (row) => quarterOfStreet(view, row))];
    if (parts.length < 2) return { ...place, note: parts[0]?.[0] ?? place.note };
    const whole = { ...place, note: t("frame.search.in_quarters", { count: parts.length }) };
    return [whole, ...(few || !place.rank ? parts.map(([note, streets]) => ({ ...place, note, streets })) : [])];
  });
}
