import { RECIPES } from "../../shared/items.js";
import { bagOf, chillOf, jobOf, Round, Sky } from "../../shared/state.js";
import { MAX_CHILL, MAX_FIRE } from "../../shared/tuning.js";
import type { Variables } from "../../shared/variables.js";
import { element, setText } from "./dom.js";

const SOURCES: Readonly<Record<string, string>> = { coal: "from the black rocks", wood: "from logs or trees" };

/** Returns the next thing for a player to do. */
function adviceFor(state: Variables, me: string): string {
  const isCold = state.number(chillOf(me)) > 0 && state.get(Sky.night) === true;
  if (isCold) return "You are getting cold. Stay near the camp, or craft a lantern.";
  if (state.number(bagOf(me, "fuel")) > 0) return "Take your fuel to the fire in the camp.";
  for (const { item, count } of RECIPES.fuel.needs) {
    const lacking = count - state.number(bagOf(me, item));
    if (lacking > 0) return `For fuel, dig ${lacking} ${item} ${SOURCES[item] ?? ""}.`;
  }
  return state.get(jobOf(me)) ? "Dig some more while you wait." : "You have what fuel needs. Open Craft.";
}

function showEnding(state: Variables): void {
  const phase = state.get(Round.phase);
  element("ending").hidden = phase !== "won" && phase !== "lost";
  setText(element("ending-title"), phase === "won" ? "The ship is in!" : "The fire went out");
  const score = `${state.number(Round.dug)} dug and ${state.number(Round.built)} built`;
  setText(element("score"), `${score}. The next round begins in a moment.`);
}

export function showRound(state: Variables, me: string): void {
  const left = state.number(Round.secondsLeft);
  const goal = state.get(Round.phase) === "waiting" ? "Light the fire to call the ship" : "Keep the fire burning";
  setText(element("goal"), `Round ${state.number(Round.number)} · ${goal}`);
  setText(element("clock"), `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`);
  setText(element("advice"), adviceFor(state, me));
  element("fire", HTMLProgressElement).value = state.number(Round.fire) / MAX_FIRE;
  const chill = state.number(chillOf(me)) / MAX_CHILL;
  element("chill", HTMLProgressElement).value = chill;
  element("chill-row").hidden = chill === 0;
  element("frost").style.opacity = String(chill);
  showEnding(state);
}
