import { isFrozen } from "./live.js";

/**
 * Fetches and shows something again and again, with a pause between an answer and the next
 * request, so that a slow server is asked less. While the page is frozen it fetches nothing.
 *
 * @template T
 */
export class Poll {
  #round = new AbortController();
  #timer = 0;
  /** @type {T | undefined} */
  #shown;
  #options;

  /**
   * @param {object} options
   * @param {(tookMillis: number) => number} options.pauseMillis
   * @param {() => boolean} options.isWanted
   * @param {(options: {signal: AbortSignal, onProgress: (partial: T) => void}) => Promise<T>} options.fetch
   * @param {(answer: T) => void} options.show
   * @param {(error: unknown) => void} options.fail
   */
  constructor(options) {
    this.#options = options;
  }

  /** Fetches now, for a question that may have changed. A frozen page shows the last answer again instead. */
  refresh() {
    this.stop();
    if (!isFrozen()) void this.#fetch(true);
    else if (this.#shown !== undefined) this.#options.show(this.#shown);
  }

  /** Drops the request in flight, whose answer may be to another question. */
  stop() {
    clearTimeout(this.#timer);
    this.#round.abort();
    this.#round = new AbortController();
  }

  /** Drops the last answer, which a frozen page would show again. */
  forget() {
    this.#shown = undefined;
  }

  reset() {
    this.stop();
    this.forget();
  }

  /** @param {boolean} showsProgress which a repeat does not, since it has a whole answer on show */
  async #fetch(showsProgress) {
    const { pauseMillis, isWanted, fetch, fail } = this.#options;
    if (!isWanted()) return;
    const { signal } = this.#round;
    const began = performance.now();
    /** @param {T} answer */
    const show = (answer) => {
      if (signal.aborted) return;
      this.#shown = answer;
      this.#options.show(answer);
    };
    try {
      show(await fetch({ signal, onProgress: (partial) => showsProgress && show(partial) }));
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
    if (!signal.aborted) this.#timer = setTimeout(() => this.#fetch(false), pauseMillis(performance.now() - began));
  }
}
