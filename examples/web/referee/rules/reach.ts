// What digging and building have in common: reach, line of sight and one cooldown.
import { raycast, whenAll, type Vec3 } from "frametide";
import { distance, eyeOf, isInReach, middleOf } from "../../shared/geometry.js";
import { TOOL_COOLDOWN_MS } from "../../shared/tuning.js";
import { isProtected } from "../../shared/world.js";
import { cooldown, refuse, type Step, type Table } from "../table.js";

/** Returns points just inside the three faces of a cube that are nearest to an eye, and inside their corner. */
function targetsOf(cube: Vec3, eye: Vec3): Vec3[] {
  const middle = middleOf(cube);
  const near = (axis: keyof Vec3): number => middle[axis] + 0.49 * Math.sign(eye[axis] - middle[axis]);
  const [x, y, z] = [near("x"), near("y"), near("z")];
  return [
    { ...middle, x },
    { ...middle, y },
    { ...middle, z },
    { x, y, z },
  ];
}

/** Refuses unless the player may work on a cube. It goes by where the referee has them, not by what they claim. */
export async function checkReach(table: Table, player: string, cube: Vec3): Promise<void> {
  const pose = await table.pose(player);
  if (!isInReach(pose, cube)) refuse("That is too far away.");
  if (isProtected(cube)) refuse("The camp and the lighthouse must stay as they are.");
  const eye = eyeOf(pose);
  const { results } = await table.session.run(whenAll(...targetsOf(cube, eye).map((target) => raycast(eye, target))));
  if (results.every(({ hit }) => hit && distance(hit.position, cube) > 0)) refuse("You cannot see that from here.");
}

export function toolCooldown(player: string): Step {
  return cooldown(`tool/${player}`, TOOL_COOLDOWN_MS);
}
