/** A correction shrinks to about a third in this time. */
const SLEW_MS = 150;
/** A reading that is further behind than this, as after a laptop's sleep, jumps forward. */
const MOST_SLEWED_MS = 1000;

/** Follows a clock whose estimate is corrected from time to time. Its readings never go back, and it spreads each jump. */
export class Slewed {
  #lastReading = -Infinity;
  #correction = 0;
  #correctedAt = 0;

  /** Takes the estimates for one moment from before and after a correction. */
  correct(before: number, after: number, at: number): void {
    if (this.#lastReading === -Infinity) return; // Nobody can see a jump before the first reading.
    const correction = this.#smooth(before, at) - after;
    this.#correction = correction < -MOST_SLEWED_MS ? 0 : correction;
    this.#correctedAt = at;
  }

  read(estimate: number, at: number): number {
    this.#lastReading = this.#smooth(estimate, at);
    return this.#lastReading;
  }

  #smooth(estimate: number, at: number): number {
    return Math.max(this.#lastReading, estimate + this.#correction * Math.exp((this.#correctedAt - at) / SLEW_MS));
  }
}
