import type { Ask } from "../../shared/calls.js";
import { ITEMS, type Item, type Stack } from "../../shared/items.js";
import { labelOf } from "../../shared/player-id.js";
import { offersTo, ONLINE, type Terms } from "../../shared/state.js";
import { MAX_TRADE_COUNT } from "../../shared/tuning.js";
import type { Variables } from "../../shared/variables.js";
import { element, make } from "./dom.js";
import { showToast } from "./notices.js";

const inWords = ({ count, item }: Stack): string => `${count} ${item}`;

function readStack(side: keyof Terms): Stack {
  const item = element(`${side}-item`, HTMLSelectElement).value as Item;
  return { item, count: element(`${side}-count`, HTMLInputElement).valueAsNumber };
}

/** The form that makes an offer, and the offers that others have made. */
export class Trading {
  readonly #ask: Ask;
  readonly #partner = element("partner", HTMLSelectElement);
  /** What is on show. Making it again while it is the same would lose a press that has begun. */
  #shown = "";

  constructor(ask: Ask) {
    this.#ask = ask;
    for (const [side, first] of Object.entries({ give: "coal", take: "wood" })) {
      element(`${side}-item`).append(...ITEMS.map((item) => new Option(item, item, false, item === first)));
      element(`${side}-count`, HTMLInputElement).max = String(MAX_TRADE_COUNT);
    }
    element("offer-form").onsubmit = async (event) => {
      event.preventDefault();
      const isMade = await ask("offer", { to: this.#partner.value, give: readStack("give"), take: readStack("take") });
      if (!isMade) return;
      element("trading").hidden = true;
      showToast("Your offer is on its way.");
    };
  }

  show(state: Variables, me: string): void {
    const players = state.namesUnder(ONLINE);
    const others = players.filter((player) => player !== me);
    const offers = others.map((from) => ({ from, terms: state.json<Terms>(offersTo(me) + from) }));
    if (JSON.stringify(offers) === this.#shown) return;
    this.#shown = JSON.stringify(offers);

    const chosen = this.#partner.value;
    this.#partner.replaceChildren(...others.map((id) => new Option(labelOf(id, players), id, false, id === chosen)));
    element("offer-form").hidden = others.length === 0;
    element("alone").hidden = others.length > 0;
    const cards = offers.flatMap(({ from, terms }) => (terms ? this.#card(from, labelOf(from, players), terms) : []));
    element("offers").replaceChildren(...cards);
  }

  #card(from: string, label: string, terms: Terms): HTMLElement {
    const { give, take } = terms;
    const deal = take.count === 0 ? `gives you ${inWords(give)}` : `offers ${inWords(give)} for your ${inWords(take)}`;
    const buttons = [true, false].map((accept) => {
      const button = make("button", accept ? "primary" : "", accept ? "Accept" : "Decline");
      button.onclick = () => this.#ask("answer", { ...terms, from, accept });
      return button;
    });
    return make("li", "panel", make("span", "", make("bdi", "", label), ` ${deal}`), ...buttons);
  }
}
