import type { SessionResponse } from "../gen/frametide/v1/kernel_pb.js";
import { decodeDuration, elapsedOf, type Elapsed, type Time } from "../time.js";
import { clearInterval, inBackground, performance, setInterval, type Timer } from "../timers.js";
import { Estimator, type Anchor, type Reading } from "./estimator.js";

/** Until this many pongs agree, each is followed by another ping; but only so many times in a row. */
const SETTLED_SAMPLES = 4;
const MOST_QUICK_PINGS = 8;
const SETTLED_PING_MS = 10_000;

/** The moment at which the server takes a request. */
export interface Arrival {
  /** When the request was sent, and what was known then. It is unset while the request waits for a resume. */
  sent?: { readonly anchor: Anchor; readonly at: number };
  /** Set once a pong has made it certain enough to keep. */
  reading?: Reading;
}

/** A session's estimate of its world's time. It pings only once the estimate has been asked for. */
export class WorldClock {
  readonly #estimator: Estimator;
  readonly #ping: () => void;
  #timer: Timer | undefined;
  #isStopped = false;
  #quickPings = 0;
  /** Shared by the requests that wait for a resume. */
  #afterResume: Arrival | undefined;

  constructor(config: { manual: boolean; frameRate: number }, ping: () => void) {
    this.#estimator = new Estimator(config);
    this.#ping = ping;
  }

  get roundTrip(): Elapsed | undefined {
    this.start();
    const { roundTripMs } = this.#estimator.samples;
    return roundTripMs === undefined ? undefined : elapsedOf(roundTripMs);
  }

  get time(): Time {
    this.start();
    return this.#estimator.time(performance.now());
  }

  read(): Reading {
    this.start();
    return this.#estimator.read(performance.now());
  }

  /** Begins to ping, unless it has begun. */
  start(): void {
    if (this.#timer !== undefined || this.#isStopped) return;
    const pingAgain = (): void => {
      this.#quickPings = 0;
      this.#ping();
    };
    this.#timer = inBackground(setInterval(pingAgain, SETTLED_PING_MS));
    this.#ping();
  }

  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#timer);
  }

  observe({ now }: SessionResponse): void {
    if (now) this.#estimator.observe(now, performance.now());
  }

  pong({ now, frameAge }: SessionResponse, sentAt: number): void {
    if (now) this.#estimator.sample(now, decodeDuration(frameAge).ms, sentAt, performance.now());
    const isUnsettled = this.#timer !== undefined && this.#estimator.samples.count < SETTLED_SAMPLES;
    if (!isUnsettled || this.#quickPings === MOST_QUICK_PINGS) return;
    this.#quickPings++;
    this.#ping();
  }

  lost(): void {
    this.#afterResume = {};
  }

  resumed(): void {
    if (this.#afterResume) this.#afterResume.sent = this.#sentNow();
    this.#afterResume = undefined;
  }

  /** Returns the arrival of a request that is being sent. */
  arrival(): Arrival {
    return this.#afterResume ?? { sent: this.#sentNow() };
  }

  /** Estimates the clocks at an arrival, unless its request has yet to be sent. */
  readAt(arrival: Arrival): Reading | undefined {
    if (arrival.reading || !arrival.sent) return arrival.reading;
    const { roundTripMs } = this.#estimator.samples;
    const reading = this.#estimator.project(arrival.sent.anchor, arrival.sent.at + (roundTripMs ?? 0) / 2);
    if (roundTripMs !== undefined) arrival.reading = reading;
    return reading;
  }

  #sentNow(): Arrival["sent"] {
    return { anchor: this.#estimator.anchor, at: performance.now() };
  }
}
