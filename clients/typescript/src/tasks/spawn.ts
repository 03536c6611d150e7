import { text } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import type { Counted } from "./actions.js";
import { asTask, taskOf, type Task } from "./task.js";
import { adopt } from "./tree.js";

export interface SpawnOptions {
  /** The world runs one task for a key, and a second fails with `DUPLICATE`. The default is a new key. */
  readonly key?: string;
  /** Cancels the task that has the key, and takes its place. */
  readonly replace?: boolean;
  /** In a persistent world, the task goes on after a restart, from where it was. */
  readonly saved?: boolean;
}

const SPAWN_KEYS: Keys<SpawnOptions> = { key: true, replace: true, saved: true };

/**
 * Hands a task to the world, so that it outlives the session, and succeeds at once. Admins only. The task can deliver
 * nothing and name no handle, since no session has it.
 */
export function spawn(task: Task, options: SpawnOptions = {}): Task {
  checkOptions("spawn's options object", options, SPAWN_KEYS);
  const { key = "", replace, saved } = options;
  const root = asTask("the spawned task", task);
  const { traits } = adopt([root]);
  const value = { task: root.spec, key: text("the key", key), replace, saved };
  return taskOf({ case: "spawn", value }, { ...traits, hasView: false });
}

/** Cancels the world's task that was spawned under a key. Its value is 1, or 0 if there was none. Admins only. */
export function cancelSpawned(key: string): Counted {
  return taskOf({ case: "cancel", value: { target: { case: "spawned", value: text("the key", key) } } });
}
