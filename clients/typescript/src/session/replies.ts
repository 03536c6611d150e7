import { isError } from "../realms.js";
import { TaskError } from "../result.js";
import { taskOf, type Kind, type Task } from "../tasks/task.js";
import { encodeOptionalValue, type ValueInput } from "../value.js";

type ReplyResult = Extract<Kind, { case: "reply" }>["value"]["result"];

// Replies are forgotten roots, so only a name ties the kernel's refusal of one to its call.
/** Followed by the call's number. */
const VALUE_REPLY = "frametide.reply#";
const ERROR_REPLY = "frametide.reply";

/** What replies use of their session. */
export interface ReplyOutlet {
  /** Sends a forgotten root, or returns why it cannot. */
  send(task: Task): TaskError | undefined;
  /** Sends a forgotten root however much is unsent. */
  force(task: Task): void;
  report(error: TaskError): void;
}

/** Answers calls. A result that the client or the kernel refuses becomes an error, so no caller is left waiting. */
export class Replies {
  readonly #outlet: ReplyOutlet;
  readonly #messageBytes: number;

  constructor(outlet: ReplyOutlet, messageBytes: number) {
    this.#outlet = outlet;
    this.#messageBytes = messageBytes;
  }

  succeed(call: bigint, result: unknown): void {
    let refusal: unknown;
    try {
      const value = encodeOptionalValue(result as ValueInput);
      refusal = this.#outlet.send(reply(`${VALUE_REPLY}${call}`, call, value && { case: "value", value }));
    } catch (error) {
      refusal = error;
    }
    if (refusal) this.#refuse(call, refusal);
  }

  fail(call: bigint, thrown: unknown): void {
    const value = clip(messageOf(thrown), this.#messageBytes);
    this.#outlet.force(reply(ERROR_REPLY, call, { case: "error", value }));
  }

  /** Deals with the failure of a forgotten root if that was a reply, and says whether it was. */
  takeFailure(error: TaskError): boolean {
    const { taskName, reason } = error;
    const call = taskName.startsWith(VALUE_REPLY) ? taskName.slice(VALUE_REPLY.length) : "";
    const hadValue = /^\d+$/.test(call);
    if (!hadValue && taskName !== ERROR_REPLY) return false;
    if (reason === "NOT_FOUND") return true; // The caller had gone.
    if (hadValue) this.#refuse(BigInt(call), error);
    else this.#outlet.report(error);
    return true;
  }

  #refuse(call: bigint, cause: unknown): void {
    const why = cause instanceof TaskError ? cause.detail : messageOf(cause).replace(/^frametide: /, "");
    this.fail(call, `the handler's result cannot be sent: ${why}`);
  }
}

function reply(name: string, call: bigint, result: ReplyResult): Task {
  return taskOf({ case: "reply", value: { call, result } }).with({ name });
}

/** Anything can be thrown, even an object that cannot be made a string. */
function messageOf(thrown: unknown): string {
  try {
    const message: unknown = isError(thrown) ? thrown.message || thrown.name : thrown;
    return String(message);
  } catch {
    return "the handler threw something that has no message";
  }
}

/** Cuts a message between characters to fit a size in UTF-8, and replaces its lone surrogates. */
function clip(message: string, mostBytes: number): string {
  const bytes = new Uint8Array(Math.min(mostBytes, 3 * message.length));
  const { written } = new TextEncoder().encodeInto(message, bytes);
  return new TextDecoder().decode(bytes.subarray(0, written));
}
