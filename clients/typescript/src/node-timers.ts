import * as timers from "node:timers";
import { unfaked } from "./timers.js";

/** Jest's jsdom environment has no global of this name. */
export const setImmediate: (callback: () => void) => unknown =
  "setImmediate" in globalThis ? unfaked("setImmediate") : timers.setImmediate;
