// A result holds its error and the error holds the result, so the two share a module.
import { decodeHit, type Hit } from "./chunks/hit.js";
import { decodeColor, Materials, type Color } from "./chunks/materials.js";
import { errorToJson, inWords } from "./errors.js";
import { Outcome, Reason, type Completion, type TaskEvent } from "./gen/frametide/v1/event_pb.js";
import { shareClass } from "./realms.js";
import { serialisable } from "./serialisable.js";
import { TIMINGS, type Timing } from "./time.js";
import { decodeValue, type Value } from "./value.js";
import { decodeReport, type Report } from "./world.js";

/** How a task ended. */
export interface Result {
  /** From `task.named`. */
  readonly name: string;
  /** Why it did not succeed. Only `handle.settled`, `whenAllSettled` and `whenEach` give such results. */
  readonly error: TaskError | undefined;
  /** A group takes the value of the task that decided its end. */
  readonly value: Value;
  /** The place in its group of that deciding task. Of an `ifElse`, 0 for `then` and 1 for `otherwise`. */
  readonly index: number | undefined;
  /** Of the tasks of a `whenAll` or `transaction`, in argument order. They have the frame and timing of the group. */
  readonly results: readonly Result[];
  /** Of an edit or a scene that was applied, however its task ended; otherwise 0n. */
  readonly revision: bigint;
  /** Of an `inspect`. */
  readonly report: Report | undefined;
  /** Of a `getMaterials`, indexed by material. */
  readonly colors: readonly Color[];
  /** Of a `getMaterials`: those that have names, the built-in ones too. */
  readonly materials?: Materials;
  /** Of a `raycast` that hit. */
  readonly hit?: Hit;
  /** The frame in which it ended, or the last that had run. */
  readonly frame: bigint;
  /** Where in that frame, or undefined between frames. */
  readonly timing: Timing | undefined;
}

/** A {@link Result} whose fields in `R` are known more exactly. */
export type ResultOf<R> = R & WithValueOf<R>; // `R` is first, so that the methods of `results` are its own.

// `value` is replaced and not narrowed, since Value lists no objects. The test is for `any` so that the result of a task
// whose `R` is a type parameter stays assignable to Result.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type WithValueOf<R> = R extends { value: any } ? Omit<Result, "value"> & { readonly value: R["value"] } : Result;

/** Why a task failed. */
export type FailureReason =
  | "INVALID"
  | "NOT_FOUND"
  | "DUPLICATE"
  | "LIMIT"
  | "DENIED"
  | "WRONG_STATE"
  | "TIMEOUT"
  | "RAISED"
  | "STORAGE"
  | "CONDITION"
  | "UNAVAILABLE";

/** Why a task was cancelled. */
export type CancelReason =
  "REQUESTED" | "REPLACED" | "LOST_RACE" | "SIBLING_FAILED" | "PARENT_ENDED" | "OWNER_LEFT" | "WORLD_CLOSED";

/** `UNKNOWN` stands for a reason of a newer server. */
export type TaskReason = FailureReason | CancelReason | "UNKNOWN";

interface TaskErrorFacts {
  taskName?: string;
  cancelled?: boolean;
  damaged?: boolean;
  result?: Result;
}

/** A task failed or was cancelled. */
export class TaskError extends Error {
  override readonly name = "TaskError";
  readonly reason: TaskReason;
  /** What was wrong and where, or the message of a `fail`, a `reject` or a handler. */
  readonly detail: string;
  /** From `task.named`. */
  readonly taskName: string;
  readonly cancelled: boolean;
  /** With `STORAGE`: a stored record is damaged, so retrying cannot help. */
  readonly damaged: boolean;
  /** The rest of what the kernel said, such as `index` and `revision`, if the task reached it. */
  readonly result: Result | undefined;

  constructor(reason: TaskReason, detail: string, facts: TaskErrorFacts = {}) {
    const { taskName = "", cancelled = false, damaged = false, result } = facts;
    const task = taskName ? `task ${JSON.stringify(taskName)}` : "task";
    super(`frametide: ${task} ${cancelled ? "cancelled" : "failed"} ${inWords(reason, detail)}`);
    this.reason = reason;
    this.detail = detail;
    this.taskName = taskName;
    this.cancelled = cancelled;
    this.damaged = damaged;
    // Not enumerable, since the result refers back to this error.
    Object.defineProperty(this, "result", { value: result, enumerable: false });
  }

  /** @internal */
  toJSON(): object {
    return errorToJson(this);
  }
}
shareClass(TaskError, "TaskError");

/** Tests for a {@link TaskError} with one of the reasons, or with any if none is given. */
export function isTaskError<R extends TaskReason>(error: unknown, ...reasons: R[]): error is TaskError & { reason: R } {
  return error instanceof TaskError && (reasons.length === 0 || reasons.includes(error.reason as R));
}

const NONE: readonly never[] = Object.freeze([]);

export function decodeResult(completion: Completion, event?: TaskEvent): Result {
  const { name, results, materialColors, outcome } = completion;
  const result: { -readonly [K in keyof Result]: Result[K] } = {
    name,
    error: undefined,
    value: decodeValue(completion.value),
    index: completion.index,
    results: results.length > 0 ? results.map((each) => decodeResult(each, event)) : NONE,
    revision: completion.revision,
    report: completion.report && decodeReport(completion.report),
    colors: materialColors.length > 0 ? materialColors.map(decodeColor) : NONE,
    frame: event?.frame ?? 0n,
    timing: event && TIMINGS[event.timing - 1],
  };
  if (materialColors.length > 0) result.materials = new Materials(completion.materials);
  if (completion.hit) result.hit = decodeHit(completion.hit);
  if (outcome !== Outcome.SUCCEEDED) {
    const reason = (Reason[completion.reason] as TaskReason | undefined) ?? "UNKNOWN";
    const facts = { taskName: name, cancelled: outcome === Outcome.CANCELLED, damaged: completion.damaged, result };
    result.error = new TaskError(reason, completion.message, facts);
  }
  return serialisable(result);
}
