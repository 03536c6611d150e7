import { add, check, delay, get, isTaskError, jsonOf, spawn, transaction, variable } from "frametide";
import type { Session, Task, ValueInput } from "frametide";
import type { Stack } from "../shared/items.js";
import { bagOf, ONLINE, poseOf, type Pose } from "../shared/state.js";
import type { Variables } from "../shared/variables.js";

/** Says why a rule does not allow something, in words for the player. */
export class Refusal extends Error {}

export function refuse(why: string): never {
  throw new Refusal(why);
}

/** Decides one call. `player` comes from the signed token, and `request` may be anything at all. */
export type Rule = (
  table: Table,
  player: string,
  request: Record<string, unknown>,
) => Promise<ValueInput> | Promise<void>;

/** A part of a transaction. One that may fail has the words with which to refuse. */
export type Step = Task | { readonly task: Task; readonly otherwise: string };

/** What the rules use of the world. All of the game's state is there, so a referee has none to lose. */
export class Table {
  readonly session: Session;
  readonly #presence: Variables;

  constructor(session: Session, presence: Variables) {
    this.session = session;
    this.#presence = presence;
  }

  /** Those who have a seat, even if their connection is lost. */
  get players(): string[] {
    return this.#presence.namesUnder(ONLINE);
  }

  isHere(player: string): boolean {
    return this.#presence.get(ONLINE + player) === "here";
  }

  async findPose(player: string): Promise<Pose | undefined> {
    const { value } = await this.session.run(get(poseOf(player)));
    return jsonOf<Pose>(value);
  }

  async pose(player: string): Promise<Pose> {
    return (await this.findPose(player)) ?? refuse("Join the game first.");
  }

  /** Does all of the steps or none. If it changes anything that is saved, it resolves once that is on disk. */
  async commit(...steps: Step[]): Promise<void> {
    const tasks = steps.map((step) => ("otherwise" in step ? step.task : step));
    const { error, index } = await this.session.start(transaction(...tasks)).settled;
    if (!error) return;
    const failed = steps[index ?? -1];
    if (failed && "otherwise" in failed && isTaskError(error, "CONDITION", "DUPLICATE")) refuse(failed.otherwise);
    throw error;
  }
}

/** Takes items out of a bag. */
export function spend(player: string, { item, count }: Stack, otherwise = `You need ${count} ${item}.`): Step[] {
  if (count === 0) return [];
  return [{ task: check(variable(bagOf(player, item)).atLeast(count)), otherwise }, add(bagOf(player, item), -count)];
}

/** The world runs one task for a key, so this fails while the last is running, whoever leaves or joins meanwhile. */
export function cooldown(key: string, ms: number): Step {
  return { task: spawn(delay(ms), { key: `cooldown/${key}` }), otherwise: "Not so fast." };
}
