import type { TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { Countdown } from "./countdown.js";
import type { WorldClock } from "./world-clock.js";

const MOST_SCALE = 100;

/** A running root. Its session calls `release` when it ends. */
interface Root {
  release: (() => void) | undefined;
}

interface ScopeState {
  /** The last scale that was set. */
  scale: number;
  /** The scales that are being held, by their roots. */
  readonly holds: Map<Root, number>;
  readonly countdowns: Set<Countdown>;
}

function scaleOf({ scale, holds }: ScopeState): number {
  for (const held of holds.values()) scale *= held;
  return Math.min(scale, MOST_SCALE);
}

/**
 * Keeps a session's countdowns in step with the scales of their scopes. It knows the scales that roots set or hold, and
 * not those inside a tree, whose moment it cannot know.
 */
export class Countdowns {
  readonly #clock: WorldClock;
  /** Only the scopes that have a countdown, a hold, or a scale other than 1. */
  readonly #scopes = new Map<string, ScopeState>();

  constructor(clock: WorldClock) {
    this.#clock = clock;
  }

  /** Takes a root that is being sent, and that has a handle. Returns its countdown, if it is a wait. */
  add(spec: TaskSpec, root: Root): Countdown | undefined {
    const countdown = Countdown.of(spec, this.#clock);
    if (!countdown) return undefined;
    const state = this.#stateOf(spec.scope);
    state.countdowns.add(countdown);
    countdown.rescale(scaleOf(state));
    root.release = () => {
      state.countdowns.delete(countdown);
      this.#forgetIfPlain(spec.scope, state);
    };
    return countdown;
  }

  /** Takes any root that is being sent. A hold that is forgotten does not count, since its end is not reported. */
  noteScale({ kind }: TaskSpec, root?: Root): void {
    if (kind.case !== "setTimeScale") return;
    const { scope, scale = 1, hold } = kind.value;
    if (scope === undefined || scale < 0 || scale > MOST_SCALE) return;
    if (!hold) {
      this.#change(scope, (state) => (state.scale = scale));
    } else if (root) {
      this.#change(scope, (state) => state.holds.set(root, scale));
      root.release = this.#change.bind(this, scope, (state) => state.holds.delete(root));
    }
  }

  #change(scope: string, change: (state: ScopeState) => void): void {
    const state = this.#stateOf(scope);
    change(state);
    const scale = scaleOf(state);
    for (const countdown of state.countdowns) countdown.rescale(scale);
    this.#forgetIfPlain(scope, state);
  }

  #stateOf(scope: string): ScopeState {
    const state = this.#scopes.get(scope) ?? { scale: 1, holds: new Map(), countdowns: new Set() };
    this.#scopes.set(scope, state);
    return state;
  }

  #forgetIfPlain(scope: string, { scale, holds, countdowns }: ScopeState): void {
    if (scale === 1 && holds.size === 0 && countdowns.size === 0) this.#scopes.delete(scope);
  }
}
