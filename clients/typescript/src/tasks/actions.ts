import { finite, refuse, text, uint64, type Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import { Handle } from "../session/handle.js";
import { encodeDuration, type Duration } from "../time.js";
import { encodeOptionalValue, encodeValue, type ValueInput } from "../value.js";
import type { Report } from "../world.js";
import { LEAF } from "./spec.js";
import { taskOf, type Kind, type Task } from "./task.js";

/** A task whose value is a number. */
export type Counted = Task<{ value: number }>;

/** Returns a task that names a handle, and so may be started only by its session. */
function naming<R>(handle: Handle, kind: (id: bigint) => Kind): Task<R> {
  if (!(handle instanceof Handle)) refuse("the handle", handle, "what session.start returned");
  return taskOf(kind(handle.run.id), { ...LEAF, owner: handle.run.owner.token });
}

/** Succeeds at once with a value. */
export function done<V extends ValueInput = undefined>(value?: V): Task<{ value: V }> {
  return taskOf({ case: "done", value: encodeValue("the value", value) });
}

/** Fails at once with `RAISED` and this message. */
export function fail(message: string): Task<{ value: never }> {
  return taskOf({ case: "fail", value: text("the message", message) });
}

/**
 * Ends as the task of a handle ends, or ended. Cancelling a ref leaves that task running. The kernel remembers a
 * session's latest ended tasks, 4,096 by default; a ref to an older one fails with `NOT_FOUND`.
 */
export function ref<R>(handle: Handle<R>): Task<R extends { value: infer V } ? { value: V } : unknown> {
  return naming(handle, (id) => ({ case: "ref", value: id }));
}

/** Waits until its session runs {@link resolve} or {@link reject} on its handle. */
export function promise(): Task {
  return taskOf({ case: "promise", value: {} });
}

function promiseIn(handle: Handle): bigint {
  const [only, another] = handle.run.parts.filter((part) => part.kind === "promise");
  if (another) throw new TypeError("frametide: the task has several promises; start each on its own, and use ref");
  return (only ?? handle.run).id;
}

/** Makes the one {@link promise} in a handle's tree succeed, and fails with `NOT_FOUND` if that is not running. */
export function resolve(handle: Handle, value?: ValueInput): Task {
  const encoded = encodeOptionalValue(value);
  const result = encoded && ({ case: "value", value: encoded } as const);
  return naming(handle, () => ({ case: "resolve", value: { id: promiseIn(handle), result } }));
}

/** Like {@link resolve}, but fails the promise with `RAISED` and this message. */
export function reject(handle: Handle, message: string): Task {
  const result = { case: "error", value: text("the message", message) } as const;
  return naming(handle, () => ({ case: "resolve", value: { id: promiseIn(handle), result } }));
}

/** Cancels the task of a handle, as a step of a tree. Its value is 1, or 0 if that task had ended. */
export function cancel(handle: Handle): Counted {
  return naming(handle, (id) => ({ case: "cancel", value: { target: { case: "id", value: id } } }));
}

/** Cancels the session's tasks in a scope, but not the tree that it is part of. Its value is how many they were. */
export function cancelScope(scope: string): Counted {
  return taskOf({ case: "cancel", value: { target: { case: "scope", value: text("the scope", scope) } } });
}

/** Like {@link cancelScope}, for the task that holds a key. */
export function cancelKey(key: string): Counted {
  return taskOf({ case: "cancel", value: { target: { case: "key", value: text("the key", key) } } });
}

/** Like {@link cancelScope}, for all of the session's tasks. */
export function cancelAll(): Counted {
  return taskOf({ case: "cancel", value: { target: { case: "all", value: {} } } });
}

function timeScale(scale: number, scope: string | undefined, hold: boolean): Task {
  if (scope !== undefined) text("the scope", scope);
  return taskOf({ case: "setTimeScale", value: { scale: finite("the time scale", scale), scope, hold } });
}

/**
 * Sets the speed of scaled time from the next frame on: from 0, which pauses, to 100. With a scope, only for that
 * scope of the session, on top of the world's scale.
 */
export function setTimeScale(scale: number, scope?: string): Task {
  return timeScale(scale, scope, false);
}

/** Multiplies a time scale until it is cancelled, so a player who pauses and drops out leaves nothing paused. */
export function holdTimeScale(scale: number, scope?: string): Task {
  return timeScale(scale, scope, true);
}

/** How a step of a lockstep world waits for its participants. */
export interface StepOptions {
  /** The client names that must have joined before it begins. */
  readonly participants?: readonly string[];
  /** How long one round may wait, in wall time, before the step fails with `TIMEOUT`; 30 seconds. */
  readonly maxWait?: Duration | undefined;
}

const STEP_KEYS: Keys<StepOptions> = { participants: true, maxWait: true };

type StepFields = Extract<Kind, { case: "step" }>["value"];

function stepKind(fields: Pick<StepFields, "length" | "maxFrames">, options: StepOptions = {}): Kind {
  checkOptions("a step's options object", options, STEP_KEYS);
  const { participants = [], maxWait } = options;
  const value = {
    length: fields.length,
    maxFrames: fields.maxFrames,
    participants: participants.map((name) => text("a participant's name", name)),
    maxWait: maxWait === undefined ? undefined : encodeDuration("maxWait", maxWait),
  };
  return { case: "step", value };
}

/** Runs frames of a manual world, and ends after all that they caused. It must be a root. */
export function step(frames: Count = 1, options?: StepOptions): Task {
  return taskOf(stepKind({ length: { case: "frames", value: uint64("the number of frames", frames) } }, options));
}

/** Like {@link step}, for as many frames as an unscaled delay of this length takes. */
export function stepFor(duration: Duration, options?: StepOptions): Task {
  const value = encodeDuration("the duration", duration);
  return taskOf(stepKind({ length: { case: "duration", value } }, options));
}

/** Like {@link step}, until the task of a handle has ended. It fails with `LIMIT` after `maxFrames`: 216,000. */
export function stepUntil(handle: Handle, maxFrames: Count = 0, options?: StepOptions): Task {
  return naming(handle, (id) =>
    stepKind({ length: { case: "until", value: id }, maxFrames: uint64("maxFrames", maxFrames) }, options),
  );
}

/** Like {@link stepUntil}, until the participant of a lockstep world with this client name has joined and left. */
export function stepUntilDone(participant: string, maxFrames: Count = 0, options?: StepOptions): Task {
  const length = { case: "untilDone", value: text("the participant's name", participant) } as const;
  return taskOf(stepKind({ length, maxFrames: uint64("maxFrames", maxFrames) }, options));
}

/** Like {@link step}, for a single frame that lasts this long instead of one period. */
export function stall(duration: Duration): Task {
  return taskOf({ case: "step", value: { delta: encodeDuration("the duration", duration) } });
}

/** Reports on the world and what is running in it. With a prefix, also on the variables whose names begin so. */
export function inspect(variablePrefix?: string): Task<{ report: Report }> {
  if (variablePrefix !== undefined) text("the prefix", variablePrefix);
  return taskOf({ case: "inspect", value: { variablePrefix } });
}
