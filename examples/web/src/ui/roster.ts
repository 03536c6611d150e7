import { labelOf } from "../../shared/player-id.js";
import { ONLINE } from "../../shared/state.js";
import type { Variables } from "../../shared/variables.js";
import { colorOf, element, make } from "./dom.js";

export function showRoster(state: Variables, me: string): void {
  const players = state.namesUnder(ONLINE);
  const rows = players.map((player) => {
    const note = player === me ? " (you)" : state.get(ONLINE + player) === "away" ? " (reconnecting)" : "";
    const row = make("li", "", make("bdi", "", labelOf(player, players)), note);
    row.style.setProperty("--color", colorOf(player));
    return row;
  });
  element("players").replaceChildren(...rows);
}
