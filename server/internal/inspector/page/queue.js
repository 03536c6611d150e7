const mostWaiting = 100;

/** Runs jobs one at a time, in order. A world takes no other request during a step, so one sent meanwhile would time out. */
export class Queue {
  #last = Promise.resolve();
  #waiting = 0;
  #stop = new AbortController();

  get isEmpty() {
    return this.#waiting === 0;
  }

  /**
   * Resolves once the job has ended, or has been stopped.
   *
   * @param {(signal: AbortSignal) => Promise<unknown>} job
   * @returns {Promise<void>}
   */
  async add(job) {
    if (this.#waiting === mostWaiting) throw new RangeError(`${mostWaiting} actions are waiting for a step already`);
    const { signal } = this.#stop;
    this.#waiting++;
    const ended = this.#last.then(() => (signal.aborted ? undefined : job(signal)));
    this.#last = Promise.allSettled([ended]).then(() => void this.#waiting--);
    await ended.catch((error) => {
      if (!signal.aborted) throw error;
    });
  }

  /** Stops the job that is running, and drops the others. */
  stop() {
    this.#stop.abort();
    this.#stop = new AbortController();
  }
}
