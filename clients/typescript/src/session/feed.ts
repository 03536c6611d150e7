import { Wakeup } from "./wakeup.js";

interface Entry<T> {
  readonly item: T;
  readonly bytes: number;
  /** Of the response that brought it. */
  readonly sequence: bigint;
}

/** Roughly what an item's objects take on the heap, beyond its data. */
export const OVERHEAD_BYTES = 256;

/** A bounded queue of deliveries that wait to be read. */
export class Feed<T> {
  readonly changed = new Wakeup();
  overflowed = false;
  /** Loops that the server waits for. */
  readers = 0;
  // Two stacks make a queue whose both ends are cheap.
  #front: Entry<T>[] = [];
  #back: Entry<T>[] = [];
  #bytes = 0;

  get length(): number {
    return this.#front.length + this.#back.length;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get oldestSequence(): bigint | undefined {
    return (this.#front.at(-1) ?? this.#back[0])?.sequence;
  }

  /** Adds an item, or gives up for good if more than the limit is unread: a reader must never see a gap. */
  push(item: T, dataBytes: number, limitBytes: number, sequence = 0n): void {
    if (this.#bytes > limitBytes) {
      this.overflowed = true;
      this.#replace([]);
    }
    if (!this.overflowed) {
      const bytes = dataBytes + OVERHEAD_BYTES;
      this.#back.push({ item, bytes, sequence });
      this.#bytes += bytes;
    }
    this.changed.wake();
  }

  shift(): T | undefined {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    const entry = this.#front.pop();
    this.#bytes -= entry?.bytes ?? 0;
    return entry?.item;
  }

  /** Keeps only the latest item with each key. */
  thin(keyOf: (item: T) => unknown): void {
    const entries = this.#front.reverse().concat(this.#back);
    const latest = new Map(entries.map((entry) => [keyOf(entry.item), entry]));
    this.#replace(entries.filter((entry) => latest.get(keyOf(entry.item)) === entry));
  }

  #replace(entries: Entry<T>[]): void {
    this.#front = [];
    this.#back = entries;
    this.#bytes = entries.reduce((sum, entry) => sum + entry.bytes, 0);
  }
}
