import type { Chunk } from "../chunks/chunk.js";
import type { View } from "../chunks/view.js";
import { OverflowError } from "../errors.js";
import { kernelWait } from "../lockstep/kernel-wait.js";
import { shareClass } from "../realms.js";
import type { Result, ResultOf } from "../result.js";
import type { AssetPiece, Changes, Progress, Signal } from "./deliveries.js";
import type { Feed } from "./feed.js";
import type { Run } from "./run.js";

/**
 * A task that has been started. It can be awaited any number of times, or not at all.
 *
 * Its iterators cover its whole tree. Each stops when the task ends, and throws as {@link result} rejects. Leaving a
 * loop early does not cancel the task, and a later loop goes on from there.
 */
export class Handle<R = unknown> {
  /** Only carries `R`. */
  declare protected readonly yields: R;
  /** @internal */
  readonly run: Run;

  /** @internal */
  constructor(run: Run) {
    this.run = run;
  }

  /** Resolves if the task succeeds. It rejects with a `TaskError`, a `SessionError`, or its signal's reason. */
  get result(): Promise<ResultOf<R>> {
    return this.run.result as Promise<ResultOf<R>>;
  }

  /**
   * Resolves with what the kernel says of the task, however it ends and even after its signal has aborted. It rejects
   * only if the kernel never says, as when the session ends.
   */
  get settled(): Promise<Result> {
    return this.run.settled;
  }

  get ended(): boolean {
    return this.run.ended;
  }

  /**
   * How far a `delay`, `delayFrames`, `atTime` or `atFrame` has got, from 0 to 1, by `session.estimatedNow`. It never
   * goes back, and is 1 only once the task has ended, however it ended. For any other task it is 0 until then.
   */
  get estimatedProgress(): number {
    return this.run.ended ? 1 : (this.run.countdown?.progress ?? 0);
  }

  /** The view of the `openView` in the task's tree. */
  get view(): View {
    if (!this.run.view) throw new TypeError("frametide: the task has no view; build one with openView");
    return this.run.view;
  }

  /** Cancels the task, unless it has ended. Whatever the session starts afterwards sees it gone. */
  cancel(): void {
    this.run.cancel();
  }

  [Symbol.dispose](): void {
    this.cancel();
  }

  /** Yields the progress of loads, views and repeats. A reader that is far behind skips to the latest of each task. */
  async *progress(): AsyncGenerator<Progress, void> {
    for await (const { progress } of this.#read(this.run.deliveries.progress)) yield progress;
  }

  /** Yields what watches deliver. */
  changes(): AsyncGenerator<Changes, void> {
    return this.#read(this.run.deliveries.changes);
  }

  /**
   * Yields the signals of each `listen`. Once more than `backlogBytes` of them are unread, the task is cancelled and
   * fails with `LIMIT`, which this throws after the signals that were kept.
   */
  signals<V = unknown>(): AsyncGenerator<Signal<V>, void> {
    return this.#read(this.run.deliveries.signals as Feed<Signal<V>>);
  }

  /** Yields the results of the tasks of a `whenEach` as they end. `index` is a task's place in the group. */
  each(): AsyncGenerator<Result & { index: number }, void> {
    return this.#read(this.run.deliveries.each);
  }

  /**
   * Yields the chunks of loads. While the loop runs, a real-time world stays at most `windowBytes` ahead of it. The
   * session's loads and views share that window, so the loop's body may await any task but those.
   */
  chunks(): AsyncGenerator<Chunk, void> {
    return this.#read(this.run.deliveries.chunks, true);
  }

  /** Yields the pieces of each `loadAsset`, paced as {@link chunks} are. */
  assets(): AsyncGenerator<AssetPiece, void> {
    return this.#read(this.run.deliveries.assets, true);
  }

  async *#read<T>(feed: Feed<T>, paced = false): AsyncGenerator<T, void> {
    const { run } = this;
    if (paced) run.owner.window.addReader(feed);
    try {
      for (;;) {
        if (run.failure && run.signal?.aborted) throw run.failure.error;
        if (feed.overflowed) throw new OverflowError();
        const item = feed.shift();
        if (item !== undefined) {
          if (paced) run.owner.offerAck();
          yield item;
        } else if (run.ended) {
          await run.result;
          return;
        } else {
          await kernelWait(run.owner.turns, feed.changed.wait());
        }
      }
    } finally {
      if (paced) run.owner.window.removeReader(feed);
      run.owner.offerAck();
    }
  }
}
shareClass(Handle, "Handle");
