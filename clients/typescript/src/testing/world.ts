import { setImmediate } from "node:timers/promises";
import { Admin } from "../admin.js";
import type { Count } from "../arguments.js";
import { isSessionError } from "../errors.js";
import { connect } from "../node.js";
import { isTaskError, type ResultOf } from "../result.js";
import type { Handle } from "../session/handle.js";
import type { SessionOptions } from "../session/options.js";
import type { Handler } from "../session/responder.js";
import type { Session } from "../session/session.js";
import { step, stepFor, stepUntil } from "../tasks/actions.js";
import type { Task } from "../tasks/task.js";
import { delay, delayFrames } from "../tasks/waits.js";
import type { Duration } from "../time.js";
import type { Report, WorldConfig } from "../world.js";
import { describeRunning, LeakError } from "./leaks.js";
import { startServer, type TestServer } from "./server.js";

/** Where `until` gives up, as the kernel's own step does. */
const MOST_FRAMES = 216_000;
/** While a session serves, a step's first frames run one at a time, and the rest in strides, to keep an hour quick. */
const SINGLE_FRAMES = 600;
const STRIDE_FRAMES = 600;
/** Bounds the round trips that handlers and callers may make between two frames. */
const MOST_ROUND_TRIPS = 10_000;

export interface TestWorldOptions {
  /** The gRPC address of a running server. The default is FRAMETIDE_TEST_ADDR, or else a server of the world's own. */
  readonly address?: string;
  /** The world's rates and terrain. It is manual whatever this says. */
  readonly config?: WorldConfig;
  /** An asset folder. The world then has its own server, since a running one has its own folder. */
  readonly assets?: string;
  /** For every session, such as an admin's token. */
  readonly session?: Omit<SessionOptions, "world" | "create">;
}

/** A manual world that belongs to one test. */
export class TestWorld {
  /** The world's first session, to hand to the code under test. */
  readonly session: Session;
  readonly #address: string;
  readonly #options: SessionOptions;
  readonly #admin: Admin;
  readonly #server: TestServer | undefined;
  /** Those not yet known to have left, oldest first. */
  readonly #sessions: Set<Session>;
  /** Runs the serves of {@link serve}. */
  #standIn: Promise<Session> | undefined;
  #closed = false;

  /** @internal */
  constructor(session: Session, address: string, options: SessionOptions, server: TestServer | undefined) {
    this.session = session;
    this.#address = address;
    this.#options = { ...options, world: session.info.world };
    this.#admin = new Admin(address, options);
    this.#server = server;
    this.#sessions = new Set([session]);
  }

  /** Connects another player. Close its session to test a disconnect. */
  async join(clientName: string): Promise<Session> {
    const session = await connect(this.#address, { ...this.#options, clientName });
    this.#sessions.add(session);
    return session;
  }

  /**
   * Stands in for a referee, from a session of its own, until the handle is cancelled or the world is closed. It is
   * not a leak. Being the newest serve of its method, it takes over from any that is running.
   */
  async serve<V = unknown>(method: string, handler: Handler<V>): Promise<Handle> {
    this.#standIn ??= this.join("stand-in");
    return (await this.#standIn).serve(method, handler);
  }

  /**
   * Runs frames. All that the world's sessions started, cancelled or closed before takes effect first, and all that
   * the frames caused has reached them when it resolves. `step(0)` does only that. Between frames, the handlers of the
   * world's sessions run until they have answered, or wait for a frame or for something outside the kernel.
   */
  async step(frames: Count = 1): Promise<void> {
    await this.#step(step(frames), frames > 0 ? delayFrames(frames) : undefined);
  }

  /** Like {@link step}, for as many frames as this much unscaled time takes. */
  async stepFor(duration: Duration): Promise<void> {
    await this.#step(stepFor(duration), delay(duration).on("unscaled"));
  }

  /** Steps until a task of any session has ended, and returns its result. It gives up after 216,000 frames. */
  async until<R>(handle: Handle<R>): Promise<ResultOf<R>> {
    await this.#settle();
    if (handle.ended) return handle.result;
    await this.#explain(this.#isServing ? this.#stepInStrides(handle, MOST_FRAMES) : stepOwnerUntil(handle));
    return handle.result;
  }

  /** Starts a task on {@link session}, and steps until it has ended. An action takes no frame. */
  run<R>(task: Task<R>): Promise<ResultOf<R>> {
    return this.until(this.session.start(task));
  }

  /** Removes the world. It throws a {@link LeakError} if a task was still running. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    try {
      await (await this.#standIn)?.close();
      const report = await this.#inspect();
      if (report && report.liveTasks > 0n) throw new LeakError(report);
    } finally {
      await Promise.all([...this.#sessions].map((session) => session.close()));
      this.#admin.close();
      await this.#server?.stop();
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  get #isServing(): boolean {
    return [...this.#sessions].some(({ owner }) => owner.serves > 0);
  }

  /** Runs a step whole or, if handlers must run between its frames, steps through a wait that is as long. */
  async #step(whole: Task, wait: Task | undefined): Promise<void> {
    await this.#settle();
    const [stepper = this.session] = this.#sessions;
    if (wait && this.#isServing) await this.#stepInStrides(stepper.start(wait), Infinity);
    else await this.#explain(stepper.run(whole));
  }

  /** Steps until a task has ended, and lets handlers run after each stride. */
  async #stepInStrides(handle: Handle, mostFrames: number): Promise<void> {
    for (let frames = 0; !handle.ended;) {
      const length = frames < SINGLE_FRAMES ? 1 : STRIDE_FRAMES;
      frames += length;
      await stepOwnerUntil(handle, length).catch((error: unknown) => {
        if (!isTaskError(error, "LIMIT") || frames >= mostFrames) throw error;
      });
      await this.#settle();
    }
  }

  /** Awaits a step, and says what is being waited for if it ran out of frames. */
  async #explain(stepping: Promise<unknown>): Promise<void> {
    try {
      await stepping;
    } catch (cause) {
      const report = isTaskError(cause, "LIMIT") && (await this.#inspect());
      throw report ? new Error(`${(cause as Error).message}\n${describeRunning(report)}`, { cause }) : cause;
    }
    await this.#settle();
  }

  async #inspect(): Promise<Report | undefined> {
    await this.#settle();
    return this.#sessions.size > 0 ? this.#admin.inspectWorld(this.session.info.world) : undefined;
  }

  /** Waits until nothing is in flight between the kernel and any session. */
  async #settle(): Promise<void> {
    if (this.#isServing) await this.#syncUntilQuiet();
    else for (const session of this.#sessions) await this.#sync(session);
  }

  /** Makes round trips until no handler or caller sends any more. */
  async #syncUntilQuiet(): Promise<void> {
    // One quiet round trip brings all requests to the kernel, and the next brings back all that they caused.
    for (let trips = 0, quietTrips = 0; quietTrips < 2; trips++) {
      if (trips === MOST_ROUND_TRIPS) {
        throw new Error(`frametide: sessions were still sending tasks after ${trips} round trips with no frame`);
      }
      const sent = [...this.#sessions].map(({ owner }) => ({ owner, before: owner.sentTasks }));
      await Promise.all([...this.#sessions].map((session) => this.#sync(session)));
      await setImmediate(); // Lets the code that was woken run on.
      const onlySynced = sent.every(({ owner, before }) => !owner.error && owner.sentTasks === before + 1);
      quietTrips = onlySynced ? quietTrips + 1 : 0;
    }
  }

  /** Waits for a round trip of a session or, if it has ended, until the kernel knows that. */
  async #sync(session: Session): Promise<void> {
    await session.sync().catch((error: unknown) => {
      // Losing a session cancels its tasks, and the evidence of a leak with them.
      if (!isSessionError(error) || error.reason === "DISCONNECTED") throw error;
    });
    if (!session.error) return;
    // The server notices a disconnect in its own time; this waits for it.
    await this.#admin.disconnectOwner(session.info.world, session.info.ownerId).catch((error: unknown) => {
      if (!isSessionError(error, "UNKNOWN_OWNER", "UNKNOWN_WORLD")) throw error;
    });
    this.#sessions.delete(session);
  }
}

/** Steps from the session that started a task, since only that one can name it. */
function stepOwnerUntil(handle: Handle, maxFrames?: number): Promise<unknown> {
  return handle.run.owner.start(stepUntil(handle, maxFrames), undefined, false).result;
}

/** Makes a private manual world at frame 0. Close it, or use `await using` or {@link withWorld}. */
export async function openWorld(options: TestWorldOptions = {}): Promise<TestWorld> {
  const { assets, config, session = {} } = options;
  const given = assets === undefined ? (options.address ?? process.env.FRAMETIDE_TEST_ADDR) : undefined;
  const server = given ? undefined : await startServer({ args: assets === undefined ? [] : ["--assets", assets] });
  const address = server?.address ?? given ?? "";
  try {
    const first = await connect(address, { clientName: "test", ...session, create: { ...config, manual: true } });
    return new TestWorld(first, address, session, server);
  } catch (error) {
    await server?.stop();
    throw error;
  }
}

/** Runs a test in a new world, and then checks it for leaks. The test's own failure outranks a leak. */
export async function withWorld<T>(test: (world: TestWorld) => Promise<T>, options?: TestWorldOptions): Promise<T> {
  const world = await openWorld(options);
  let result: T;
  try {
    result = await test(world);
  } catch (error) {
    await world.close().catch(() => undefined);
    throw error;
  }
  await world.close();
  return result;
}
