import { setTimeout as sleep } from "node:timers/promises";
import { Admin, connect, isSessionError } from "frametide";
import { CONFIG } from "../referee/config.js";
import { runReferee } from "../referee/referee.js";
import { setUp } from "../referee/setup.js";
import { WORLD } from "../shared/world.js";
import { addScenery } from "./scenery.js";

const RETRY_MS = 1000;

/** Makes the world, or gives the saved one the rules of this version. */
export async function openWorld(address: string, token: string): Promise<void> {
  using admin = new Admin(address, { token });
  await admin.createWorld(WORLD, CONFIG).catch((error: unknown) => {
    if (!isSessionError(error, "WORLD_EXISTS")) throw error;
    return admin.updateWorld(WORLD, CONFIG);
  });
  await using session = await connect(address, { world: WORLD, token, clientName: "setup" });
  await setUp(session, addScenery);
}

/** Runs a referee, and another whenever one ends. It resolves once the first takes calls. */
export function keepReferee(address: string, token: string): Promise<void> {
  const run = async (onReady: () => void): Promise<never> => {
    for (;;) {
      try {
        await using session = await connect(address, { world: WORLD, token, clientName: "referee" });
        await runReferee(session, onReady);
      } catch (error) {
        // A server that has gone ends the host before this wait does, and that is the news to give.
        await sleep(RETRY_MS);
        console.error(`The referee starts again, after this: ${String(error)}`);
      }
    }
  };
  return new Promise((resolve) => void run(resolve));
}
