// The layers of the thematic maps that export/themes.py declares.

import { streetWidth } from "./basemap.js";
import { hexLayer, steps } from "./scales.js";

/** Layers for `view.add`, of the themes of one table: "hexes" or "streets". */
export function themeLayers(view, themes, table) {
  const layerOf = ({ id, title, values, breaks, colours, pattern }) => {
    // Values arrive in single precision, so one that equals a break must be compared in it too.
    const scale = steps(breaks.map(Math.fround), colours, pattern);
    if (table === "hexes") return hexLayer({ id, title, scale, valueOf: (hex) => values[hex] });
    const classOf = (street) => colours.indexOf(scale.colourOf(values[street]));
    const strokes = (painter) =>
      colours.map((colour, i) => ({ colour, width: streetWidth(painter, 1) + 0.3 + 0.45 * i }));
    return {
      id,
      title,
      draw: (painter) => painter.lines(view.streets.shapes, classOf, strokes(painter)),
      legend: () => [scale.legend(title)],
    };
  };
  return themes.filter((theme) => theme.table === table).map(layerOf);
}
