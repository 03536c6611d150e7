import type { TaskSpec } from "../gen/frametide/v1/task_pb.js";
import type { Value } from "../value.js";
import { checkTask, FOREIGN_HANDLE, LEAF, type Task, type Traits } from "./task.js";

/** The value of a task. One that is left out has none. */
export type ValueOf<T> = T extends Task<{ value: infer V }> ? V : T extends undefined ? undefined : Value;

// Until a tree is started, the id of a task under its root is one of these marks, or 0 if nothing addresses it.
/** It delivers something, or can be resolved. */
const MARK_PART = 1n;
/** Its end is reported by `handle.each`. */
export const MARK_EACH = 2n;

function needsId({ kind, name }: TaskSpec): boolean {
  switch (kind.case) {
    case "promise":
    case "watch":
    case "loadChunks":
    case "view":
    case "loadAsset":
    case "loadScene":
      return true;
    case "listen":
      return !kind.value.once;
    default:
      // An id costs a repeat an event a round, which is of use only if the caller can tell whose it is.
      return kind.case === "repeat" && name !== "";
  }
}

/** Returns the specs of a group's tasks, marked where they need ids, and the traits of that group. */
export function adopt(children: readonly Task[], each = false): { tasks: TaskSpec[]; traits: Traits } {
  const traits = { ...LEAF };
  const tasks = children.map((child) => {
    checkTask("a group's task", child);
    const { below, depth, marked, hasView, owner } = child.traits;
    if (owner && traits.owner && owner !== traits.owner) throw new TypeError(FOREIGN_HANDLE);
    if (hasView && traits.hasView) throw new TypeError("frametide: the task has several views; start each on its own");
    const id = each ? MARK_EACH : needsId(child.spec) ? MARK_PART : 0n;
    traits.below += below + 1;
    traits.depth = Math.max(traits.depth, depth + 1);
    traits.marked ||= marked || id !== 0n;
    traits.hasView ||= hasView;
    traits.owner ??= owner;
    return id === 0n ? child.spec : { ...child.spec, id };
  });
  return { tasks, traits };
}

export function childrenOf({ kind }: TaskSpec): readonly TaskSpec[] {
  switch (kind.case) {
    case "whenAll":
    case "whenAny":
    case "sequence":
    case "fallback":
    case "transaction":
      return kind.value.tasks;
    case "ifElse":
      return [kind.value.then, kind.value.otherwise].filter((branch) => branch !== undefined);
    case "repeat":
    case "spawn":
      return kind.value.task ? [kind.value.task] : [];
    default:
      return [];
  }
}
