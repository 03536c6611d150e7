import type { Ask } from "../../shared/calls.js";
import { bagOf } from "../../shared/state.js";
import type { Variables } from "../../shared/variables.js";
import { onKey, onPress } from "../input/keys.js";
import { Chat } from "./chat.js";
import { Crafting } from "./crafting.js";
import { element } from "./dom.js";
import { Hotbar } from "./hotbar.js";
import { showRoster } from "./roster.js";
import { showRound } from "./round.js";
import { Trading } from "./trading.js";

/** The panels that a button opens, of which one shows at a time, and their keys. */
const SHEETS = { crafting: "KeyC", trading: "KeyT", help: "KeyH" } as const;

function toggleSheet(chosen?: string): void {
  for (const id of Object.keys(SHEETS)) element(id).hidden = id !== chosen || !element(id).hidden;
}

/** All that lies over the scene. It shows the world's variables, and changes nothing but by asking the referee. */
export class Hud {
  readonly hotbar = new Hotbar();
  readonly chat: Chat;
  readonly #crafting: Crafting;
  readonly #trading: Trading;
  #hasFuel = false;

  constructor(ask: Ask) {
    this.chat = new Chat(ask);
    this.#crafting = new Crafting(ask);
    this.#trading = new Trading(ask);
    onPress(element("feed"), "KeyE", () => void ask("feed", undefined));
    for (const [id, code] of Object.entries(SHEETS)) {
      const toggle = toggleSheet.bind(undefined, id);
      onPress(element(`open-${id}`), code, toggle);
      element(`close-${id}`).onclick = toggle;
    }
    onKey("Escape", toggleSheet);
    // A button that kept the focus after a click would take the space bar from jumping.
    addEventListener("mousedown", (event) => {
      if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
    });
  }

  show(state: Variables, me: string): void {
    element("hud").hidden = false;
    this.#hasFuel = state.number(bagOf(me, "fuel")) > 0;
    showRoster(state, me);
    showRound(state, me);
    for (const part of [this.hotbar, this.#crafting, this.#trading]) part.show(state, me);
  }

  /** `nowMs` is the world's scaled time. */
  animate(nowMs: number, isAtFire: boolean): void {
    this.#crafting.animate(nowMs);
    element("feed").hidden = !isAtFire || !this.#hasFuel;
  }
}
