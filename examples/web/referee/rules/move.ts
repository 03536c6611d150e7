// A page moves its player at once, and reports the path. The referee keeps it if a body could have gone that way.
import { ifElse, raycast, set, variable, whenAll, type Task, type Vec3 } from "frametide";
import { ankleOf, eyeOf, raysOfMove, travelMs } from "../../shared/geometry.js";
import { poseOf, type Pose } from "../../shared/state.js";
import { MAX_PATH_POINTS, MOVE_SLACK_MS } from "../../shared/tuning.js";
import { malformed, parseNumber, parsePoint } from "../parse.js";
import { refuse, type Rule, type Table } from "../table.js";
import { campPose } from "./join.js";

/** A ray that hits if there is no room to stand. */
function headroom(feet: Vec3): Task {
  return raycast(eyeOf(feet), ankleOf(feet));
}

/** Another referee, or the cold, may have moved the player meanwhile. A plain `set` does not wait for the disk. */
async function replacePose(table: Table, player: string, last: Pose, next: Pose): Promise<void> {
  const { index } = await table.session.run(ifElse(variable(poseOf(player)).equals(last), set(poseOf(player), next)));
  if (index !== 0) refuse("You have been moved.");
}

export const move: Rule = async (table, player, request) => {
  const isPath = Array.isArray(request.path) && request.path.length <= MAX_PATH_POINTS;
  const path = isPath ? (request.path as unknown[]).map(parsePoint) : malformed("path");
  const yaw = parseNumber("yaw", request.yaw) % (2 * Math.PI);
  const last = await table.pose(player);
  const legs = path.map((to, i) => ({ from: path[i - 1] ?? last, to }));

  // Moves are paid for in time, so many small ones get no further than one large one.
  const nowMs = table.session.now.unscaled.ms;
  const costMs = legs.reduce((sum, { from, to }) => sum + travelMs(from, to), 0);
  const paidUntilMs = Math.max(last.paidUntilMs, nowMs - MOVE_SLACK_MS) + costMs;
  if (paidUntilMs > nowMs) refuse("You cannot move that fast.");

  const rays = legs.flatMap(({ from, to }) => [...raysOfMove(from, to).map((ray) => raycast(...ray)), headroom(to)]);
  const { results } = await table.session.run(whenAll(headroom(last), ...rays));
  const [buried, ...blocked] = results.map(({ hit }) => hit !== undefined);
  // Ore grows back, and others build where a player has left.
  if (buried) return replacePose(table, player, last, campPose(table, player, last));
  if (blocked.includes(true)) refuse("Something is in the way.");
  return replacePose(table, player, last, { ...last, ...path.at(-1), yaw, paidUntilMs });
};
