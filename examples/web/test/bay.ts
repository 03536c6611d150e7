// The game in a lockstep world: its own config, setup and referee, with frames that wait for the bots.
import * as ft from "frametide";
import { withSeeds, type TestWorld } from "frametide/testing";
import { CONFIG } from "../referee/config.js";
import { runReferee } from "../referee/referee.js";
import { setUp } from "../referee/setup.js";
import { offset } from "../shared/geometry.js";
import { ITEMS, type Item } from "../shared/items.js";
import { bagOf, poseOf, type Pose } from "../shared/state.js";
import { FIRE, Material } from "../shared/world.js";
import { read, readPose } from "./bot.js";

/** The corner of the cube above the middle of a level yard of stone, in the air and out in the cold. */
export const YARD = offset(FIRE, 0, 40, -40);
export const inYard = (x: number, y: number, z: number): ft.Vec3 => offset(YARD, x, y, z);
export const YARD_FLOOR = ft.edit({ at: inYard(-12, -2, -12), to: inYard(12, -1, 12), cube: Material.stone });

export type Bag = Partial<Record<Item, number>>;

/** Puts a player in the middle of a cube, as the referee would, and adds to their bag. */
export async function place(admin: ft.Session, player: string, cube: ft.Vec3, bag: Bag = {}): Promise<Pose> {
  const last = (await readPose(admin, player)) as Pose | undefined;
  const pose = { ...offset(cube, 0.5, 0, 0.5), yaw: 0, paidUntilMs: 0, placed: (last?.placed ?? 0) + 1 };
  const gifts = ITEMS.flatMap((item) => (bag[item] ? ft.add(bagOf(player, item), bag[item]) : []));
  await admin.run(ft.sequence(ft.set(poseOf(player), pose), ...gifts));
  return pose;
}

/** Returns the items of which a player has any. */
export async function readBag(session: ft.Session, player: string): Promise<Bag> {
  const counts = await Promise.all(ITEMS.map(async (item) => [item, await read(session, bagOf(player, item))]));
  return Object.fromEntries(counts.filter(([, count]) => count)) as Bag;
}

export async function startReferee(world: TestWorld, name = "referee") {
  const referee = world.startBot(name, (session) => runReferee(session));
  await world.step(0);
  return referee;
}

/** Starts a bot that is a signed player. */
export function startPlayer<T>(world: TestWorld, player: string, code: (session: ft.Session) => Promise<T>) {
  return world.startBot(player, code, { player });
}

export function play<T>(world: TestWorld, player: string, code: (session: ft.Session) => Promise<T>): Promise<T> {
  return world.until(startPlayer(world, player, code));
}

/** Runs a test in a new bay for each of some seeds, which shuffle the order of the bots' requests. */
export function inBay(test: (world: TestWorld) => Promise<unknown>, seeds = 1): Promise<void> {
  const run = async (world: TestWorld) => {
    await world.play("setup", (session) => setUp(session));
    await world.run(YARD_FLOOR);
    await startReferee(world);
    await test(world);
  };
  // A busy machine may keep a bot from thinking for longer than the default patience.
  return withSeeds(seeds, run, { config: CONFIG, lockstep: { patience: 10_000 }, maxWait: 120_000 });
}
