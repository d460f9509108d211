// Draws an order that has not been carried out yet, from its description in describe.py.

import { data, palette, t } from "../../../export/frame/content.js";
import { faded } from "../../../export/frame/layers/scales.js";

export function drawPlan(painter, plan, colour) {
  const { hexes, walks = [], route = [], links = [], shelters = [] } = plan;
  const inside = new Set(hexes);
  painter.fillHexes((hex) => inside.has(hex) && faded(colour, 0.28));
  painter.outlineAreas((hex) => inside.has(hex), { colour, width: 2.2, casing: "#fff" });
  painter.routes(walks, { colour: palette.route, width: 1.8, casing: "#fff" });
  painter.routes([route], { colour: palette.ink, width: 2.4, casing: "#fff" });
  painter.routes(links, { colour: palette.unit.on_station, width: 5, casing: palette.ink });
  const { x, y } = data.board.shelters;
  const rings = shelters.map((shelter) => ({ x: x[shelter], y: y[shelter] }));
  painter.rings(rings, 13, { colour: palette.safe, width: 2.5, casing: "#fff" });
}

/** A layer of this turn's orders, and of the mayor's sector while it awaits an answer. */
export function pendingLayer(gameOf) {
  const colour = palette.order.transmission;
  return {
    id: "pending",
    draw(painter) {
      const { orders, demand } = gameOf().desk;
      for (const order of orders) drawPlan(painter, order, colour);
      if (demand) drawPlan(painter, demand, palette.danger);
    },
    legend() {
      const { orders, demand } = gameOf().desk;
      return [
        orders.length > 0 && { mark: "fill", colour: faded(colour, 0.4), label: t("play.key.pending") },
        demand && { mark: "fill", colour: faded(palette.danger, 0.4), label: t("play.key.demand") },
      ];
    },
  };
}

/** A scene's turn, with the forecast that is painted so far. */
export function withForecast(turn, painted) {
  const forecast = new Uint8Array(turn.forecast.length);
  for (const hex of painted) forecast[hex] = 1;
  return { ...turn, forecast };
}
