import { isTaskError } from "../result.js";
import type { Handle } from "../session/handle.js";
import type { SessionOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { stepUntil, type StepOptions } from "../tasks/actions.js";
import type { Task } from "../tasks/task.js";
import type { Report } from "../world.js";
import { Bots } from "./bots.js";
import { describeRunning } from "./leaks.js";
import { Sessions } from "./sessions.js";
import { StallWatch } from "./stall.js";

/** Where `until` gives up, as the kernel's own step does. */
const MOST_FRAMES = 216_000;
/** While a session serves, a step's first frames run one at a time, and the rest in strides, to keep an hour quick. */
const SINGLE_FRAMES = 600;
const STRIDE_FRAMES = 600;

/** Steps a test's world, with the sessions and bots that it has during one run of its server. */
export class Stage {
  readonly sessions: Sessions;
  readonly bots: Bots;
  readonly stall: StallWatch;

  constructor(first: Session, address: string, { session, maxWait }: { session: SessionOptions; maxWait: number }) {
    this.sessions = new Sessions(first, address, session);
    this.bots = new Bots(this.sessions, maxWait);
    this.stall = new StallWatch(this.sessions, maxWait);
  }

  /** Runs a step whole or, if handlers must run between its frames, steps through a wait that is as long. */
  async step(whole: (options: StepOptions) => Task, wait?: Task): Promise<void> {
    await this.sessions.settle();
    const { stepper, isServing } = this.sessions;
    await this.#runSteps((options) =>
      wait && isServing ? this.#stepInStrides(stepper.start(wait), Infinity, options) : stepper.run(whole(options)),
    );
  }

  async stepUntil(awaited: Handle): Promise<void> {
    await this.sessions.settle();
    if (awaited.ended) return;
    await this.#runSteps((options) =>
      this.sessions.isServing ? this.#stepInStrides(awaited, MOST_FRAMES, options) : stepOwner(awaited, 0, options),
    );
  }

  /** Reports on the world, once nothing is in flight. */
  async inspect(): Promise<Report | undefined> {
    await this.sessions.settle();
    return this.sessions.inspect();
  }

  /** Steps until a task has ended, and lets handlers run after each stride. */
  async #stepInStrides(handle: Handle, mostFrames: number, options: StepOptions): Promise<void> {
    for (let frames = 0; !handle.ended;) {
      const length = frames < SINGLE_FRAMES ? 1 : STRIDE_FRAMES;
      frames += length;
      await stepOwner(handle, length, options).catch((error: unknown) => {
        if (!isTaskError(error, "LIMIT") || frames >= mostFrames) throw error;
      });
      await this.sessions.settle();
    }
  }

  /** Steps once every bot has joined, and says what is being waited for if the frames run out. */
  async #runSteps(run: (options: StepOptions) => Promise<unknown>): Promise<void> {
    this.stall.steps++;
    try {
      await run(this.sessions.first.info.config.lockstep ? await this.bots.prepareStep() : {});
    } catch (cause) {
      const report = isTaskError(cause, "LIMIT") && (await this.inspect());
      throw report ? new Error(`${(cause as Error).message}\n${describeRunning(report)}`, { cause }) : cause;
    } finally {
      this.stall.steps--;
    }
    await this.sessions.settle();
  }
}

/** Steps until a task has ended, from the session that started it, since only that one can name it. */
function stepOwner(handle: Handle, maxFrames: number, options: StepOptions): Promise<unknown> {
  return handle.run.owner.start(stepUntil(handle, maxFrames, options), undefined, false).result;
}
