import { BLOCKS, ITEMS, keysOf, type Block, type Item } from "../../shared/items.js";
import { bagOf } from "../../shared/state.js";
import type { Variables } from "../../shared/variables.js";
import { onPress } from "../input/keys.js";
import type { Hand } from "../play/tool.js";
import { element, iconOf, make } from "./dom.js";

/** Shows the bag: blocks as buttons that choose what to build, and the rest above them. */
export class Hotbar {
  readonly #buttons = new Map<Block | undefined, HTMLElement>([[undefined, element("pick")]]);
  readonly #counts = new Map<Item, HTMLElement>();
  #block: Block | undefined;
  #isSlope = false;

  constructor() {
    for (const item of ITEMS) {
      const count = make("b", "");
      const block = keysOf(BLOCKS).find((each) => each === item);
      const parts = [iconOf(item), count, make("span", "", item)];
      const holder = block ? make("button", "slot", ...parts) : make("li", "", ...parts);
      holder.id = `bag-${item}`;
      this.#counts.set(item, count);
      if (block) this.#buttons.set(block, holder);
      element(block ? "blocks" : "bag").append(holder);
    }
    [...this.#buttons].forEach(([block, button], i) => {
      button.dataset.key = String(i + 1);
      onPress(button, `Digit${i + 1}`, this.#choose.bind(this, block));
    });
    onPress(element("slope"), "KeyR", () => {
      this.#isSlope = !this.#isSlope;
      element("slope").ariaPressed = String(this.#isSlope);
    });
    this.#choose(undefined);
  }

  get hand(): Hand | undefined {
    return this.#block && { block: this.#block, isSlope: this.#isSlope };
  }

  show(state: Variables, me: string): void {
    for (const [item, label] of this.#counts) {
      const [before, count] = [label.textContent, state.number(bagOf(me, item))];
      label.textContent = String(count);
      label.parentElement?.classList.toggle("empty", count === 0);
      if (before && count > Number(before)) label.parentElement?.animate({ scale: [1.3, 1] }, 250);
    }
  }

  #choose(block: Block | undefined): void {
    this.#block = block;
    for (const [each, button] of this.#buttons) button.ariaPressed = String(each === block);
  }
}
