import { clone, isMessage, toBinary } from "@bufbuild/protobuf";
import { Content, FillSchema, type Fill } from "../gen/frametide/v1/chunk_pb.js";
import { TaskSpecSchema, type TaskSpec } from "../gen/frametide/v1/task_pb.js";
import { TaskError } from "../result.js";
import { childrenOf, MARK_EACH } from "../tasks/spec.js";
import type { Task } from "../tasks/task.js";
import { ENVELOPE_BYTES } from "./outbox.js";

/** A task that has an id, and so is named by events. */
export interface Part {
  readonly id: bigint;
  readonly name: string;
  readonly kind: TaskSpec["kind"]["case"];
  /** If it loads an asset. */
  readonly path: string;
  /** It is a view of meshes alone. */
  readonly lacksCubes: boolean;
  /** Its place in its `whenEach`, if it is in one. */
  readonly index: number | undefined;
}

export function partOf(id: bigint, { name, kind }: TaskSpec, index?: number): Part {
  const path = kind.case === "loadAsset" ? kind.value.path : "";
  const lacksCubes = kind.case === "view" && kind.value.content === Content.MESHES;
  return { id, name, kind: kind.case, path, lacksCubes, index };
}

function countMessages(value: unknown): number {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return 0;
  return Object.values(value).reduce<number>((sum, field) => sum + countMessages(field), isMessage(value) ? 1 : 0);
}

function fillsOf(spec: TaskSpec): readonly Fill[] {
  return spec.kind.case === "edit" ? spec.kind.value.fills : childrenOf(spec).flatMap(fillsOf);
}

/** Says how many of a tree's fills would fit a request, or nothing if leaving out fills does not help. */
function describeFit(spec: TaskSpec, spareBytes: number, spareMessages: number): string {
  const fills = fillsOf(spec);
  let fitting = fills.length;
  for (const fill of [...fills].reverse()) {
    if (spareBytes >= 0 && spareMessages >= 0) return `; the first ${fitting} of its ${fills.length} fills fit`;
    spareBytes += 2 + toBinary(FillSchema, fill).length; // Its tag and its length take a byte each.
    spareMessages += countMessages(fill);
    fitting--;
  }
  return "";
}

/** Encodes tasks, within those of the server's limits whose breach would end the session and not just the task. */
export class Encoder {
  /** Tasks of this size in all are sure to fit one request: a message takes at least two bytes. */
  readonly batchBytes: number;
  /** The longest error message of a reply that the server takes. */
  readonly errorBytes: number;
  readonly #requestBytes: number;
  readonly #requestMessages: number;
  readonly #treeTasks: number;
  readonly #treeDepth: number;
  #lastId = 0;

  constructor(limits: Readonly<Record<string, bigint>>) {
    this.#requestBytes = Number(limits["max-request-bytes"] ?? 1 << 20);
    this.#requestMessages = Number(limits["max-request-messages"] ?? 1 << 16);
    this.#treeTasks = Number(limits["max-tree-tasks"] ?? 1 << 14);
    this.#treeDepth = Number(limits["max-tree-depth"] ?? 32);
    this.batchBytes = Math.min(this.#requestBytes, 2 * this.#requestMessages) - ENVELOPE_BYTES;
    // Half a request leaves room for the rest of the reply.
    this.errorBytes = Math.min(Number(limits["max-value-bytes"] ?? 1 << 16), Math.floor(this.#requestBytes / 2));
  }

  get lastId(): number {
    return this.#lastId;
  }

  nextId(): number {
    return ++this.#lastId;
  }

  /** Returns a task's bytes without the root's id, and adds the tasks below it that were given ids to `parts`. */
  encode(task: Task, parts: Part[]): Uint8Array | TaskError {
    const { below, depth, marked } = task.traits;
    const overLimit = (detail: string): TaskError => new TaskError("LIMIT", detail, { taskName: task.spec.name });
    // First, since sharing subtrees makes a tree of any size cheap to build, but not to encode.
    if (below >= this.#treeTasks) return overLimit(`the tree has more than ${this.#treeTasks} tasks (max-tree-tasks)`);
    if (depth >= this.#treeDepth) {
      return overLimit(`the tree is more than ${this.#treeDepth} tasks deep (max-tree-depth)`);
    }
    const bytes = marked
      ? toBinary(TaskSpecSchema, this.#number(clone(TaskSpecSchema, task.spec), parts))
      : task.encoded;
    if (bytes.length <= this.batchBytes) return bytes;
    const spareBytes = this.#requestBytes - ENVELOPE_BYTES - bytes.length;
    const spareMessages = this.#requestMessages - 1 - countMessages(task.spec);
    const advice = (): string => describeFit(task.spec, spareBytes, spareMessages);
    if (spareBytes < 0) {
      const size = `the task takes ${bytes.length} bytes`;
      return overLimit(`${size}, too many for a request of ${this.#requestBytes} (max-request-bytes)${advice()}`);
    }
    if (spareMessages < 0) {
      const count = `the task needs more than ${this.#requestMessages} protobuf messages`;
      return overLimit(`${count} (max-request-messages)${advice()}`);
    }
    return bytes;
  }

  /** Replaces the marks under a spec with ids. Inside a spawn it removes them, since the world's tasks have none. */
  #number(spec: TaskSpec, parts: Part[], isSpawned = false): TaskSpec {
    isSpawned ||= spec.kind.case === "spawn";
    childrenOf(spec).forEach((child, index) => {
      if (isSpawned) child.id = 0n;
      if (child.id !== 0n) {
        const part = partOf(BigInt(this.nextId()), child, child.id === MARK_EACH ? index : undefined);
        child.id = part.id;
        parts.push(part);
      }
      this.#number(child, parts, isSpawned);
    });
    return spec;
  }
}
