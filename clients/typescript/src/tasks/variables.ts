import { create, fromJson, toJson, type JsonObject } from "@bufbuild/protobuf";
import { double, refuse, show, text } from "../arguments.js";
import { ConditionSchema, type Condition as WireCondition } from "../gen/frametide/v1/task_pb.js";
import { isObject } from "../realms.js";
import { encodeOptionalValue, encodeValue, type ValueInput } from "../value.js";
import type { Counted } from "./actions.js";
import { copyMessage } from "./copies.js";
import { taskOf, type Task } from "./task.js";
import { adopt, type ValueOf } from "./tree.js";

type Test = WireCondition["test"];

/** One test of one variable: a second throws, unless it tightens a bound. It is immutable. Make one with {@link variable}. */
export class Condition {
  /** @internal */
  readonly wire: WireCondition;

  /** @internal */
  constructor(wire: WireCondition) {
    this.wire = wire;
  }

  /** Tests that the variable has this kind and content. */
  equals(value: ValueInput): Condition {
    return this.#testing({ case: "equalTo", value: encodeValue("the value", value) });
  }

  /** Tests that the variable is a number, and this or more. */
  atLeast(least: number): Condition {
    return this.#testing({ case: "atLeast", value: double("the bound", least) });
  }

  /** Tests that the variable is a number, and this or less. */
  atMost(most: number): Condition {
    return this.#testing({ case: "atMost", value: double("the bound", most) });
  }

  /** Holds when this does not. */
  not(): Condition {
    return new Condition({ ...this.wire, negate: !this.wire.negate });
  }

  /** @internal */
  toJSON(): unknown {
    return toJson(ConditionSchema, this.wire);
  }

  #testing(test: Test): Condition {
    const { variable: name, test: earlier, negate } = this.wire;
    if (earlier.case !== undefined && (negate || !tightens(test, earlier))) {
      const subject = `variable(${show(name)})`;
      const range = `sequence(check(${subject}.atLeast(low)), check(${subject}.atMost(high)))`;
      throw new TypeError(`frametide: a condition has one test; for a range, use ${range}`);
    }
    return new Condition({ ...this.wire, test });
  }
}

/** Whether a test holds only when an earlier one does, so that nothing is lost by replacing that. */
function tightens(test: Test, earlier: Test): boolean {
  if (test.case === "atLeast" && earlier.case === "atLeast") return test.value >= earlier.value;
  return test.case === "atMost" && earlier.case === "atMost" && test.value <= earlier.value;
}

function nameOf(name: string): string {
  return text("the variable's name", name);
}

/** Returns a condition, or rebuilds one from its structured clone or its parsed JSON. */
function checked(given: unknown): Condition {
  if (given instanceof Condition) return given;
  if (isObject(given) && "wire" in given) return new Condition(copyMessage(ConditionSchema, given.wire));
  if (isObject(given) && "variable" in given) return new Condition(fromJson(ConditionSchema, given as JsonObject));
  refuse("the condition", given, 'one that the kernel can test, such as variable("hp").atMost(0)');
}

function write(name: string, value: ValueInput): { variable: string; value?: ReturnType<typeof encodeValue> } {
  return { variable: nameOf(name), value: encodeOptionalValue(value) };
}

/** A condition that holds if the variable has a value other than false, zero and empty. */
export function variable(name: string): Condition {
  return new Condition(create(ConditionSchema, { variable: nameOf(name) }));
}

/** Reads a variable of the world. A missing one gives `undefined`. */
export function get(name: string): Task {
  return taskOf({ case: "get", value: nameOf(name) });
}

/** Writes a variable of the world. `undefined` removes it. */
export function set(name: string, value: ValueInput): Task {
  return taskOf({ case: "set", value: write(name, value) });
}

/**
 * Writes a variable and runs until it is cancelled. Then it removes the variable, unless that has been written since:
 * a presence that cannot outlive its session. It is not a lock: it overwrites whatever another session holds.
 */
export function hold(name: string, value: Exclude<ValueInput, undefined>): Task {
  return taskOf({ case: "hold", value: write(name, value) });
}

/** Adds to a number variable, where a missing one counts as 0. Its value is the sum. */
export function add(name: string, amount: number): Counted {
  return taskOf({ case: "add", value: { variable: nameOf(name), amount: double("the amount", amount) } });
}

/** Delivers the variables whose names begin with a prefix to `handle.changes()`, until it is cancelled. */
export function watch(prefix: string): Task {
  return taskOf({ case: "watch", value: { prefix: text("the prefix", prefix) } });
}

/** Waits until a write changes a variable. Its value is the variable's when it ends. */
export function waitChanged(name: string): Task {
  return taskOf({ case: "waitChanged", value: { variable: nameOf(name) } });
}

/** Waits until a condition holds at a turn of the task's timing. Its value is the variable's at that moment. */
export function waitUntil(condition: Condition): Task {
  return taskOf({ case: "waitUntil", value: checked(condition).wire });
}

/** Unity's name for {@link waitUntil} with the opposite condition. */
export function waitWhile(condition: Condition): Task {
  return waitUntil(checked(condition).not());
}

/** Succeeds at once if a condition holds, or fails with `CONDITION`. In a `transaction`, it guards the writes. */
export function check(condition: Condition): Task {
  return taskOf({ case: "check", value: checked(condition).wire });
}

/**
 * Tests a condition as it starts, and ends as the branch that it then runs: `index` is 0 for `then` and 1 for
 * `otherwise`. A branch that is left out succeeds at once. Unlike `fallback`, it hides no failure.
 */
export function ifElse<A extends Task | undefined, B extends Task | undefined = undefined>(
  condition: Condition,
  then: A,
  otherwise?: B,
): Task<{ index: 0 | 1; value: ValueOf<A | B> }> {
  const given: (Task | undefined)[] = [then, otherwise];
  const { tasks, traits } = adopt(given.filter((branch) => branch !== undefined));
  const branches = { then: then && tasks[0], otherwise: otherwise && tasks.at(-1) };
  return taskOf({ case: "ifElse", value: { condition: checked(condition).wire, ...branches } }, traits);
}
