import { refuse, text, type Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import { connect } from "../node.js";
import { shareClass } from "../realms.js";
import type { ResultOf } from "../result.js";
import type { Handle } from "../session/handle.js";
import type { SessionOptions } from "../session/options.js";
import type { Handler } from "../session/responder.js";
import type { Session } from "../session/session.js";
import { step, stepFor, stepUntilDone } from "../tasks/actions.js";
import type { Task } from "../tasks/task.js";
import { delay, delayFrames } from "../tasks/waits.js";
import type { Duration } from "../time.js";
import type { Report } from "../world.js";
import { Bot, type Program } from "./bot.js";
import { annotate, describeWorld } from "./failure.js";
import { hasLeaks, LeakError } from "./leaks.js";
import type { OwnServer } from "./own-server.js";
import { addressOf, ownServerOf, type Place } from "./place.js";
import { runCode, runProcess } from "./programs.js";
import { Stage } from "./stage.js";

const PLAYER_GRACE_MS = 60_000;

export interface BotOptions {
  /** Joins as the signed player with this id, whom the world's rules bind, instead of as an admin. */
  readonly player?: string | undefined;
}

interface Setup {
  readonly place: Place;
  /** Set if closing the world stops its server. */
  readonly own: OwnServer | undefined;
  readonly session: SessionOptions;
  readonly allowOutOfTurn: boolean;
  readonly maxWait: number;
}

/** A manual world that belongs to one test. */
export class TestWorld {
  readonly #setup: Setup;
  /** A restart replaces it. */
  #stage: Stage;
  /** Runs the serves of {@link serve}, unless the world is lockstep. */
  #standIn: Promise<Session> | undefined;
  #standInBots = 0;
  #closed = false;

  /** @internal */
  constructor(session: Session, setup: Setup) {
    this.#setup = setup;
    this.#stage = new Stage(session, this.address, setup);
  }

  /** The world's first session, to hand to the code under test. In a lockstep world it takes no turns. */
  get session(): Session {
    return this.#stage.sessions.first;
  }

  /** The HOST:PORT of its server's gRPC. */
  get address(): string {
    return addressOf(this.place);
  }

  /** And of its WebSockets, if the kit started that server. */
  get httpAddress(): string | undefined {
    return ownServerOf(this.place)?.httpAddress;
  }

  /** @internal */
  get place(): Place {
    return this.#setup.place;
  }

  /** Connects another player, which takes no turns. Close its session to test a disconnect. */
  join(clientName: string): Promise<Session> {
    return this.#stage.sessions.join({ clientName });
  }

  /** Like {@link join}, as a signed player of a world with `players` rules. By default it has a minute's grace. */
  async joinPlayer(id: string, options: { grace?: Duration } = {}): Promise<Session> {
    checkOptions("joinPlayer's options object", options, { grace: true });
    const { grace = PLAYER_GRACE_MS } = options;
    return await this.#stage.sessions.join({ clientName: id, token: this.tokenOf(id), grace });
  }

  /** Signs a player's token, for code that connects by itself. */
  tokenOf(id: string): string {
    const token = ownServerOf(this.place)?.sign(id);
    if (token) return token;
    throw new TypeError(
      "frametide: the kit signs only for its own server; open the world with config.players and no address",
    );
  }

  /**
   * Cuts the connection of a session that has a grace, runs `whileAway` once the server has noticed, and resolves when
   * the session has resumed. Steps in `whileAway` do not wait for that session.
   */
  cut(session: Session, whileAway?: () => unknown): Promise<void> {
    return this.#stage.sessions.cut(session, whileAway);
  }

  /**
   * Restarts the kit's server under a persistent world, in order or as a crash would. Every session and bot ends, and
   * {@link session} and the addresses are new.
   */
  async restart(options: { crash?: boolean } = {}): Promise<void> {
    checkOptions("restart's options object", options, { crash: true });
    const { crash = false } = options;
    const server = ownServerOf(this.place);
    const { world, config } = this.session.info;
    if (!server || !config.persistent) {
      throw new TypeError(
        "frametide: a restart needs the kit's own server; open the world with config.persistent, config.saved and no address",
      );
    }
    await this.#stage.bots.kill();
    await this.#stage.sessions.settle();
    this.#stage.stall.stop();
    await server.restart(crash);
    await this.#stage.sessions.abandon();
    const first = await connect(server.address, {
      clientName: "test",
      ...this.#setup.session,
      world,
      takesTurns: false,
    });
    this.#standIn = undefined;
    this.#stage = new Stage(first, this.address, this.#setup);
  }

  /**
   * Stands in for a referee, from a session of its own, until the handle is cancelled or the world is closed. It is
   * not a leak. Being the newest serve of its method, it takes over from any that is running. In a lockstep world that
   * session is a bot, and this runs a step of 0 frames.
   */
  async serve<V = unknown>(method: string, handler: Handler<V>): Promise<Handle> {
    if (!this.session.info.config.lockstep) {
      this.#standIn ??= this.join("stand-in");
      return (await this.#standIn).serve(method, handler);
    }
    let handle: Handle | undefined;
    const standIn = this.startBot(`stand-in ${++this.#standInBots}`, async (session) => {
      handle = await session.serve(method, handler);
      await handle.settled;
      return handle;
    });
    await this.step(0);
    return handle ?? this.#stage.bots.result(standIn);
  }

  /** Runs code as a participant of a lockstep world, steps until it has ended, and returns its result. */
  async play<T>(name: string, code: (session: Session) => T | PromiseLike<T>, options?: BotOptions): Promise<T> {
    return this.until(this.startBot(name, code, options));
  }

  /** Like {@link play}, without stepping. The bot's session is closed when its code ends. */
  startBot<T>(name: string, code: (session: Session) => T | PromiseLike<T>, options?: BotOptions): Bot<T> {
    if (typeof code !== "function") refuse("the bot's code", code, "a function");
    checkOptions("the bot's options object", options, { player: true } satisfies Keys<BotOptions>);
    const signed = options?.player === undefined ? {} : { token: this.tokenOf(options.player) };
    return this.#addBot(name, () => runCode(this.#stage.sessions.joinInTurns({ clientName: name, ...signed }), code));
  }

  /**
   * Starts a child process, with FRAMETIDE_ADDR, FRAMETIDE_WORLD, FRAMETIDE_CLIENT_NAME and, if there is one,
   * FRAMETIDE_HTTP in its environment. Steps wait for it to join under that name. Its result is its standard output.
   */
  spawnBot(name: string, program: string, ...args: string[]): Bot<string> {
    const variables = {
      FRAMETIDE_ADDR: this.address,
      FRAMETIDE_HTTP: this.httpAddress,
      FRAMETIDE_TOKEN: ownServerOf(this.place)?.adminToken ?? process.env.FRAMETIDE_TOKEN,
      FRAMETIDE_WORLD: this.#stage.sessions.world,
      FRAMETIDE_CLIENT_NAME: name,
    };
    return this.#addBot(name, () => runProcess(name, [program, ...args], variables));
  }

  /** Stops a bot between two frames, as a crash would. Its tasks are cancelled when this resolves. */
  async kill(bot: Bot): Promise<void> {
    await this.#stage.sessions.settle();
    await this.#stage.bots.kill([bot]);
  }

  /**
   * Runs frames. All that the world's sessions started, cancelled or closed before takes effect first, and all that
   * the frames caused has reached them when it resolves. `step(0)` does only that. Between frames, the handlers of the
   * world's sessions run until they have answered, or wait for a frame or for something outside the kernel.
   */
  async step(frames: Count = 1): Promise<void> {
    await this.#stage.step((options) => step(frames, options), frames > 0 ? delayFrames(frames) : undefined);
  }

  /** Like {@link step}, for as many frames as this much unscaled time takes. */
  async stepFor(duration: Duration): Promise<void> {
    await this.#stage.step((options) => stepFor(duration, options), delay(duration).on("unscaled"));
  }

  /** Steps until a bot has ended, and returns its result or throws its error. It gives up after 216,000 frames. */
  until<T>(bot: Bot<T>): Promise<T>;
  /** Steps until a task of any session has ended, and returns its result. It gives up after 216,000 frames. */
  until<R>(handle: Handle<R>): Promise<ResultOf<R>>;
  async until(awaited: Bot | Handle): Promise<unknown> {
    if (awaited instanceof Bot) {
      if (awaited.killed) throw new Error(`frametide: the bot ${JSON.stringify(awaited.name)} has been killed`);
      await this.#stage.step((options) => stepUntilDone(awaited.name, 0, options));
      return this.#stage.bots.result(awaited);
    }
    await this.#stage.stepUntil(awaited);
    return awaited.result;
  }

  /** Starts a task on {@link session}, and steps until it has ended. An action takes no frame. */
  run<R>(task: Task<R>): Promise<ResultOf<R>> {
    return this.until(this.session.start(task));
  }

  /**
   * Kills its bots and removes the world. It throws the error of a bot that failed unnoticed, an error if a participant
   * acted out of turn, or a {@link LeakError} if a task of another session was still running.
   */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#stage.stall.stop();
    try {
      await this.#stage.bots.kill();
      await (await this.#standIn)?.close();
      this.#checkEnd(await this.#stage.inspect());
    } finally {
      await this.#stage.sessions.close();
      await this.#setup.own?.stop();
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal Returns the world's name, once the kernel has all that its sessions have sent. */
  async settledName(): Promise<string> {
    await this.#stage.sessions.settle();
    return this.#stage.sessions.world;
  }

  /** @internal Adds the state of the world to the error of a failed test. */
  async explain(error: unknown): Promise<void> {
    // A step that the test has left running would hold up the sessions' round trips.
    const inspecting = this.#stage.stall.steps > 0 ? this.#stage.sessions.inspect() : this.#stage.inspect();
    const report = await inspecting.catch(() => undefined);
    const bots = this.#stage.bots.failed.map(
      (bot) => `${JSON.stringify(bot.name)} failed: ${String(bot.failure?.error)}`,
    );
    if (report) annotate(error, [...bots, describeWorld(report, error)].join("\n"));
  }

  #addBot<T>(name: string, start: () => Program<T>): Bot<T> {
    if (!this.session.info.config.lockstep) {
      throw new TypeError("frametide: a bot needs a lockstep world; open it with { lockstep: true }");
    }
    if (this.#closed) throw new Error("frametide: the test's world has been closed");
    if (text("the bot's name", name) === "") refuse("the bot's name", name, "a string that is not empty");
    return this.#stage.bots.add(name, start);
  }

  #checkEnd(report: Report | undefined): void {
    const [{ name, failure } = {}] = this.#stage.bots.failed;
    if (failure) {
      annotate(failure.error, `in the bot ${JSON.stringify(name)}, whose result the test did not ask for`);
      throw failure.error;
    }
    if (report?.outOfTurn?.length && !this.#setup.allowOutOfTurn) {
      const names = report.outOfTurn.map((each) => JSON.stringify(each)).join(", ");
      const advice = "wait with delay, put outside work in session.busy, or pass allowOutOfTurn";
      throw new Error(`frametide: ${names} started tasks out of turn, so their frames depend on timing; ${advice}`);
    }
    if (report && hasLeaks(report)) throw new LeakError(report);
  }
}
shareClass(TestWorld, "TestWorld");
