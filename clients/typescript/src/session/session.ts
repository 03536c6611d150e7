import { concat } from "../bytes.js";
import type { SessionState } from "../connection/connection.js";
import type { SessionError } from "../errors.js";
import { signalOnly } from "../known-options.js";
import { kernelWait } from "../lockstep/kernel-wait.js";
import type { ResultOf } from "../result.js";
import { done } from "../tasks/actions.js";
import { loadAsset } from "../tasks/content.js";
import type { Task } from "../tasks/task.js";
import { watch } from "../tasks/variables.js";
import { decodeTime, elapsedOf, type Elapsed, type Time } from "../time.js";
import { performance } from "../timers.js";
import { AssetReader, runOptionsOf, type AssetOptions } from "./asset-reader.js";
import type { Changes } from "./deliveries.js";
import { Handle } from "./handle.js";
import type { SessionInfo } from "./info.js";
import type { Owner } from "./owner.js";
import { startListening, startServing } from "./registration.js";
import type { Handler } from "./responder.js";
import type { RunOptions } from "./run.js";
import { Scope } from "./scope.js";
import type { SignalStream } from "./signal-stream.js";

/** Joins the same world again, as another owner. */
export type Rejoin = (signal: AbortSignal | undefined) => Promise<Owner>;

/**
 * Owns tasks in one world. When it ends, for any reason, the kernel cancels them all. With a grace it outlasts a lost
 * connection, and resumes by itself.
 */
export class Session {
  readonly #owner: Owner;
  readonly #rejoin: Rejoin;
  readonly #readers = new Set<Owner>();
  #scopes = 0;

  /** @internal */
  constructor(owner: Owner, rejoin: Rejoin) {
    this.#owner = owner;
    this.#rejoin = rejoin;
    void owner.lifetime.closed.then((error) => {
      for (const reader of this.#readers) void reader.close(error);
    });
  }

  /** @internal */
  get owner(): Owner {
    return this.#owner;
  }

  get info(): SessionInfo {
    return this.#owner.info;
  }

  /** The id in its signed token, or "" if it has none. */
  get player(): string {
    return this.#owner.player;
  }

  /** The grace that the server granted, which is 0 if the session cannot resume. */
  get grace(): Elapsed {
    return elapsedOf(this.#owner.connection.graceMs);
  }

  /** While it is `reconnecting`, all that is pending goes on waiting, and so do the tasks that it starts. */
  get state(): SessionState {
    return this.#owner.lifetime.state;
  }

  /** The world's time as of the latest events. It stands still while the session is idle, unlike {@link estimatedNow}. */
  get now(): Time {
    return decodeTime(this.#owner.now);
  }

  /**
   * The world's time at this moment, for drawing. It moves smoothly, follows the time scale and never goes back. It is
   * at its best a second after it is first read, which starts the pings. In a manual world it is {@link now}.
   */
  get estimatedNow(): Time {
    return this.#owner.clock.time;
  }

  /** The median of the latest pings' round trips, or undefined before the first pong. Reading it starts the pings. */
  get roundTrip(): Elapsed | undefined {
    return this.#owner.clock.roundTrip;
  }

  /** Why the session ended, or undefined while it lasts. */
  get error(): SessionError | undefined {
    return this.#owner.error;
  }

  /** Resolves with {@link error} when the session ends. It never rejects. */
  get closed(): Promise<SessionError> {
    return kernelWait(this.#owner.turns, this.#owner.lifetime.closed);
  }

  /** Starts a task and returns its result. What the task delivers on the way is discarded. */
  run<R>(task: Task<R>, options?: RunOptions): Promise<ResultOf<R>> {
    return this.#owner.start(task, options, false).result as Promise<ResultOf<R>>;
  }

  /** Starts a task and returns its handle, without waiting for the server. */
  start<R>(task: Task<R>, options?: RunOptions): Handle<R> {
    return new Handle(this.#owner.start(task, options, true));
  }

  /** Starts a task that nobody will await, which spares the server reporting it. See `onUnobservedError`. */
  forget(task: Task): void {
    this.#owner.forget(task);
  }

  /** Resolves once the kernel has all that was started and cancelled so far, and has sent all that it had by then. */
  async sync(options: { signal?: AbortSignal } = {}): Promise<void> {
    await this.run(done(), signalOnly("sync", options));
  }

  /** Resolves with the time of one round trip. No pause, step or turn holds it up, and in lockstep it is {@link busy}. */
  ping(): Promise<Elapsed> {
    return this.busy(async () => {
      if (this.error) throw this.error;
      const began = performance.now();
      await this.#owner.connection.pingAndWait();
      this.#owner.clock.start();
      return elapsedOf(performance.now() - began);
    });
  }

  /**
   * Runs outside work, such as a query. In a lockstep world no frame passes until it has ended, however long it takes,
   * so it must not await this session's tasks.
   */
  async busy<T>(work: () => T | PromiseLike<T>): Promise<T> {
    const { turns } = this.#owner;
    return turns ? turns.busy(work) : work();
  }

  /** Returns a new scope, which cancels its tasks when it is disposed. The label shows in reports. */
  scope(label = "scope"): Scope {
    return new Scope(this.#owner, `${label}#${++this.#scopes}`);
  }

  /** Yields the variables whose names begin with a prefix, and then their changes. Leaving the loop ends the watch. */
  async *watch(prefix: string, options: { signal?: AbortSignal } = {}): AsyncGenerator<Changes, void> {
    const handle = this.start(watch(prefix), signalOnly("watch", options));
    try {
      yield* handle.changes();
    } finally {
      handle.cancel();
    }
  }

  /**
   * Answers the calls of a method, until the handle is cancelled or disposed. It resolves once calls reach it, and
   * rejects with `DENIED` unless the session is an admin's. Handlers start in the order of the calls, and overlap.
   */
  serve<V = unknown>(method: string, handler: Handler<V>, options: { signal?: AbortSignal } = {}): Promise<Handle> {
    return startServing(this.#owner, (task) => this.start(task, signalOnly("serve", options)), method, handler);
  }

  /**
   * Listens to a topic or, if it ends in a slash, to all that begin with it. It resolves once the kernel is listening,
   * so the stream has every signal that is emitted from then on.
   */
  listen<V = unknown>(topic: string, options: { signal?: AbortSignal } = {}): Promise<SignalStream<V>> {
    return startListening(this.#owner, (task) => this.start(task, signalOnly("listen", options)), topic);
  }

  /** Returns a whole file of the server's asset folder. */
  async readAsset(path: string, options: AssetOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    const handle = this.start(loadAsset(path, options.offset), runOptionsOf(options));
    const pieces: Uint8Array[] = [];
    try {
      for await (const { bytes } of handle.assets()) pieces.push(bytes);
    } finally {
      handle.cancel();
    }
    return concat(pieces);
  }

  /**
   * Opens a file of the server's asset folder, to be read at the caller's pace. It resolves once the size is known,
   * which takes a frame.
   */
  async openAsset(path: string, options: AssetOptions = {}): Promise<AssetReader> {
    const task = loadAsset(path, options.offset);
    const running = runOptionsOf(options);
    // Acks are for a whole session, so a reader that is left unread would hold up every load: it gets its own. A manual
    // world has no window, and there the load must keep its order with the steps. A signed player has only one session.
    if (this.info.config.manual || this.player || this.error) return AssetReader.open(this.start(task, running));
    const reader = await this.#rejoin(options.signal);
    this.#readers.add(reader);
    if (this.#owner.error) void reader.close(this.#owner.error);
    const handle = new Handle(reader.start(task, running, true));
    reader.window.addReader(handle.run.deliveries.assets);
    const leave = (): void => {
      this.#readers.delete(reader);
      void reader.close();
    };
    handle.settled.then(leave, leave);
    return AssetReader.open(handle);
  }

  /**
   * Ends the session, so the kernel cancels its tasks, and all that is pending rejects with `CLOSED`. It first delivers
   * the tasks that were started, and waits up to 5 seconds for that. A participant of a lockstep world leaves in the
   * next round.
   */
  async close(): Promise<void> {
    await this.#owner.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
