import type { Now } from "../gen/frametide/v1/world_pb.js";
import { serialisable } from "../serialisable.js";
import { decodeDuration, decodeTime, elapsedOf, type Time } from "../time.js";
import { Samples } from "./samples.js";
import { Slewed } from "./slewed.js";

/** The world's clocks as numbers. Times are in milliseconds, and the frame has a fraction. */
export interface Reading {
  readonly frame: number;
  readonly scaled: number;
  readonly unscaled: number;
}

/** A time that the server reported, and the local time at which that arrived. */
export interface Anchor {
  readonly now: Now | undefined;
  readonly at: number;
}

/** Estimates a world's time from responses and pongs. It reads no clock: `at` is local time, in milliseconds. */
export class Estimator {
  readonly samples = new Samples();
  readonly #isManual: boolean;
  readonly #periodMs: number;
  readonly #scaled = new Slewed();
  readonly #unscaled = new Slewed();
  #anchor: Anchor = { now: undefined, at: 0 };
  #hasBeenRead = false;

  constructor({ manual, frameRate }: { manual: boolean; frameRate: number }) {
    this.#isManual = manual;
    this.#periodMs = 1000 / frameRate;
  }

  get anchor(): Anchor {
    return this.#anchor;
  }

  /** Takes the time of a numbered response. */
  observe(now: Now, at: number): void {
    const before = this.#hasBeenRead ? this.project(this.#anchor, at) : undefined;
    this.#moveAnchor(now, at);
    if (before) this.#slewFrom(before, at);
  }

  /** Takes a pong, whose frame was due `ageMs` before the server sent it. */
  sample(now: Now, ageMs: number, sentAt: number, at: number): void {
    const before = this.project(this.#anchor, at);
    this.samples.add(sentAt, at, decodeDuration(now.unscaled).ms + ageMs);
    // A manual world's estimate keeps step with the events, which a pong overtakes.
    // Within one frame, a pong may have the time scale from before the last response's.
    if (!this.#isManual && now.frame > (this.#anchor.now?.frame ?? -1n)) this.#moveAnchor(now, at);
    this.#slewFrom(before, at);
  }

  /** Returns the best guess at a moment, which unlike {@link read} may jump. */
  project({ now, at: anchoredAt }: Anchor, at: number): Reading {
    const { frame, scaled, unscaled, timeScale } = decodeTime(now);
    const offsetMs = this.samples.offsetMs ?? unscaled.ms - anchoredAt;
    const passedMs = this.#isManual ? 0 : at + offsetMs - unscaled.ms;
    return {
      frame: Number(frame) + passedMs / this.#periodMs,
      scaled: scaled.ms + passedMs * timeScale,
      unscaled: unscaled.ms + passedMs,
    };
  }

  /** Returns the smooth estimate. */
  read(at: number): Reading {
    const guess = this.project(this.#anchor, at);
    if (this.#isManual) return guess;
    this.#hasBeenRead = true;
    const unscaled = this.#unscaled.read(guess.unscaled, at);
    const frame = guess.frame + (unscaled - guess.unscaled) / this.#periodMs;
    return { frame, scaled: this.#scaled.read(guess.scaled, at), unscaled };
  }

  time(at: number): Time {
    const reported = decodeTime(this.#anchor.now);
    if (this.#isManual) return reported;
    const { frame, scaled, unscaled } = this.read(at);
    return serialisable({
      // Rounding must not take a frame back when the anchor moves under a reading that stands still.
      frame: BigInt(Math.max(0, Math.floor(frame + 1e-3))),
      scaled: elapsedOf(scaled),
      unscaled: elapsedOf(unscaled),
      timeScale: reported.timeScale,
    });
  }

  #moveAnchor(now: Now, at: number): void {
    // A response that a pong has overtaken is old news.
    if (now.frame >= (this.#anchor.now?.frame ?? 0n)) this.#anchor = { now, at };
  }

  #slewFrom(before: Reading, at: number): void {
    const after = this.project(this.#anchor, at);
    this.#scaled.correct(before.scaled, after.scaled, at);
    this.#unscaled.correct(before.unscaled, after.unscaled, at);
  }
}
