const MOST_SAMPLES = 8;

interface Sample {
  readonly roundTripMs: number;
  /** The world's unscaled time less local time. It is right to within half the round trip. */
  readonly offsetMs: number;
}

/** What the latest pongs say of the network, and of the world's clock. */
export class Samples {
  #samples: Sample[] = [];
  #roundTrips: number[] = [];
  /** From the quickest round trip, which left the least room for error. */
  offsetMs: number | undefined;
  /** The median, so that a pong that waited for a frozen page does not count. */
  roundTripMs: number | undefined;

  /** How many pongs agree on the offset. */
  get count(): number {
    return this.#samples.length;
  }

  add(sentAt: number, receivedAt: number, unscaledMs: number): void {
    const sample = { roundTripMs: receivedAt - sentAt, offsetMs: unscaledMs - (sentAt + receivedAt) / 2 };
    // Samples that the new one contradicts are from before the world fell behind, or this machine slept.
    const agreeing = this.#samples.filter(
      ({ roundTripMs, offsetMs }) => Math.abs(offsetMs - sample.offsetMs) <= (roundTripMs + sample.roundTripMs) / 2 + 1,
    );
    this.#samples = [...agreeing, sample].slice(-MOST_SAMPLES);
    this.offsetMs = this.#samples.reduce((best, each) => (each.roundTripMs <= best.roundTripMs ? each : best)).offsetMs;
    this.#roundTrips = [...this.#roundTrips, sample.roundTripMs].slice(-MOST_SAMPLES);
    this.roundTripMs = this.#roundTrips.toSorted((a, b) => a - b)[(this.#roundTrips.length - 1) >> 1];
  }
}
