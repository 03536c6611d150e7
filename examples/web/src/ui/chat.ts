import type { Ask, ChatLine } from "../../shared/calls.js";
import { labelOf } from "../../shared/player-id.js";
import { ONLINE } from "../../shared/state.js";
import { MAX_CHAT_LENGTH } from "../../shared/tuning.js";
import type { Variables } from "../../shared/variables.js";
import { onKey, onPress } from "../input/keys.js";
import { colorOf, element, make } from "./dom.js";

const KEPT_LINES = 6;

export class Chat {
  readonly #lines = element("lines");

  constructor(ask: Ask) {
    const [form, input] = [element("chat-form"), element("chat-text", HTMLInputElement)];
    const setOpen = (isOpen: boolean): void => {
      form.hidden = !isOpen;
      if (isOpen) input.focus();
      else input.blur();
    };
    input.maxLength = MAX_CHAT_LENGTH;
    onPress(element("open-chat"), "Enter", () => {
      setOpen(form.hidden);
    });
    onKey("Escape", setOpen.bind(undefined, false));
    form.onsubmit = async (event) => {
      event.preventDefault();
      const text = input.value;
      setOpen(false);
      // A line that is refused stays, to be sent again.
      const isSaid = text.trim() === "" || (await ask("say", { text }));
      if (isSaid && input.value === text) input.value = "";
    };
  }

  add({ from, text }: ChatLine, state: Variables): void {
    const name = make("bdi", "", labelOf(from, state.namesUnder(ONLINE)));
    name.style.color = colorOf(from);
    this.#lines.append(make("li", "", name, " ", make("bdi", "", text)));
    if (this.#lines.childElementCount > KEPT_LINES) this.#lines.firstElementChild?.remove();
  }
}
