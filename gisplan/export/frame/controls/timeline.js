// The turn slider and its play button.

import { t } from "../content.js";
import { byId, el, setChildren } from "../dom.js";

const STEP_MS = 650;

/**
 * Shows a slider over steps 0 to `labels.length - 1`, and calls `onStep(step)` at once and on
 * every move. `heights` (any scale) draws a small bar over each step, named by `heightsLabel`.
 * Returns {go(step)}.
 */
export function addTimeline({ labels, start = 0, heights = [], heightsLabel, onStep }) {
  const last = labels.length - 1;
  let timer = null;
  const slider = el("input", { type: "range", id: "turn-slider", max: last, value: start });
  slider.setAttribute("aria-label", t("frame.turn_slider"));
  const button = el("button.play", { type: "button", id: "play" });
  const readout = el("output", { for: "turn-slider" });
  const tallest = Math.max(...heights, 1e-9);
  const bars = Array.from(heights, (it) => el("i", { style: `height: ${(100 * it) / tallest}%` }));

  const go = (step) => {
    slider.value = step;
    readout.textContent = labels[step];
    slider.setAttribute("aria-valuetext", labels[step]);
    bars.forEach((bar, i) => bar.classList.toggle("past", i <= step));
    onStep(step);
  };
  const play = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(advance, STEP_MS) : null;
    button.textContent = t(playing ? "frame.pause" : "frame.play");
    button.classList.toggle("playing", playing);
  };
  const advance = () => {
    go(Math.min(last, slider.valueAsNumber + 1));
    if (slider.valueAsNumber === last) play(false);
  };
  let moved = false;
  button.addEventListener("click", () => {
    if (!timer && (!moved || slider.valueAsNumber === last)) go(0);
    moved = true;
    play(!timer);
  });
  slider.addEventListener("input", () => {
    moved = true;
    play(false);
    go(slider.valueAsNumber);
  });

  const caption = heightsLabel && heights.some(Boolean) ? el("span", {}, heightsLabel) : null;
  const track = el("div.track", {}, caption, el("div.track-bars", {}, bars), slider);
  setChildren(byId("timeline"), button, track, readout);
  byId("timeline").hidden = false;
  play(false);
  go(start);
  return { go };
}
