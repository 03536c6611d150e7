import { isTaskError } from "../result.js";
import { step, type StepOptions } from "../tasks/actions.js";
import { clearTimeout, performance, setTimeout, sleep, type Timer } from "../timers.js";
import type { OwnerReport } from "../world.js";
import { Bot, type Program } from "./bot.js";
import type { Sessions } from "./sessions.js";

const JOIN_POLL_MS = 10;
const LEAST_PARTICIPANT_ID = 1n << 32n;

/** The bots of one test's world: it sees them join, and stops them. */
export class Bots {
  readonly #sessions: Sessions;
  readonly #maxWaitMs: number;
  readonly #all: Bot[] = [];
  /** Those that no step has waited for yet. */
  readonly #new = new Set<Bot>();
  #joining: Promise<void> | undefined;

  constructor(sessions: Sessions, maxWaitMs: number) {
    this.#sessions = sessions;
    this.#maxWaitMs = maxWaitMs;
  }

  /** The bots that have failed without the test being told. */
  get failed(): Bot[] {
    return this.#all.filter((bot) => bot.failure);
  }

  add<T>(name: string, start: () => Program<T>): Bot<T> {
    if (this.#all.some((bot) => bot.name === name && !bot.ended && !bot.killed)) {
      throw new Error(`frametide: a bot named ${JSON.stringify(name)} is running; each needs a name of its own`);
    }
    const bot = new Bot(name, start());
    this.#all.push(bot);
    this.#new.add(bot);
    return bot;
  }

  /** Waits until every bot has joined, and returns the options for a step. One that never will fails it at once. */
  async prepareStep(): Promise<StepOptions> {
    // Steps that the test starts together share one wait.
    this.#joining ??= this.#awaitJoins().finally(() => (this.#joining = undefined));
    await this.#joining;
    return { maxWait: this.#maxWaitMs };
  }

  /** Waits for the end of a bot that has left the world. */
  async result<T>(bot: Bot<T>): Promise<T> {
    let timer: Timer | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        reject(errorOf(bot, `left the world, but has not ended ${this.#maxWaitMs} ms later`));
      }, this.#maxWaitMs);
    });
    return Promise.race([bot.takeOutcome(), late]).finally(() => {
      clearTimeout(timer);
    });
  }

  /** Stops bots, and removes their owners at once. All stop first, so that none reacts to another's end. */
  async kill(bots: readonly Bot[] = this.#all): Promise<void> {
    for (const bot of bots) {
      bot.killed = true;
      this.#new.delete(bot);
    }
    await Promise.all(bots.map((bot) => bot.program.stop()));
    if (bots.length === 0) return;
    for (const { clientName, ownerId } of await this.#participants()) {
      const bot = this.#all.findLast(({ name }) => name === clientName);
      if (bot && bots.includes(bot)) await this.#sessions.disconnect(ownerId);
    }
  }

  async #awaitJoins(): Promise<void> {
    const deadline = performance.now() + this.#maxWaitMs;
    const exited: Bot[] = [];
    for (const bot of this.#new) {
      this.#new.delete(bot);
      const isPresent = await this.#awaitJoin(bot, deadline);
      if (!isPresent) exited.push(bot);
    }
    for (const bot of exited) await this.#checkHasJoined(bot);
  }

  /** Returns the owners of the world's participants. */
  async #participants(): Promise<OwnerReport[]> {
    const report = await this.#sessions.inspect();
    return report?.owners.filter(({ ownerId }) => ownerId >= LEAST_PARTICIPANT_ID) ?? [];
  }

  /** Resolves with true once a bot has joined, or with false if its process has exited unseen. */
  async #awaitJoin(bot: Bot, deadline: number): Promise<boolean> {
    if (bot.program.joined) {
      await bot.program.joined.catch(() => bot.takeOutcome());
      return true;
    }
    while (!bot.ended) {
      const participants = await this.#participants();
      if (participants.some(({ clientName }) => clientName === bot.name)) return true;
      if (performance.now() > deadline) throw errorOf(bot, `has not joined in ${this.#maxWaitMs} ms`);
      await sleep(JOIN_POLL_MS);
    }
    await bot.takeOutcome();
    return false;
  }

  /** Only a step can tell whether a process joined and left between two reports. */
  async #checkHasJoined(bot: Bot): Promise<void> {
    await this.#sessions.stepper.run(step(0, { participants: [bot.name], maxWait: 1 })).catch((error: unknown) => {
      if (!isTaskError(error, "TIMEOUT")) throw error;
      if (error.detail.includes('" to join')) throw errorOf(bot, "exited without joining");
    });
  }
}

function errorOf({ name, program }: Bot, problem: string): Error {
  return new Error(`frametide: the bot ${JSON.stringify(name)} ${problem}\n${program.log?.() ?? ""}`.trimEnd());
}
