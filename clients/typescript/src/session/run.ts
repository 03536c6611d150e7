import { Chunk } from "../chunks/chunk.js";
import type { View, ViewRoot } from "../chunks/view.js";
import type { Countdown } from "../clock/countdown.js";
import type { Completion, Signal, TaskEvent } from "../gen/frametide/v1/event_pb.js";
import type { Keys } from "../known-options.js";
import { kernelWait, type Flows } from "../lockstep/kernel-wait.js";
import { decodeResult, TaskError, type Result } from "../result.js";
import { serialisable } from "../serialisable.js";
import type { Task } from "../tasks/task.js";
import { queueMicrotask } from "../timers.js";
import { decodeValue, decodeVariables, sizeOf } from "../value.js";
import { Deliveries, type Progress } from "./deliveries.js";
import type { Part } from "./encoder.js";
import { OVERHEAD_BYTES, type Feed } from "./feed.js";
import type { SessionInfo } from "./info.js";
import type { Responder } from "./responder.js";
import { decodeSender } from "./sender.js";
import type { Window } from "./window.js";

export interface RunOptions {
  /** Cancels the task in the kernel, and rejects with its reason at once. If it has aborted already, nothing starts. */
  readonly signal?: AbortSignal | undefined;
  /** Gets each report of the loads, views and repeats in the task's tree. */
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export const RUN_KEYS: Keys<RunOptions> = { signal: true, onProgress: true };

/** What a run, its handle and its view use of the session that started it. */
export interface RunOwner {
  readonly info: SessionInfo;
  readonly token: string;
  readonly backlogBytes: number;
  readonly window: Window;
  readonly turns: Flows | undefined;
  start(task: Task, options: RunOptions | undefined, kept: boolean): Run;
  forget(task: Task): void;
  cancel(run: Run): void;
  offerAck(): void;
}

/** The state of a root task that has been started. */
export class Run implements ViewRoot {
  readonly owner: RunOwner;
  readonly id: bigint;
  readonly root: Part;
  /** The tasks below the root that have ids. */
  readonly parts: Part[] = [];
  readonly signal: AbortSignal | undefined;
  view: View | undefined;
  /** Set if it is a serve. */
  responder: Responder | undefined;
  /** Set if it has a handle, and waits for a time or a frame. */
  countdown: Countdown | undefined;
  /** Undoes, when it ends, what it has told the session's countdowns. */
  release: (() => void) | undefined;
  ended = false;
  cancelling = false;
  /** Set if it failed on the client's side: its signal aborted, its session ended, or its signals went unread. */
  failure: { error: unknown } | undefined;

  readonly #onProgress: RunOptions["onProgress"];
  /** The caller has a handle, so deliveries are kept for reading. */
  readonly #kept: boolean;
  #deliveries: Deliveries | undefined;
  #completion: { value: Completion; event: TaskEvent } | undefined;
  #outcome: Result | undefined;
  #result: Promise<Result> | undefined;
  #settled: Promise<Result> | undefined;
  #resolve: ((result: Result) => void) | undefined;
  #reject: ((error: unknown) => void) | undefined;
  #onEnd: (() => void) | undefined;

  constructor(owner: RunOwner, root: Part, options: RunOptions | undefined, kept: boolean) {
    this.owner = owner;
    this.id = root.id;
    this.root = root;
    this.signal = options?.signal;
    this.#onProgress = options?.onProgress;
    this.#kept = kept;
  }

  /** Made on first use, since most tasks deliver nothing. */
  get deliveries(): Deliveries {
    return (this.#deliveries ??= new Deliveries());
  }

  /** Made on first use, so that a task that nobody awaits causes no unhandled rejection. */
  get result(): Promise<Result> {
    return (this.#result ??= kernelWait(
      this.owner.turns,
      new Promise((resolve, reject) => {
        this.#resolve = resolve;
        this.#reject = reject;
        this.#settleResult();
      }),
    ));
  }

  get settled(): Promise<Result> {
    return (this.#settled ??= kernelWait(
      this.owner.turns,
      new Promise<void>((resolve) => {
        if (this.ended) resolve();
        else this.#onEnd = resolve;
      }).then(() => this.outcome ?? this.result),
    ));
  }

  get isAwaited(): boolean {
    return !this.failure && (this.#result ?? this.#settled) !== undefined;
  }

  /** What the kernel said. It is decoded on first use, since an error's stack is costly. */
  get outcome(): Result | undefined {
    return (this.#outcome ??= this.#completion && decodeResult(this.#completion.value, this.#completion.event));
  }

  cancel(): void {
    this.owner.cancel(this);
  }

  /** Fails the result and the iterators, though the task may not have ended yet. */
  fail(error: unknown): void {
    this.failure ??= { error };
    this.#announce();
  }

  /** With no completion, it must have failed. */
  end(completion?: { value: Completion; event: TaskEvent }): void {
    this.ended = true;
    this.#completion = completion;
    this.#onEnd?.();
    this.#announce();
  }

  /** Takes an event of one of the tree's tasks, other than the root's completion. */
  deliver(part: Part, event: TaskEvent, sequence: bigint): void {
    const { kind, frame } = event;
    const { name, id, path, index } = part;
    const view = this.view?.id === id ? this.view : undefined;
    if (kind.case === "progress") {
      const { done, total } = kind.value;
      const progress = serialisable({
        name,
        frame,
        done,
        total,
        fraction: total > 0n ? Number(done) / Number(total) : 0,
      });
      // Queued, so that what the callback throws is the application's error and not the session's.
      if (this.#onProgress && !this.failure) queueMicrotask(this.#onProgress.bind(undefined, progress));
      if (this.#kept) this.deliveries.report(id, progress);
      view?.report(progress);
    }
    if (!this.#kept) return;

    const { deliveries } = this;
    const { backlogBytes } = this.owner;
    if (kind.case === "call") {
      // A serve that is being cancelled starts no handler: the kernel is about to fail the call.
      if (kind.value.cancelled || !this.cancelling) this.responder?.receive(kind.value);
    } else if (kind.case === "signals") {
      this.#keepSignals(kind.value.signals, frame);
    } else if (kind.case === "changes") {
      const changed = deliveries.join(kind.value);
      if (!changed) return;
      const variables = decodeVariables(changed);
      let bytes = 0;
      for (const each of changed) bytes += OVERHEAD_BYTES + each.name.length + sizeOf(each.value);
      deliveries.changes.push(serialisable({ name, frame, variables }), bytes, backlogBytes);
    } else if (kind.case === "chunk") {
      const whole = deliveries.assemble(kind.value);
      if (whole && view) view.replica.receive(whole, name);
      else if (whole) {
        const chunk = new Chunk(whole, name);
        deliveries.chunks.push(chunk, chunk.byteLength, this.#bulkLimit(deliveries.chunks), sequence);
      }
    } else if (kind.case === "assetData") {
      const piece = serialisable({ name, path, offset: kind.value.offset, bytes: kind.value.data });
      deliveries.assets.push(piece, piece.bytes.length, this.#bulkLimit(deliveries.assets), sequence);
    } else if (kind.case === "completion") {
      deliveries.discardPieces(id);
      if (index === undefined && !view) return;
      const result = decodeResult(kind.value, event);
      if (index !== undefined)
        deliveries.each.push(serialisable({ ...result, index }), sizeOf(kind.value.value), backlogBytes);
      view?.end(result.error);
    }
  }

  /** Fails the task rather than skip a signal. */
  #keepSignals(signals: readonly Signal[], frame: bigint): void {
    const feed = this.deliveries.signals;
    for (const { topic, value, sender } of signals) {
      if (this.failure) return;
      if (feed.bytes > this.owner.backlogBytes) {
        this.fail(new TaskError("LIMIT", "unread signals outgrew backlogBytes", { taskName: this.root.name }));
        this.cancel();
        return;
      }
      const signal = serialisable({ topic, value: decodeValue(value), sender: decodeSender(sender), frame });
      feed.push(signal, topic.length + sizeOf(value), Infinity);
    }
  }

  /** While a feed is being read the window bounds it, except in a manual world, which ignores acks. */
  #bulkLimit(feed: Feed<unknown>): number {
    return feed.readers > 0 && !this.owner.info.config.manual ? Infinity : this.owner.backlogBytes;
  }

  /** Why it did not succeed. */
  get #cause(): unknown {
    return this.failure ? this.failure.error : this.outcome?.error;
  }

  #announce(): void {
    this.#settleResult();
    this.#deliveries?.wake();
    this.view?.end(this.#cause);
    this.responder?.stop(this.#cause);
  }

  #settleResult(): void {
    if (!this.#resolve || !this.#reject) return;
    if (this.failure) this.#reject(this.failure.error);
    else if (this.outcome?.error) this.#reject(this.outcome.error);
    else if (this.outcome) this.#resolve(this.outcome);
  }
}
