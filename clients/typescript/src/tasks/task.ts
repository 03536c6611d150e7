import { create, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { choice, refuse, text } from "../arguments.js";
import { TaskSpecSchema, type TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { isObject } from "../realms.js";
import { CLOCKS, encodeDuration, TIMINGS, type Clock, type Duration, type Timing } from "../time.js";
import { copyMessage, specFromJson, specToJson } from "./copies.js";
import { LEAF, traitsOf, type Traits } from "./spec.js";

/** Bounds a log line, since sharing subtrees makes a tree of any size cheap to build. */
const MOST_LOGGED_TASKS = 1000;

type Inspect = (value: unknown, options: object) => string;

/**
 * Describes a wait, an action, a load, or a tree of them. It is immutable: its methods return a changed copy, and it
 * can be started any number of times. `R` is what its result is known to hold.
 */
export class Task<R = unknown> {
  /** Only carries `R`. */
  declare protected readonly yields: R;
  /** @internal Shared between copies, so never written. */
  readonly spec: TaskSpec;
  /** @internal */
  readonly traits: Traits;
  #encoded: Uint8Array | undefined;

  /** @internal */
  constructor(spec: TaskSpec, traits: Traits) {
    this.spec = spec;
    this.traits = traits;
  }

  /** Labels the task in results, errors, deliveries and reports. */
  named(name: string): Task<R> {
    return this.with({ name: text("a task's name", name) });
  }

  /** Sets where in the frame the task's waits end. Tasks below it inherit that. The default is `update`. */
  at(timing: Timing): Task<R> {
    return this.with({ timing: choice("the timing", timing, TIMINGS) });
  }

  /** Sets the clock of the task's delays and periods. Tasks below it inherit that. The default is `scaled`. */
  on(clock: Clock): Task<R> {
    return this.with({ clock: choice("the clock", clock, CLOCKS) });
  }

  /** Stops the task and fails it with `TIMEOUT` after this long. On the default clock it fires in a paused world too. */
  timeout(duration: Duration, clock: Clock = "unscaled"): Task<R> {
    return this.with({
      timeout: encodeDuration("the timeout", duration),
      timeoutClock: choice("the timeout's clock", clock, CLOCKS),
    });
  }

  /** Puts a root in a scope of its session, whose tasks are cancelled or slowed together. See also `session.scope`. */
  inScope(scope: string): Task<R> {
    return this.with({ scope: text("the scope", scope) });
  }

  /** Makes a root fail with `DUPLICATE` if its session is running another with this key. */
  keyed(key: string): Task<R> {
    return this.with({ key: text("the key", key), replace: false });
  }

  /** Like {@link keyed}, but cancels the other task with `REPLACED` and takes its place. */
  replacing(key: string): Task<R> {
    return this.with({ key: text("the key", key), replace: true });
  }

  /** Returns the task in the contract's JSON, which {@link taskFrom} reads. */
  toJSON(): object {
    return specToJson(this.spec);
  }

  /** Returns the text of {@link toJSON}, or only the size of a large tree. */
  toString(): string {
    return JSON.stringify(this.#logged());
  }

  /** @internal Has Node log the contract's JSON, and not the fields of protobuf's messages. */
  [Symbol.for("nodejs.util.inspect.custom")](_depth: number, options: object, inspect: Inspect): string {
    return `Task ${inspect(this.#logged(), { ...options, depth: null })}`;
  }

  /** @internal The spec's bytes, which serve every start if no task under it needs an id. */
  get encoded(): Uint8Array {
    return (this.#encoded ??= toBinary(TaskSpecSchema, this.spec));
  }

  /** @internal */
  with(fields: Partial<TaskSpec>): Task<R> {
    return new Task({ ...this.spec, ...fields }, this.traits);
  }

  #logged(): object {
    const { below } = this.traits;
    return below < MOST_LOGGED_TASKS ? this.toJSON() : { [this.spec.kind.case ?? ""]: `${below} tasks` };
  }
}

export type Kind = NonNullable<Exclude<MessageInitShape<typeof TaskSpecSchema>, TaskSpec>["kind"]>;

export function taskOf<R>(kind: Kind, traits: Traits = LEAF): Task<R> {
  return new Task(create(TaskSpecSchema, { kind }), traits);
}

/** Returns a task, or rebuilds one from a copy. */
export function asTask(what: string, given: unknown): Task {
  if (given instanceof Task) return given;
  const wanted = "a Task, such as delay(50); for a started one, use ref(handle)";
  if (!isObject(given) || Array.isArray(given)) refuse(what, given, wanted);
  try {
    if (isObject(given.traits)) {
      return new Task(copyMessage(TaskSpecSchema, given.spec), { ...LEAF, ...given.traits });
    }
    const spec = specFromJson(given);
    return new Task(spec, traitsOf(spec));
  } catch (error) {
    refuse(what, given, `${wanted}. It is no copy of one: ${(error as Error).message}`);
  }
}

/**
 * Rebuilds a task from its structured clone or its parsed JSON. Sessions and groups take such copies as they are, so
 * this is needed only to call a task's methods.
 */
export function taskFrom<R = unknown>(copy: Task<R> | object): Task<R> {
  return asTask("the copy", copy) as Task<R>;
}
