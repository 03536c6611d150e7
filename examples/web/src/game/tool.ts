import {
  add,
  AIR,
  delay,
  edit,
  isTaskError,
  sequence,
  transaction,
  type Cube,
  type Session,
  type Vec3,
} from "frametide";
import { BUILT, DUG } from "./round.js";

export const COOLDOWN_MS = 400;

/**
 * Sets a cube, and resolves when the tool has cooled down; or at once with false, if it was still hot. The cooldown is
 * the rest of the task: the kernel runs one task for each key, so it refuses another until this has ended.
 */
export async function useTool(session: Session, at: Vec3, cube: Cube): Promise<boolean> {
  // A transaction, so that a tab that closes meanwhile cannot change the cube and not the score.
  const change = transaction(edit({ at, cube }), add(cube === AIR ? DUG : BUILT, 1));
  const use = sequence(change, delay(COOLDOWN_MS));
  try {
    await session.run(use.named(cube === AIR ? "dig" : "build").keyed("tool"));
    return true;
  } catch (error) {
    if (isTaskError(error, "DUPLICATE")) return false;
    throw error;
  }
}
