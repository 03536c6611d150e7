// The controls that move a replay forwards and back through its recording.

import { byID, find, onSubmit } from "./dom.js";
import { count } from "./format.js";

/** @import {World} from "./api.js" */

export class ReplayControls {
  #box = find("replay-frame", HTMLInputElement);
  #slider = find("replay-slider", HTMLInputElement);
  #frameRate = 60;
  /** Says that the box or the slider has a frame that has not been asked for yet, which a refresh must leave alone. */
  #isChoosing = false;

  /** @param {(frame: number, relative: boolean) => Promise<void>} seek */
  constructor(seek) {
    const goToChoice = async () => {
      const frame = this.#box.valueAsNumber;
      await seek(frame, false);
      if (this.#box.valueAsNumber === frame) this.#isChoosing = false;
    };
    for (const button of byID("replay").querySelectorAll("button")) {
      button.onclick = () => seek(Number(button.value) * (button.name === "seconds" ? this.#frameRate : 1), true);
    }
    this.#box.oninput = () => (this.#isChoosing = true);
    this.#box.onblur = () => (this.#isChoosing = false);
    this.#slider.oninput = () => {
      this.#isChoosing = true;
      this.#box.value = this.#slider.value;
    };
    this.#slider.onchange = goToChoice;
    onSubmit("replay", goToChoice);
  }

  /** @param {World} world */
  show({ recorded, frame, frameRate }) {
    byID("world").classList.toggle("replay", recorded !== null);
    if (recorded === null) return;
    this.#frameRate = frameRate;
    byID("replay-last").textContent = `of ${count(recorded.last)}`;
    for (const input of [this.#box, this.#slider]) {
      input.min = String(recorded.first);
      input.max = String(recorded.last);
      if (!this.#isChoosing) input.value = String(frame);
    }
  }
}
