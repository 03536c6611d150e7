/* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- only the caller knows what another session sends */
import { text } from "../arguments.js";
import { encodeOptionalValue, type ValueInput } from "../value.js";
import { taskOf, type Task } from "./task.js";

/**
 * Asks whoever serves a method, and succeeds with the reply, which `V` describes but nothing checks. It fails with
 * `RAISED` if the handler throws, and with `UNAVAILABLE` if nobody serves the method or the serve ends first.
 */
export function call<V = unknown>(method: string, value?: ValueInput): Task<{ value: V }> {
  return taskOf({ case: "call", value: { method: text("the method", method), value: encodeOptionalValue(value) } });
}

/** Succeeds at once, and sends a signal to all who listen to its topic. They get it at the end of the frame. */
export function emit(topic: string, value?: ValueInput): Task {
  return taskOf({ case: "emit", value: { topic: text("the topic", topic), value: encodeOptionalValue(value) } });
}

/**
 * Delivers the signals of a topic to `handle.signals()`, until it is cancelled. A topic that ends in a slash stands
 * for all that begin with it.
 */
export function listen(topic: string): Task {
  return taskOf({ case: "listen", value: { topic: text("the topic", topic) } });
}

/** Waits for the next signal that {@link listen} would deliver, and succeeds with its value. */
export function nextSignal<V = unknown>(topic: string): Task<{ value: V }> {
  return taskOf({ case: "listen", value: { topic: text("the topic", topic), once: true } });
}
