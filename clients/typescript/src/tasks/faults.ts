import { text, uint64, type Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import { taskOf, type Task } from "./task.js";

/** What {@link inject} does to the tasks that it hits. */
export interface Fault {
  /** Hits only those whose path or method begins with this. */
  readonly prefix?: string;
  /** They start this many frames late. */
  readonly delayFrames?: Count;
  /** They then fail with this message, as they would by a real fault. */
  readonly fail?: string;
  /** The task succeeds once it has hit this many. Without a count it runs until it is cancelled. */
  readonly count?: Count;
}

const FAULT_KEYS: Keys<Fault> = { prefix: true, delayFrames: true, fail: true, count: true };

/** Delays or fails the world's tasks of one kind while it runs. The kind is as the contract and reports name it. */
export function inject(
  kind: "load_asset" | "load_scene" | "load_chunks" | "view" | "edit" | "call",
  fault: Fault,
): Task {
  checkOptions("the fault", fault, FAULT_KEYS);
  const { prefix = "", delayFrames = 0, fail = "", count = 0 } = fault;
  const value = {
    kind: text("the kind", kind),
    prefix: text("the prefix", prefix),
    delayFrames: uint64("delayFrames", delayFrames),
    fail: text("the message", fail),
    count: uint64("the count", count),
  };
  return taskOf({ case: "inject", value });
}
