// The control of the time scale. It shows what was set, and beside that what owners' held factors make of it.

import { byID, find, h, onSubmit, render } from "./dom.js";
import { plural, roughly } from "./format.js";

/** @import {World} from "./api.js" */

export class ScaleControl {
  #box = find("scale-value", HTMLInputElement);
  #presets = [...byID("scale").querySelectorAll("button")];
  /** Says that the box has a number that is being typed, which a refresh must leave alone. */
  #isTyping = false;
  #findHolders;

  /** @param {{setScale: (scale: number) => void, findHolders: () => void}} actions */
  constructor({ setScale, findHolders }) {
    this.#findHolders = findHolders;
    for (const preset of this.#presets) preset.onclick = () => setScale(Number(preset.value));
    this.#box.oninput = () => (this.#isTyping = true);
    this.#box.onblur = () => (this.#isTyping = false);
    onSubmit("scale", () => {
      this.#isTyping = false;
      setScale(this.#box.valueAsNumber);
    });
  }

  /** @param {World} world */
  show({ setScale, heldScale, scaleHolds, timeScale }) {
    for (const preset of this.#presets) preset.setAttribute("aria-pressed", String(Number(preset.value) === setScale));
    if (!this.#isTyping && this.#box.valueAsNumber !== setScale) this.#box.value = String(setScale);
    const held = byID("scale-held");
    held.hidden = scaleHolds === 0;
    render(
      held,
      `× ${roughly(heldScale)} held by `,
      h("button.link", { type: "button", onClick: this.#findHolders }, plural(scaleHolds, "task")),
      ` = ${roughly(timeScale)}×`,
    );
  }
}
