import type { TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { CLOCKS, decodeDuration } from "../time.js";
import type { Reading } from "./estimator.js";
import type { Arrival, WorldClock } from "./world-clock.js";

/** The largest number below 1. Only the kernel can say that a wait has ended. */
const ALMOST_ONE = 1 - Number.EPSILON / 2;

/** What a wait waits for: one of the clocks to advance by `length`, or to reach `deadline`. */
type Goal = { readonly clock: keyof Reading } & ({ readonly length: number } | { readonly deadline: number });

function goalOf({ kind, clock: wireClock }: TaskSpec): Goal | undefined {
  // The real clock keeps pace with the unscaled one, unless the world is overloaded.
  const clock = (CLOCKS[wireClock - 1] ?? "scaled") === "scaled" ? "scaled" : "unscaled";
  switch (kind.case) {
    case "delay":
      return { clock, length: decodeDuration(kind.value).ms };
    case "atTime":
      return { clock, deadline: decodeDuration(kind.value).ms };
    case "delayFrames":
      return { clock: "frame", length: Number(kind.value) };
    case "atFrame":
      return { clock: "frame", deadline: Number(kind.value) };
    default:
      return undefined;
  }
}

/** Estimates how far one running wait has got. */
export class Countdown {
  readonly #clock: WorldClock;
  readonly #goal: Goal;
  /** When the wait started, or its scope's scale last changed. */
  #since: Arrival;
  #passedBefore = 0;
  #scopeScale = 1;
  #progress = 0;

  /** Returns nothing unless the task is a wait for a time or a frame. */
  static of(spec: TaskSpec, clock: WorldClock): Countdown | undefined {
    const goal = goalOf(spec);
    return goal && new Countdown(clock, goal);
  }

  private constructor(clock: WorldClock, goal: Goal) {
    this.#clock = clock;
    this.#goal = goal;
    this.#since = clock.arrival();
  }

  get progress(): number {
    const goal = this.#goal;
    const now = this.#clock.read()[goal.clock];
    const since = this.#clock.readAt(this.#since)?.[goal.clock] ?? now;
    const length = "length" in goal ? goal.length : goal.deadline - since;
    const passed = this.#passedBefore + Math.max(0, now - since) * this.#scopeScale;
    this.#progress = Math.max(this.#progress, Math.min(ALMOST_ONE, length > 0 ? passed / length : 1));
    return this.#progress;
  }

  /** Takes a scale of its scope that is being sent. Only a delay in scaled time follows it. */
  rescale(scopeScale: number): void {
    if (this.#goal.clock !== "scaled" || !("length" in this.#goal) || scopeScale === this.#scopeScale) return;
    const change = this.#clock.arrival();
    const [from, to] = [this.#clock.readAt(this.#since), this.#clock.readAt(change)];
    if (from && to) this.#passedBefore += Math.max(0, to.scaled - from.scaled) * this.#scopeScale;
    this.#since = change;
    this.#scopeScale = scopeScale;
  }
}
