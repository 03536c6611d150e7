import { create } from "@bufbuild/protobuf";
import { double, refuse, text } from "./arguments.js";
import { ValueSchema, type Variable, type Value as WireValue } from "./gen/frametide/v1/value_pb.js";
import { readJson, writeJson } from "./json.js";
import { isBytes } from "./realms.js";

/**
 * What a variable holds and what a task results in. `undefined` is no value. An object or array that a client sent
 * comes back as one, though this type does not list them: {@link jsonOf} gives it a type.
 */
export type Value = boolean | number | string | Uint8Array | undefined;

/** What can be sent: a {@link Value}, or an object or array, which goes as JSON. */
export type ValueInput = Value | object;

/** Returns a value if it is an object or array, and otherwise undefined. Nothing checks it against `T`. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it stands for the caller's cast
export function jsonOf<T extends object = Record<string, unknown>>(value: unknown): T | undefined {
  return typeof value === "object" && value !== null && !isBytes(value) ? (value as T) : undefined;
}

const KINDS = "a boolean, number, string, Uint8Array, object, array or undefined";

function kindOf(what: string, value: ValueInput): WireValue["kind"] {
  switch (typeof value) {
    case "undefined":
      return { case: undefined };
    case "boolean":
      return { case: "flag", value };
    case "number":
      return { case: "number", value: double(what, value) };
    case "string":
      return { case: "text", value: text(what, value) };
    default:
      // Copied, since a task is immutable and the caller's array is not.
      if (isBytes(value)) return { case: "data", value: new Uint8Array(value) };
      if (jsonOf(value)) return { case: "json", value: writeJson(what, value) };
      return refuse(what, value, `${KINDS}; write anything else as a string`);
  }
}

export function encodeValue(what: string, value: ValueInput): WireValue {
  return create(ValueSchema, { kind: kindOf(what, value) });
}

/** Leaves out the message for no value. */
export function encodeOptionalValue(value: ValueInput): WireValue | undefined {
  return value === undefined ? undefined : encodeValue("the value", value);
}

/** Roughly what a value's data takes in memory. */
export function sizeOf(value: WireValue | undefined): number {
  const held = value?.kind.value;
  return typeof held === "string" || held instanceof Uint8Array ? held.length : 0;
}

export function decodeValue(value: WireValue | undefined): Value {
  if (value?.kind.case === "json") return readJson(value.kind.value) as Value;
  // Copied, or a few bytes would keep their whole response alive.
  return value?.kind.case === "data" ? new Uint8Array(value.kind.value) : value?.kind.value;
}

export function decodeVariables(variables: readonly Variable[]): Map<string, Value> {
  return new Map(variables.map(({ name, value }) => [name, decodeValue(value)]));
}
