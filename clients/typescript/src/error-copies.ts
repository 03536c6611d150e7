import { refuse } from "./arguments.js";
import { OverflowError, SessionError, type EndReason } from "./errors.js";
import { isObject } from "./realms.js";
import { TaskError, type TaskReason } from "./result.js";

// A structured clone of an error has only its message and stack, so the facts are read back from the message.
const REASON = String.raw`\((?<words>[a-z ]+)\)(?:: (?<detail>.*))?$`;
const TASK = new RegExp(
  String.raw`^frametide: task (?:(?<name>"(?:[^"\\]|\\.)*") )?(?<end>failed|cancelled) ${REASON}`,
  "s",
);
const SESSION = new RegExp(`^frametide: no session ${REASON}`, "s");

type Facts = Pick<TaskError, "damaged"> & Pick<SessionError, "code" | "metadata" | "cause">;

/**
 * Rebuilds an error of this package from its JSON, its structured clone or a worker's message, which all lose its class.
 * Any other error becomes an `Error` with the same message.
 */
export function errorFrom(copy: unknown): Error {
  if (copy instanceof TaskError || copy instanceof SessionError) return copy;
  if (!isObject(copy) || typeof copy.message !== "string") refuse("the copy", copy, "that of an error");
  const error = rebuild(copy.message, copy);
  if (typeof copy.stack === "string") error.stack = copy.stack;
  return error;
}

/** Only JSON keeps `damaged`, `code` and `metadata`. */
function rebuild(message: string, { damaged, code, metadata, cause }: Partial<Facts>): Error {
  const found = TASK.exec(message) ?? SESSION.exec(message);
  if (!found?.groups) {
    const overflow = new OverflowError();
    return message === overflow.message ? overflow : new Error(message, cause === undefined ? undefined : { cause });
  }
  const { name = '""', end, words = "", detail = "" } = found.groups;
  const reason = words.toUpperCase().replaceAll(" ", "_");
  if (!end) return new SessionError(reason as EndReason, detail, { code, metadata, cause });
  const facts = { taskName: JSON.parse(name) as string, cancelled: end === "cancelled", damaged };
  return new TaskError(reason as TaskReason, detail, facts);
}
