// A real server, its clients, and a real browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { chromium, firefox } from "playwright-core";
import WebSocket from "ws";

export const frametide = (args, options) => execFileSync(process.env.FRAMETIDE_BINARY, args, { encoding: "utf8", ...options }).trim();

export const startServer = (...flags) => startCommand(["serve", "--data", "", ...flags]);

/** Runs a command that serves, on free ports unless it names its own. */
export async function startCommand([command, ...rest]) {
  const args = [command, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", ...rest];
  const child = spawn(process.env.FRAMETIDE_BINARY, args, { stdio: ["ignore", "ignore", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(child, "exit").finally(() => process.off("exit", kill));
  const log = [];
  const [, grpcAddress, address] = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      const serving = line.match(/msg=serving .*grpc=(\S+) .*http=(\S+)/);
      if (serving) resolve(serving);
    });
    exited.then(() => reject(new Error(`the server ended:\n${log.join("\n")}`)));
  });
  return {
    address,
    signal: (name) => child.kill(name),
    url: `http://${address}/`,
    join: (hello, token) => join(address, hello, token),
    /** Runs a command of the command line against this server. */
    command: (args, options) => frametide([...args, "--addr", grpcAddress], options),
    async stop() {
      child.kill("SIGCONT");
      child.kill();
      await exited;
    },
  };
}

async function join(address, hello, token) {
  const socket = new WebSocket(`ws://${address}/v1/session`, "frametide.v1.json", { headers: token && { Authorization: `Bearer ${token}` } });
  const awaited = new Map();
  const ended = new Promise((resolve) => socket.on("close", (_, reason) => resolve(String(reason))));
  socket.on("message", (data) => {
    for (const { completion } of JSON.parse(data).events ?? []) awaited.get(completion?.id)?.(completion);
  });
  await once(socket, "open");
  socket.send(JSON.stringify({ hello }));
  await once(socket, "message");
  let lastID = 1e9;
  const client = {
    ended,
    close: () => socket.close(),
    cut: () => socket.terminate(),
    send: (request) => socket.send(JSON.stringify(request)),
    completion: (id) => new Promise((resolve) => awaited.set(String(id), resolve)),
    run(task) {
      socket.send(JSON.stringify({ tasks: [{ ...task, id: ++lastID }] }));
      return Promise.race([client.completion(lastID), ended.then((reason) => Promise.reject(new Error(`the session ended: ${reason}`)))]);
    },
    /** Resolves once the tasks have started. */
    start(tasks) {
      socket.send(JSON.stringify({ tasks }));
      return client.run({ done: {} });
    },
  };
  return client;
}

const pathOf = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

export function launchBrowser() {
  // This channel is a stock Firefox, driven by WebDriver BiDi. Playwright 1.65 sends a command that Firefox 153 lacks.
  if (process.env.INSPECTOR_BROWSER === "firefox") return firefox.launch({ channel: "moz-firefox", executablePath: pathOf("firefox-esr") });
  return chromium.launch({ executablePath: pathOf("chromium"), args: ["--disable-gpu", "--disable-quic"] });
}
