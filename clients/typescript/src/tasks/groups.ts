import { choice, refuse, uint64, type Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import type { Result, ResultOf } from "../result.js";
import { encodeDuration, type Duration } from "../time.js";
import type { Value } from "../value.js";
import { taskOf, type Task } from "./task.js";
import { adopt, type ValueOf } from "./tree.js";

type Results<T extends readonly Task[]> = { [K in keyof T]: T[K] extends Task<infer R> ? ResultOf<R> : never };
type Settled<T extends readonly Task[]> = { [K in keyof T]: Result };

/**
 * Waits for all of the tasks, whose results are then in `results`. The first that does not succeed cancels the
 * others, and the group ends as it did.
 */
export function whenAll<T extends readonly Task[]>(...children: T): Task<{ results: Results<T> }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "whenAll", value: { tasks } }, traits);
}

/** Waits for all of the tasks, however they end, and succeeds. Each of `results` has its `error`. */
export function whenAllSettled<T extends readonly Task[]>(...children: T): Task<{ results: Settled<T> }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "whenAll", value: { tasks, settle: true } }, traits);
}

/** Like {@link whenAllSettled}, and also reports each task to `handle.each()` as it ends. */
export function whenEach<T extends readonly Task[]>(...children: T): Task<{ results: Settled<T> }> {
  const { tasks, traits } = adopt(children, true);
  return taskOf({ case: "whenAll", value: { tasks, settle: true } }, traits);
}

/**
 * Ends as the first of the tasks ends, and cancels the others. `index` says which it was. To keep a loser running,
 * start it on its own and race a `ref` to it.
 */
export function whenAny<T extends readonly Task[]>(...children: T): Task<{ index: number; value: ValueOf<T[number]> }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "whenAny", value: { tasks } }, traits);
}

/**
 * Runs the tasks one after another, until one does not succeed. It ends as the last that ran. No other session comes
 * between actions with no wait between them, but a failure undoes nothing: for all or none, use {@link transaction}.
 */
export function sequence<T extends readonly Task[]>(
  ...children: T
): Task<{ value: T extends readonly [...unknown[], infer Last] ? ValueOf<Last> : Value }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "sequence", value: { tasks } }, traits);
}

/** Unity's name for {@link sequence}. */
export const coroutine = sequence;

/**
 * Runs `check`, `set`, `add`, `emit`, `spawn` and `cancelSpawned` tasks, and at most one `edit`, in order and all or
 * none. If one fails, nothing has happened, and the transaction fails as it did, with its `index`. If it changes
 * anything that is saved, it ends once that is on disk.
 */
export function transaction<T extends readonly Task[]>(...children: T): Task<{ results: Results<T> }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "transaction", value: { tasks } }, traits);
}

/** Runs the tasks one after another, until one does not fail: try and catch. It ends as the last that ran. */
export function fallback<T extends readonly Task[]>(
  ...children: T
): Task<{ index: number; value: ValueOf<T[number]> }> {
  const { tasks, traits } = adopt(children);
  return taskOf({ case: "fallback", value: { tasks } }, traits);
}

/**
 * Runs a task for a number of rounds, which may be `Infinity`, and stops at the first that does not succeed. If it is
 * a root or is named, it reports each round as progress.
 */
export function repeat(rounds: Count, task: Task): Task {
  return loop(rounds, [task]);
}

const MISSED = ["skip", "burst"] as const;

export interface PeriodOptions {
  /**
   * What becomes of rounds whose deadlines have passed. By default they are made up, one a frame. With `skip` one round
   * runs, and the next is at the first deadline still to come. With `burst` they are made up at once.
   */
  readonly missed?: (typeof MISSED)[number] | undefined;
}

const PERIOD_KEYS: Keys<PeriodOptions> = { missed: true };

/** Like {@link repeat}, with round n starting n periods after the repeat did, so that it never drifts. */
export function every(period: Duration, rounds: Count, task: Task, options: PeriodOptions = {}): Task {
  return loop(rounds, [task], scheduleOf(period, options));
}

/** Like {@link every} with nothing to run: its rounds only report progress. */
export function ticker(period: Duration, rounds: Count = Infinity, options: PeriodOptions = {}): Task {
  return loop(rounds, [], scheduleOf(period, options));
}

interface Schedule {
  readonly every: ReturnType<typeof encodeDuration>;
  readonly missed: number;
}

function scheduleOf(period: Duration, options: PeriodOptions): Schedule {
  checkOptions("a loop's options object", options, PERIOD_KEYS);
  const { missed } = options;
  return {
    every: encodeDuration("the period", period),
    missed: missed === undefined ? 0 : choice("missed", missed, MISSED),
  };
}

function loop(rounds: Count, body: Task[], schedule?: Schedule): Task {
  // The contract's 0 means no end, which a computed count must not become.
  if (rounds < 1) refuse("the number of rounds", rounds, "1 or more, or Infinity");
  const count = rounds === Infinity ? 0n : uint64("the number of rounds", rounds);
  const { tasks, traits } = adopt(body);
  if (traits.hasView) throw new TypeError("frametide: a view cannot be repeated; open it once and move it");
  return taskOf({ case: "repeat", value: { task: tasks[0], count, ...schedule } }, traits);
}
