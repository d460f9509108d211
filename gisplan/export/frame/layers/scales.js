// Turning numbers into colours.

import { number, palette } from "../content.js";

/**
 * Classes that start at each of `breaks`, in `colours`. `colourOf` gives nothing below the first
 * break or for NaN; `legend(label)` gives the ramp's entry.
 */
export function steps(breaks, colours, pattern) {
  const shades = breaks.map((_, i) => {
    const place = breaks.length > 1 ? i / (breaks.length - 1) : 0.5;
    return colours[Math.round(place * (colours.length - 1))];
  });
  const caption = (from, i) =>
    number(from, pattern) + (i + 1 < breaks.length ? `–${number(breaks[i + 1], pattern)}` : "+");
  return {
    colourOf: (value) => shades[breaks.findLastIndex((from) => value >= from)],
    legend: (label) => ({
      label,
      ramp: breaks.map((from, i) => ({ colour: shades[i], label: caption(from, i) })),
    }),
  };
}

/** Up to five round breaks that spread those values which are at least `least`. */
export function roundBreaks(values, least = 1) {
  const sorted = Float32Array.from(values)
    .filter((value) => value >= least)
    .sort();
  const round = (value) => Number(value.toPrecision(value > 100 && value < 200 ? 2 : 1));
  const inner = [0.3, 0.55, 0.78, 0.93].map((share) => sorted[Math.floor(share * sorted.length)]);
  const above = inner
    .filter(Number.isFinite)
    .map(round)
    .filter((value) => value > least);
  return [least, ...new Set(above)];
}

/** A layer for `view.add` that colours each hex by `valueOf(hex)` on a scale from `steps`. */
export function hexLayer({ valueOf, scale, ...fields }) {
  return {
    sheet: "areas",
    opacity: 0.85,
    draw: (painter) => painter.fillHexes((hex) => scale.colourOf(valueOf(hex))),
    legend: () => [scale.legend(fields.title)],
    ...fields,
  };
}

/** A colour made see-through: `strength` runs from 0 to 1. */
export function faded(colour, strength) {
  return (
    colour +
    Math.round(255 * strength)
      .toString(16)
      .padStart(2, "0")
  );
}

export const fabricColour = (fabric) =>
  Object.hasOwn(palette.fabric, fabric) ? palette.fabric[fabric] : palette.other_fabric;
