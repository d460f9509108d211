// A second map that follows the first: the same ground, as the centre believes it to be.

import { orders, routes } from "../../../../export/flood/layers/people.js";
import { tasks } from "../../../../export/flood/layers/services.js";
import { closedLinks, knownWater } from "../../../../export/flood/layers/water.js";
import { drawLand } from "../../../../export/frame/layers/basemap.js";
import { Painter } from "../../../../export/frame/map/painter.js";

/** `scene` must not show the truth. Its marks join the first map's key. Returns the function that draws it. */
export function addMirror(canvas, view, scene, ...above) {
  const layers = [knownWater(scene), view.layer("base"), orders(scene), routes(scene), closedLinks(scene), tasks(scene), ...above];
  view.add({ legend: () => layers.flatMap((layer) => layer?.legend?.() ?? []) });
  const draw = () => {
    const { clientWidth: width, clientHeight: height } = canvas;
    const { x, y } = view.project(view.map.getCenter());
    const [scale, ratio] = [view.scale, Math.min(2, window.devicePixelRatio)];
    const [across, down] = [width / scale / 2, height / scale / 2];
    const box = { left: x - across, right: x + across, top: y - down, bottom: y + down };
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    const painter = new Painter(canvas.getContext("2d"), view.hexes, box, scale, ratio);
    drawLand(painter, view);
    if (scene.turn) layers.forEach((layer) => layer?.draw(painter));
  };
  view.map.on("moveend", draw);
  return draw;
}
