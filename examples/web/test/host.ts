import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import * as ft from "frametide";
import { WebSocket } from "ws";
import { ADMIN_TOKEN_FILE } from "../host/secrets.js";
import { WORLD } from "../shared/world.js";

// By default a signal would end this process without its exit handlers, and leave the host running.
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => process.exit(1));

/** Returns a new folder, which lasts as long as this process. */
export function makeFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "frametide-web-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the example's one command, less the installing, in a process group of its own as a terminal would. */
export function runHost(t: TestContext, data: string, flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
  const args = ["start", "--silent", "--ignore-scripts", "--", "--port=0", `--data=${data}`, ...flags];
  const cwd = new URL("..", import.meta.url);
  const npm = spawn("npm", args, { cwd, detached: true, env: { ...process.env, ...env } });
  let output = "";
  let hasEnded = false;
  for (const stream of [npm.stdout, npm.stderr]) {
    stream.on("data", (text: Buffer) => npm.emit("output", (output += text.toString())));
  }
  /** Resolves with all that it printed, once every process that has its output has gone. */
  const ended = once(npm, "close").then(() => {
    hasEnded = true;
    npm.emit("output");
    return output;
  });
  const signal = (name: NodeJS.Signals) => {
    if (!hasEnded) process.kill(-npm.pid!, name);
    return ended;
  };
  t.after(() => signal("SIGINT"));
  process.once("exit", () => void signal("SIGINT"));

  async function printed(pattern: RegExp): Promise<string[]> {
    while (!pattern.test(output)) {
      assert.ok(!hasEnded, `npm start ended early:\n${output}`);
      await once(npm, "output");
    }
    return pattern.exec(output)!.slice(1);
  }

  async function ready() {
    const [pid, address, url] = await printed(/process (\d+), with gRPC at ([^,]+),[^]*Open (\S+) in/);
    const token = readFileSync(join(data, ADMIN_TOKEN_FILE), "utf8");
    const admin = await ft.connect(address!, { world: WORLD, token });
    t.after(() => admin.close());
    return { url: url!, address: address!, serverPid: Number(pid), admin, signal, ended };
  }
  return { printed, ready, ended };
}

export async function signIn(url: string, request: unknown) {
  const response = await fetch(`${url}/sign-in`, { method: "POST", body: JSON.stringify(request) });
  return { status: response.status, ...((await response.json()) as { pass: string; ticket: string; error?: string }) };
}

/** Joins through the public port, as a page does. */
export function enter(url: string, token: string, options: ft.SessionOptions = {}): Promise<ft.Session> {
  const webSocket = (address: string, protocols: string[]) => new WebSocket(address, protocols);
  return ft.connect(url, { world: WORLD, token, webSocket, ...options });
}
