import { inspect } from "node:util";
import { isError } from "../realms.js";
import type { Report } from "../world.js";
import { describeRunning } from "./leaks.js";

const MOST_VARIABLES = 50;
const FRAME = /^ {4}at /;
/**
 * The folder of the package's modules, as stacks spell it. It is unset in a bundle, where the package's frames cannot be
 * told from the test's.
 */
const PACKAGE_FOLDER = /^ {4}at (?:[^(\n]*\()?(.+[\\/])testing[\\/]failure\.[jt]s:/m.exec(new Error().stack ?? "")?.[1];

/** Describes a world in which a test has failed, leaving out what its error says already. */
export function describeWorld(report: Report, error: unknown): string {
  const running =
    report.liveTasks > 0n ? describeRunning(report) : `nothing is running after frame ${report.time.frame}`;
  const lines = isError(error) && error.message.includes(running) ? [] : [running];
  const variables = [...report.variables];
  lines.push(variables.length > 0 ? "variables:" : "no variables");
  for (const [name, value] of variables.slice(0, MOST_VARIABLES)) {
    const shown = inspect(value, { breakLength: Infinity, maxStringLength: 200, maxArrayLength: 20 });
    lines.push(`  ${JSON.stringify(name)} = ${shown}`);
  }
  if (variables.length > MOST_VARIABLES) lines.push(`  and ${variables.length - MOST_VARIABLES} more`);
  return lines.join("\n");
}

/**
 * Adds a note to an error's stack, which test runners print, and removes the package's own frames. The message stays
 * as it is, since tests match on it.
 */
export function annotate(error: unknown, note: string): void {
  if (!isError(error) || typeof error.stack !== "string") return;
  const lines = error.stack.split("\n");
  // A message may quote another stack, so only the last run of frames is this error's.
  const firstFrame = lines.findLastIndex((line) => !FRAME.test(line)) + 1;
  const frames = lines.slice(firstFrame).filter((line) => !PACKAGE_FOLDER || !line.includes(PACKAGE_FOLDER));
  // Reflect does not throw if the error is frozen.
  Reflect.set(error, "stack", [...lines.slice(0, firstFrame), note, ...frames].join("\n"));
}
