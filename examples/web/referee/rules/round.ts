// A round begins when the fire is lit. It is won if the fire lasts until the ship is in. The world runs this by itself.
import { add, delay, edit, every, ifElse, repeat, sequence, set, transaction, variable, waitUntil } from "frametide";
import { whenAny, type Fill, type Task } from "frametide";
import { Round, Sky, type Phase } from "../../shared/state.js";
import { ENDING_MS, ROUND_SECONDS } from "../../shared/tuning.js";

const enter = (phase: Phase): Task => set(Round.phase, phase);
const shipIsIn = variable(Round.secondsLeft).atMost(0);
const burn = sequence(
  add(Round.secondsLeft, -1),
  ifElse(variable(Sky.night), add(Round.fire, -2), add(Round.fire, -1)),
);

/** `deposits` grow back before each round. */
export function rounds(deposits: readonly Fill[]): Task {
  const reset = [set(Round.secondsLeft, ROUND_SECONDS), set(Round.dug, 0), set(Round.built, 0)];
  return repeat(
    Infinity,
    sequence(
      transaction(edit(deposits), add(Round.number, 1), ...reset, enter("waiting")),
      waitUntil(variable(Round.fire).atLeast(1)),
      enter("burning"),
      whenAny(every(1000, Infinity, burn), waitUntil(shipIsIn), waitUntil(variable(Round.fire).atMost(0))),
      ifElse(shipIsIn, enter("won"), enter("lost")),
      delay(ENDING_MS),
      set(Round.fire, 0),
    ),
  );
}
