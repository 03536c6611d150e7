import type { WorldConfig } from "frametide";
import { CHAT } from "../shared/calls.js";
import { ONLINE, OWN, ownOf, POSES, ROUND, SKY } from "../shared/state.js";
import { MAX_PLAYERS } from "../shared/tuning.js";
import { MATERIALS } from "../shared/world.js";
import { RULES } from "./referee.js";

/** The server denies a player all that is not listed here: it writes no variable, edits no cube and emits no signal. */
export const CONFIG = {
  seed: 2,
  materials: MATERIALS,
  persistent: true,
  saved: { variables: [POSES, OWN, ROUND, SKY] },
  players: {
    maxPlayers: MAX_PLAYERS,
    presencePrefix: ONLINE,
    read: [ONLINE, POSES, ROUND, SKY, ownOf("{player}")],
    listen: [CHAT],
    call: Object.keys(RULES),
  },
} as const satisfies WorldConfig;
