import type { Signal } from "./deliveries.js";
import type { Handle } from "./handle.js";

/**
 * The signals of a topic, each once and in order. If more than `backlogBytes` of them are unread, it yields those that
 * it kept and then throws a `TaskError` with `LIMIT`.
 */
export class SignalStream<V = unknown> implements AsyncIterable<Signal<V>> {
  readonly #listen: Handle;
  #closed = false;

  /** @internal */
  constructor(listen: Handle) {
    this.#listen = listen;
  }

  /** Leaving the loop closes the stream. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Signal<V>, void> {
    try {
      for await (const signal of this.#listen.signals<V>()) {
        if (this.#closed) return;
        yield signal;
      }
    } catch (error) {
      if (!this.#closed) throw error;
    } finally {
      this.close();
    }
  }

  /** Stops listening. A loop over the stream then ends without an error. */
  close(): void {
    this.#closed = true;
    this.#listen.cancel();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
