// The world runs this by itself, with no referee and no player.
import { delay, every, sequence, set, whenAll, type Task } from "frametide";
import { Sky } from "../../shared/state.js";
import { DAY_MS, NIGHT_MS } from "../../shared/tuning.js";

const [dawn, dusk] = [set(Sky.night, false), set(Sky.night, true)];

/** `every` never drifts, so a page can work out the sun's place from the world's clock. */
const daily = (task: Task): Task => sequence(task, every(DAY_MS + NIGHT_MS, Infinity, task));

export const dayAndNight: Task = whenAll(daily(dawn), sequence(delay(DAY_MS), daily(dusk)));
