import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { choice, refuse, text } from "../arguments.js";
import { TaskSpecSchema, type TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { CLOCKS, encodeDuration, TIMINGS, type Clock, type Duration, type Timing } from "../time.js";

/** What starting a tree needs to know without walking it. */
export interface Traits {
  /** Tasks under the root. */
  readonly below: number;
  /** Levels under the root. */
  readonly depth: number;
  /** Some task under the root needs an id. */
  readonly marked: boolean;
  readonly hasView: boolean;
  /** The session whose handles the tree names, if any. */
  readonly owner: object | undefined;
}

export const LEAF: Traits = { below: 0, depth: 0, marked: false, hasView: false, owner: undefined };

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
  /** @internal The spec's bytes, kept from the first start if no task under it needs an id. */
  encoded: Uint8Array | undefined;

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

  /** @internal */
  with(fields: Partial<TaskSpec>): Task<R> {
    return new Task({ ...this.spec, ...fields }, this.traits);
  }
}

export type Kind = NonNullable<Exclude<MessageInitShape<typeof TaskSpecSchema>, TaskSpec>["kind"]>;

export function taskOf<R>(kind: Kind, traits: Traits = LEAF): Task<R> {
  return new Task(create(TaskSpecSchema, { kind }), traits);
}

export function checkTask(what: string, task: Task): void {
  if (!(task instanceof Task)) refuse(what, task, "a Task, such as delay(50); for a started one, use ref(handle)");
}

export const FOREIGN_HANDLE =
  "frametide: the task names a handle of another session; sessions share variables, calls and signals";
