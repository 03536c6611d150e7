/** Ties items to abort signals, with one listener for each signal however many items share it. */
export class Aborts<T> {
  readonly #bound = new Map<AbortSignal, { items: Set<T>; listener: () => void }>();
  readonly #onAbort: (item: T, reason: unknown) => void;

  constructor(onAbort: (item: T, reason: unknown) => void) {
    this.#onAbort = onAbort;
  }

  /** A signal that has aborted already will fire no event, so the item is then aborted at once. */
  bind(signal: AbortSignal, item: T): void {
    if (signal.aborted) {
      this.#onAbort(item, signal.reason);
      return;
    }
    let bound = this.#bound.get(signal);
    if (!bound) {
      const items = new Set<T>();
      const listener = (): void => {
        for (const each of items) this.#onAbort(each, signal.reason);
      };
      this.#bound.set(signal, (bound = { items, listener }));
      signal.addEventListener("abort", listener);
    }
    bound.items.add(item);
  }

  unbind(signal: AbortSignal, item: T): void {
    const bound = this.#bound.get(signal);
    if (!bound?.items.delete(item) || bound.items.size > 0) return;
    signal.removeEventListener("abort", bound.listener);
    this.#bound.delete(signal);
  }
}
