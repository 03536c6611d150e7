// The controls that step a manual world, and the progress of a long step.

import { byID, find, h, onSubmit, render } from "./dom.js";
import { count } from "./format.js";

/** @import {StepProgress, Target, World} from "./api.js" */
/** @import {Description} from "./dom.js" */

export class StepControls {
  #buttons = find("step-buttons", HTMLFieldSetElement);
  #frameRate = 60;

  /** @param {(frames: number) => void} step */
  constructor(step) {
    const box = find("step-frames", HTMLInputElement);
    onSubmit("step", () => step(box.valueAsNumber));
    byID("step-frame").onclick = () => step(1);
    byID("step-second").onclick = () => step(this.#frameRate);
  }

  /** @param {World} world */
  show({ manual, frameRate }) {
    this.#frameRate = frameRate;
    this.#buttons.disabled = !manual;
    this.#buttons.title = manual ? "" : "Only a manual world can be stepped";
  }
}

/** @type {Map<string, Description>} by run. A step goes on while another world is shown. */
const bars = new Map();

/**
 * @param {Target & {frames?: number}} step without frames for a replay, which may go through them all
 * @param {StepProgress} progress
 * @param {() => void} stop
 */
export function showProgress(step, { frame = 0, lastFrame = 0 }, stop) {
  const { world, run, frames = lastFrame } = step;
  const bar = h(
    "p",
    { key: run },
    h("span", {}, "Stepping ", h("bdi", {}, world), `: frame ${count(frame)} of ${count(lastFrame)}`),
    h("progress", { "aria-label": "The step's progress", max: frames, value: frames - (lastFrame - frame) }),
    h("button", { onClick: stop }, "Stop"),
  );
  bars.set(run, bar);
  render(byID("stepping"), ...bars.values());
}

/** @param {Target} step */
export function hideProgress({ run }) {
  bars.delete(run);
  render(byID("stepping"), ...bars.values());
}
