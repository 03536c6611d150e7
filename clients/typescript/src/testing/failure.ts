import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import type { Report } from "../world.js";
import { describeRunning } from "./leaks.js";

const MOST_VARIABLES = 50;
const FRAME = /^ {4}at /;
/** The folder of the package's modules, as a URL and as a path, since a stack may have either. */
const PACKAGE_URL = new URL("..", import.meta.url).href;
const PACKAGE_PATH = fileURLToPath(PACKAGE_URL);

/** Describes a world in which a test has failed, leaving out what its error says already. */
export function describeWorld(report: Report, error: unknown): string {
  const running =
    report.liveTasks > 0n ? describeRunning(report) : `nothing is running after frame ${report.time.frame}`;
  const lines = error instanceof Error && error.message.includes(running) ? [] : [running];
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
  if (!(error instanceof Error) || typeof error.stack !== "string") return;
  const lines = error.stack.split("\n");
  // A message may quote another stack, so only the last run of frames is this error's.
  const firstFrame = lines.findLastIndex((line) => !FRAME.test(line)) + 1;
  const frames = lines.slice(firstFrame).filter((line) => !line.includes(PACKAGE_URL) && !line.includes(PACKAGE_PATH));
  // Reflect does not throw if the error is frozen.
  Reflect.set(error, "stack", [...lines.slice(0, firstFrame), note, ...frames].join("\n"));
}
