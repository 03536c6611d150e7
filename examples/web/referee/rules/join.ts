// A newcomer appears in the camp, and anyone else where they left.
import { delay, ifElse, sequence, set, spawn, variable, type Task } from "frametide";
import { offset } from "../../shared/geometry.js";
import { ITEMS } from "../../shared/items.js";
import { bagOf, chillOf, poseOf, type Pose } from "../../shared/state.js";
import { FORGET_AFTER_DAYS } from "../../shared/tuning.js";
import { FIRE } from "../../shared/world.js";
import type { Rule, Table } from "../table.js";

const DAY_MS = 24 * 3600 * 1000;
/** The players stand about the fire, and face the lake. */
const SEATS = [
  [2.5, 3.5],
  [3.5, -0.5],
  [-0.5, 3.5],
  [2.5, -2.5],
] as const;

/** Returns a pose in the camp. A page that sees `placed` change goes there. */
export function campPose(table: Table, player: string, last?: Pose): Pose {
  const [dx, dz] = SEATS[table.players.indexOf(player)] ?? SEATS[0];
  const placed = (last?.placed ?? 0) + 1;
  return { ...offset(FIRE, dx, 0, dz), yaw: 1, paidUntilMs: table.session.now.unscaled.ms, placed };
}

/** Anyone can sign up, so what a player leaves on the disk must not stay for good. Each visit starts the wait again. */
function forgetLater(player: string): Task {
  const names = [poseOf(player), chillOf(player), ...ITEMS.map((item) => bagOf(player, item))];
  const forget = sequence(delay(FORGET_AFTER_DAYS * DAY_MS).on("real"), ...names.map((name) => set(name, undefined)));
  return spawn(forget, { key: `forget/${player}`, replace: true, saved: true });
}

export const join: Rule = async (table, player) => {
  const isNew = variable(poseOf(player)).not();
  const appear = ifElse(isNew, set(poseOf(player), campPose(table, player)));
  await table.session.run(sequence(forgetLater(player), appear));
  return table.pose(player);
};
