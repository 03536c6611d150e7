// Takes messages of the contract from their copies: structured clones, JSON, and those of another copy of the package.
import { create, fromJson, toJson } from "@bufbuild/protobuf";
import type { DescField, DescMessage, JsonObject, MessageShape } from "@bufbuild/protobuf";
import { TaskSpecSchema, type TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { isBytes, isObject } from "../realms.js";
import { childrenOf, MARK_EACH, markOf } from "./spec.js";

/** Returns a message of this realm and this version of the contract. It throws rather than drop a field. */
export function copyMessage<D extends DescMessage>(schema: D, source: unknown): MessageShape<D> {
  // Trees may share subtrees, and are then far larger than their memory.
  const copies = new Map<object, unknown>();

  function message(type: DescMessage, given: unknown): unknown {
    if (!isObject(given) || given.$typeName !== type.typeName) throw new Error(`it lacks a ${type.name}`);
    if (copies.has(given)) return copies.get(given);
    const copy: Record<string, unknown> = create(type);
    for (const [key, value] of Object.entries(given)) {
      if (key === "$typeName" || value === undefined) continue;
      const member = type.members.find(({ localName }) => localName === key) ?? unknown(key);
      if (member.kind === "field") {
        copy[key] = field(member, value);
      } else {
        const chosen = value as { case?: string; value?: unknown };
        if (chosen.case === undefined) continue;
        const kind = member.fields.find(({ localName }) => localName === chosen.case) ?? unknown(chosen.case);
        copy[key] = { case: chosen.case, value: field(kind, chosen.value) };
      }
    }
    copies.set(given, copy);
    return copy;
  }

  function field(type: DescField, value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => field(type, item));
    if (type.message) return message(type.message, value);
    return isBytes(value) ? new Uint8Array(value) : value;
  }

  return message(schema, source) as MessageShape<D>;
}

function unknown(name: string): never {
  throw new Error(`it has "${name}", which this version of the package does not know`);
}

/** Returns the contract's JSON of a tree. Of the marks it keeps only those of a `whenEach`, as ids. */
export function specToJson(spec: TaskSpec): JsonObject {
  let lastId = 1n; // The root may be given 1.
  const number = (parent: TaskSpec): TaskSpec => {
    for (const child of childrenOf(parent)) number(child).id = child.id === MARK_EACH ? ++lastId : 0n;
    return parent;
  };
  // The round trip unshares subtrees, and leaves the task's own spec as it is.
  return toJson(TaskSpecSchema, number(fromJson(TaskSpecSchema, toJson(TaskSpecSchema, spec)))) as JsonObject;
}

export function specFromJson(json: unknown): TaskSpec {
  const mark = (parent: TaskSpec): TaskSpec => {
    const { kind } = parent;
    if (kind.case === undefined) throw new Error("it has no kind");
    if (namesHandle(parent)) throw new Error("it names a handle, whose session JSON does not keep");
    const settles = kind.case === "whenAll" && kind.value.settle;
    for (const child of childrenOf(parent)) mark(child).id = markOf(child, settles && child.id !== 0n);
    return parent;
  };
  return { ...mark(fromJson(TaskSpecSchema, json as JsonObject)), id: 0n, forget: false };
}

function namesHandle({ kind }: TaskSpec): boolean {
  if (kind.case === "cancel") return kind.value.target.case === "id";
  if (kind.case === "step") return kind.value.length.case === "until";
  return kind.case === "ref" || kind.case === "resolve" || kind.case === "moveView";
}
