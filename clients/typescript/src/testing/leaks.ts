import { errorToJson } from "../errors.js";
import { shareClass } from "../realms.js";
import type { Report, TaskReport } from "../world.js";

/** Bounds the tasks listed side by side, to keep a report readable. */
const MOST_LISTED = 20;

function describeTasks(tasks: readonly TaskReport[], indent: string): string[] {
  const lines = tasks.slice(0, MOST_LISTED).flatMap(({ kind, name, scope, startedFrame, waitingFor, children }) => {
    const named = name && ` ${JSON.stringify(name)}`;
    const scoped = scope && indent.length === 4 ? ` in scope ${JSON.stringify(scope)}` : "";
    const line = `${indent}${kind}${named}${scoped}, started in frame ${startedFrame}, waits for ${waitingFor}`;
    return [line, ...describeTasks(children, `${indent}  `)];
  });
  return tasks.length > MOST_LISTED ? [...lines, `${indent}and ${tasks.length - MOST_LISTED} more`] : lines;
}

export function describeRunning({ time, owners, truncated, liveTasks }: Report): string {
  const lines = [`still running after frame ${time.frame}:`];
  for (const owner of owners.filter((each) => each.liveTasks > 0n)) {
    const putOff = owner.waitingFor ? ` (put off: ${owner.waitingFor})` : "";
    const name = owner.ownerId === 0n ? "the world" : `session ${JSON.stringify(owner.clientName)}`;
    lines.push(`  ${name}${putOff}`, ...describeTasks(owner.tasks, "    "));
  }
  if (truncated) lines.push(`  (${liveTasks} tasks in all)`);
  return lines.join("\n");
}

/** What was spawned is the world's, and is meant to outlive its session. */
export function hasLeaks({ liveTasks, owners }: Report): boolean {
  return liveTasks > (owners.find(({ ownerId }) => ownerId === 0n)?.liveTasks ?? 0n);
}

/** Tasks were still running when a test's world was closed. */
export class LeakError extends Error {
  override readonly name = "LeakError";

  constructor(report: Report) {
    super(`the test leaked tasks; await or cancel them\n${describeRunning(report)}`);
  }

  /** @internal */
  toJSON(): object {
    return errorToJson(this);
  }
}
shareClass(LeakError, "LeakError");
