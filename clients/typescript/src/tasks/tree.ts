import type { TaskSpec } from "../gen/frametide/v1/task_pb.js";
import type { Value } from "../value.js";
import { include, LEAF, markOf, type Traits } from "./spec.js";
import { asTask, type Task } from "./task.js";

/** The value of a task. One that is left out has none. */
export type ValueOf<T> = T extends Task<{ value: infer V }> ? V : T extends undefined ? undefined : Value;

/** Returns the specs of a group's tasks, marked where they need ids, and the traits of that group. */
export function adopt(children: readonly Task[], each = false): { tasks: TaskSpec[]; traits: Traits } {
  const traits = { ...LEAF };
  const tasks = children.map((given) => {
    const child = asTask("a group's task", given);
    const id = markOf(child.spec, each);
    include(traits, child.traits, id);
    return id === 0n ? child.spec : { ...child.spec, id };
  });
  return { tasks, traits };
}
