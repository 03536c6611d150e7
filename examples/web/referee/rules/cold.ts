// At night a player with no lantern gets cold away from the camp, and at last faints and wakes there with no coal or fuel.
import { add, call, done, every, fallback, ifElse, sequence, set, variable, type Task } from "frametide";
import { distance } from "../../shared/geometry.js";
import { bagOf, chillOf, poseOf, Sky } from "../../shared/state.js";
import { CAMP_WARMTH_RADIUS, MAX_CHILL } from "../../shared/tuning.js";
import { FIRE } from "../../shared/world.js";
import type { Table } from "../table.js";
import { campPose } from "./join.js";

/** A method that only the world calls. */
export const CHILL = "chill";
const WARMING = 5;

/** The world keeps the beat, and calls only the newest referee, so two referees make the night no colder. */
export const coldBeat: Task = every(1000, Infinity, fallback(call(CHILL).timeout(900), done()), { missed: "skip" });

async function chillOne(table: Table, player: string): Promise<void> {
  const pose = await table.findPose(player);
  if (!pose) return;
  const name = chillOf(player);
  const warm = ifElse(variable(name).atLeast(WARMING), add(name, -WARMING), set(name, undefined));
  const faint = sequence(
    set(poseOf(player), campPose(table, player, pose)),
    ...[name, bagOf(player, "coal"), bagOf(player, "fuel")].map((lost) => set(lost, undefined)),
  );
  const freeze = sequence(add(name, 1), ifElse(variable(name).atLeast(MAX_CHILL), faint));
  const outdoors = ifElse(variable(Sky.night), ifElse(variable(bagOf(player, "lantern")), warm, freeze), warm);
  await table.session.run(distance(pose, FIRE) <= CAMP_WARMTH_RADIUS ? warm : outdoors);
}

/** It spares those whose connection is lost. */
export async function chill(table: Table): Promise<void> {
  await Promise.all(table.players.filter((player) => table.isHere(player)).map((player) => chillOne(table, player)));
}
