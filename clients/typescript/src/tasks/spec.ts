// The shape of a tree of specs.
import type { TaskSpec } from "../gen/frametide/v1/task_pb.js";

/** What starting a tree needs to know without walking it. */
export interface Traits {
  /** Tasks under the root. */
  readonly below: number;
  /** Levels under the root. */
  readonly depth: number;
  /** Some task under the root needs an id. */
  readonly marked: boolean;
  readonly hasView: boolean;
  /** The `token` of the session whose handles the tree names, if any. */
  readonly owner: string | undefined;
}

export const LEAF: Traits = { below: 0, depth: 0, marked: false, hasView: false, owner: undefined };

export const FOREIGN_HANDLE =
  "frametide: the task names a handle of another session; sessions share variables, calls and signals";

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

/** Returns the id that a spec has below a root. `each` is set if its group is a `whenEach`. */
export function markOf(spec: TaskSpec, each: boolean): bigint {
  return each ? MARK_EACH : needsId(spec) ? MARK_PART : 0n;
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

/** Adds a task, whose spec has been given its mark, to the traits of its group. */
export function include(group: { -readonly [K in keyof Traits]: Traits[K] }, child: Traits, mark: bigint): void {
  const { below, depth, marked, hasView, owner } = child;
  if (owner && group.owner && owner !== group.owner) throw new TypeError(FOREIGN_HANDLE);
  if (hasView && group.hasView) throw new TypeError("frametide: the task has several views; start each on its own");
  group.below += below + 1;
  group.depth = Math.max(group.depth, depth + 1);
  group.marked ||= marked || mark !== 0n;
  group.hasView ||= hasView;
  group.owner ??= owner;
}

/** Works out the traits of a marked tree that names no handle. */
export function traitsOf(spec: TaskSpec): Traits {
  const traits = { ...LEAF, hasView: spec.kind.case === "view" };
  for (const child of childrenOf(spec)) include(traits, traitsOf(child), child.id);
  return spec.kind.case === "spawn" ? { ...traits, hasView: false } : traits;
}
