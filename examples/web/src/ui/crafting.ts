import type { Ask } from "../../shared/calls.js";
import { keysOf, RECIPES, type Product } from "../../shared/items.js";
import { bagOf, jobOf, type Job } from "../../shared/state.js";
import type { Variables } from "../../shared/variables.js";
import { element, iconOf, make, setText } from "./dom.js";

const USES: Readonly<Record<Product, string>> = {
  fuel: "feeds the fire",
  glass: "to build with",
  lantern: "keeps the cold away",
};

/** The recipes, and the bar of the job that is running. */
export class Crafting {
  readonly #buttons = new Map<Product, HTMLButtonElement>();
  #job: Job | undefined;

  constructor(ask: Ask) {
    for (const product of keysOf(RECIPES)) {
      const { needs, count, ms } = RECIPES[product];
      const cost = needs.map((stack) => `${stack.count} ${stack.item}`).join(" + ");
      const title = make("b", "", `${count} ${product}, ${USES[product]}`);
      const button = make("button", "recipe", iconOf(product), title, make("span", "", `${cost} · ${ms / 1000} s`));
      button.id = `craft-${product}`;
      button.onclick = async () => {
        const hasBegun = await ask("craft", { product });
        if (hasBegun) element("crafting").hidden = true;
      };
      this.#buttons.set(product, button);
      element("recipes").append(button);
    }
  }

  show(state: Variables, me: string): void {
    this.#job = state.json<Job>(jobOf(me));
    element("job").hidden = !this.#job;
    setText(element("job-name"), `Crafting ${this.#job?.product ?? ""}`);
    for (const [product, button] of this.#buttons) {
      const isAffordable = RECIPES[product].needs.every(({ item, count }) => state.number(bagOf(me, item)) >= count);
      button.classList.toggle("empty", !isAffordable || this.#job !== undefined);
    }
  }

  /** The bar goes by the client's estimate of the world's clock, so it is smooth and costs no message. */
  animate(nowMs: number): void {
    if (!this.#job) return;
    const { endsAtMs, product } = this.#job;
    element("job-bar", HTMLProgressElement).value = 1 - (endsAtMs - nowMs) / RECIPES[product].ms;
  }
}
