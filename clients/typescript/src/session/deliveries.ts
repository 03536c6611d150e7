import { concat } from "../bytes.js";
import type { Chunk } from "../chunks/chunk.js";
import type { Chunk as WireChunk } from "../gen/frametide/v1/chunk_pb.js";
import type { Changes as WireChanges } from "../gen/frametide/v1/event_pb.js";
import type { Variable } from "../gen/frametide/v1/value_pb.js";
import type { Result } from "../result.js";
import type { Value } from "../value.js";
import { Feed } from "./feed.js";
import type { Sender } from "./sender.js";

/** Counts the rounds of a repeat, the places of a load or view, the bytes of an asset, or the cubes of a scene. */
export interface Progress {
  /** Of the task that it is about. */
  readonly name: string;
  readonly frame: bigint;
  readonly done: bigint;
  /** 0n if there is no end. */
  readonly total: bigint;
  /** From 0 to 1, for a progress bar; 0 if there is no end. */
  readonly fraction: number;
}

/** What a watch saw in one frame. */
export interface Changes {
  /** Of the watch. */
  readonly name: string;
  readonly frame: bigint;
  /** All that match, at first, and then those that differ. One that was removed is `undefined`. */
  readonly variables: ReadonlyMap<string, Value>;
}

/** What one `emit` sent. Any client may send any value, and nothing checks it against `V`. */
export interface Signal<V = unknown> {
  readonly topic: string;
  readonly value: V;
  readonly sender: Sender;
  /** The frame at whose end it was delivered. */
  readonly frame: bigint;
}

/** A piece of a file. */
export interface AssetPiece {
  /** Of the task that loaded it. */
  readonly name: string;
  readonly path: string;
  readonly offset: bigint;
  readonly bytes: Uint8Array;
}

/** How many unread reports are kept before they are thinned. */
const PROGRESS_BACKLOG = 1024;

/** What the tasks of one tree have delivered. */
export class Deliveries {
  readonly progress = new Feed<{ id: bigint; progress: Progress }>();
  readonly changes = new Feed<Changes>();
  readonly signals = new Feed<Signal>();
  readonly chunks = new Feed<Chunk>();
  readonly assets = new Feed<AssetPiece>();
  readonly each = new Feed<Result & { index: number }>();
  // By task: what goes on in its next event.
  readonly #variables = new Map<bigint, Variable[]>();
  readonly #pieces = new Map<bigint, WireChunk[]>();
  #thinned = 0;

  /** A report supersedes the earlier ones of its task, so a full feed keeps only the latest of each. */
  report(id: bigint, progress: Progress): void {
    this.progress.push({ id, progress }, 0, Infinity);
    if (this.progress.length <= PROGRESS_BACKLOG + this.#thinned) return;
    this.progress.thin((item) => item.id);
    this.#thinned = this.progress.length;
  }

  /** Returns the set of changes of which this is the last piece, if it is. */
  join({ id, variables, more }: WireChanges): Variable[] | undefined {
    const all = this.#variables.get(id)?.concat(variables) ?? variables;
    if (more) this.#variables.set(id, all);
    else this.#variables.delete(id);
    return more ? undefined : all;
  }

  /** Returns the chunk of which this is the last piece, if it is. */
  assemble(last: WireChunk): WireChunk | undefined {
    const earlier = this.#pieces.get(last.id);
    if (last.continued) {
      this.#pieces.set(last.id, [...(earlier ?? []), last]);
      return undefined;
    }
    if (!earlier?.[0]) return last;
    this.#pieces.delete(last.id);
    return { ...earlier[0], mesh: concat([...earlier, last].flatMap(({ mesh }) => mesh ?? [])), more: last.more };
  }

  /** Discards the pieces of a task that has ended: in a repeat, its next round has the same id. */
  discardPieces(id: bigint): void {
    this.#variables.delete(id);
    this.#pieces.delete(id);
  }

  wake(): void {
    for (const feed of [this.progress, this.changes, this.signals, this.chunks, this.assets, this.each])
      feed.changed.wake();
  }
}
