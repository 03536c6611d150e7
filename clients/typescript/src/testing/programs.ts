// The two kinds of bot: code in the test's process, and a child process.
import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import type { Session } from "../session/session.js";
import { checkTicks } from "../transport/fake-timers.js";
import { Stopped, type Program } from "./bot.js";

/** How much of the end of each of a process's outputs is kept. */
const STDOUT_CHARACTERS = 16 << 20;
const STDERR_CHARACTERS = 8 << 10;

const hasProcessGroups = process.platform !== "win32";

/** Runs code in the first turn of a participant, which leaves when the code ends. */
export function runCode<T>(joining: Promise<Session>, code: (session: Session) => T | PromiseLike<T>): Program<T> {
  let isStopped = false;
  const outcome = joining.then(async (session) => {
    try {
      return await code(session);
    } catch (error) {
      throw isStopped ? new Stopped("frametide: the bot has been killed") : error;
    } finally {
      await session.close();
    }
  });
  const stop = (): Promise<void> =>
    joining.then(
      (session) => {
        isStopped = true;
        return session.close();
      },
      () => undefined,
    );
  return { outcome, joined: joining, stop };
}

function keepTail(stream: Readable, characters: number): () => string {
  let tail = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    tail += text;
    if (tail.length > 2 * characters) tail = tail.slice(-characters);
  });
  return () => tail.slice(-characters);
}

/**
 * Returns a function that kills a process group. The group is also killed when this process dies, even by SIGKILL: a
 * shell does the killing, once a pipe that only this process holds has closed.
 */
function guardGroup(pid: number): () => void {
  const script = 'read -r line; kill -s KILL -- "-$0"';
  const guard = spawn("/bin/sh", ["-c", script, String(pid)], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  return () => void guard.stdin.destroy();
}

/** Runs a command. Its result is its standard output, and whatever it has started dies with it. */
export function runProcess(name: string, command: readonly string[], variables: NodeJS.ProcessEnv): Program<string> {
  const [program = "", ...args] = command;
  const env = { ...process.env, ...variables };
  const child = spawn(program, args, { env, detached: hasProcessGroups, stdio: ["ignore", "pipe", "pipe"] });
  const killGroup = hasProcessGroups && child.pid !== undefined ? guardGroup(child.pid) : undefined;
  const stdout = keepTail(child.stdout, STDOUT_CHARACTERS);
  const stderr = keepTail(child.stderr, STDERR_CHARACTERS);
  child.once("exit", () => killGroup?.());
  const bot = `frametide: the bot ${JSON.stringify(name)}`;
  const outcome = new Promise<string>((resolve, reject) => {
    child.on("error", (cause) => {
      reject(new Error(`${bot} cannot run: ${cause.message}`, { cause }));
    });
    child.once("close", (code, signal) => {
      if (code === 0) resolve(stdout());
      else if (child.killed && signal === "SIGKILL") reject(new Stopped(`${bot} has been killed`));
      else reject(new Error(`${bot} exited with ${signal ?? String(code)}\n${stderr()}`.trimEnd()));
    });
  });
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await checkTicks(); // The outcome waits for streams, which need them.
    await outcome.catch(() => undefined);
  };
  return { outcome, stop, log: stderr };
}
