// What Python put in this page: its data, its colours and its wording.

import { unpack } from "./packing.js";

export const readPacked = (id) => unpack(JSON.parse(document.getElementById(id).textContent));

const content = await readPacked("page-content");
export const { data, palette, locale } = content;

const FIELD = /\{(\w+)(?::([^}]+))?\}/g;
const plurals = new Intl.PluralRules(locale);
const formats = new Map();

/** A number as the page's language writes it. `pattern` is as in the catalogue: 0.00, 0%. */
export function number(value, pattern = "#,##0.#") {
  if (!formats.has(pattern)) {
    const decimals = pattern.match(/\.([0#]+)/)?.[1] ?? "";
    const options = {
      style: pattern.includes("%") ? "percent" : "decimal",
      numberingSystem: "latn",
      useGrouping: pattern.includes(","),
      signDisplay: pattern.startsWith("+") ? "exceptZero" : "auto",
      minimumFractionDigits: decimals.replaceAll("#", "").length,
      maximumFractionDigits: decimals.length,
    };
    formats.set(pattern, new Intl.NumberFormat(locale, options));
  }
  return formats.get(pattern).format(value);
}

const hasWording = (key) => Object.hasOwn(content.wording, key);

/** Words a catalogue key with its values, or a message ({key, values}). */
export function t(what, values = {}) {
  if (typeof what !== "string") return t(what.key, what.values);
  if (!hasWording(what)) throw new Error(`This page has no wording for ${what}`);
  let entry = content.wording[what];
  if (typeof entry !== "string") entry = entry[values.count] ?? entry[plurals.select(values.count)] ?? entry.other;
  return entry.replace(FIELD, (_, name, pattern) => {
    const value = values[name];
    if (typeof value === "number") return number(value, pattern);
    return typeof value === "string" ? value : t(value);
  });
}
