import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import * as ft from "frametide";
import type { TestServer } from "frametide/testing";
import { repository, webSocket, type Transport } from "./support.js";

const binary = process.env.CUTPROXY_BIN ?? join(repository, ".tools/typescript/cutproxy");
if (!process.env.CUTPROXY_BIN) {
  execFileSync("go", ["build", "-o", binary, "./internal/cutproxy/cutproxy"], { cwd: repository });
}

function spawnProxy(target: string, flags: string[]) {
  const child = spawn(binary, ["-target", target, ...flags], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const read = async () => (await lines.next()).value as string;
  const tell = async (command: string) => {
    child.stdin.write(`${command}\n`);
    return JSON.parse(await read()) as { Connections: number; Cuts: number; BytesUp: number; BytesDown: number };
  };
  return { address: read(), tell, stop: () => void child.stdin.end() };
}

/** Starts a TCP proxy that cuts, swallows or delays connections, for the rest of a test. */
export async function startProxy(t: TestContext, target: string, flags: string[] = []) {
  const { address, tell, stop } = spawnProxy(target, flags);
  t.after(stop);
  return { address: await address, tell };
}

export function portOf(server: TestServer, transport: Transport) {
  return transport === "gRPC" ? server.address : server.httpAddress;
}

/** Connects through a new proxy, by default to a new real-time world with a minute's grace. */
export async function openBehindProxy(
  t: TestContext,
  server: TestServer,
  transport: Transport,
  options: ft.SessionOptions = {},
  flags: string[] = [],
) {
  const proxy = spawnProxy(portOf(server, transport), flags);
  const opened: ft.Session[] = [];
  t.after(async () => {
    await opened.at(0)?.close();
    proxy.stop();
  });
  const address = (transport === "gRPC" ? "" : "ws://") + (await proxy.address);
  const [states, causes] = [[] as ft.SessionState[], [] as ft.SessionError[]];
  let onLoss = () => {};
  const onStateChange = (state: ft.SessionState, cause?: ft.SessionError) => {
    states.push(state);
    if (cause) causes.push(cause);
    if (state === "reconnecting") onLoss();
  };
  const session = await ft.connect(address, { webSocket, create: {}, grace: 60_000, onStateChange, ...options });
  opened.push(session);
  /** Cuts the connection, and refuses new ones until the proxy is told to accept. */
  const enterTunnel = async () => {
    const lost = new Promise<void>((resolve) => (onLoss = resolve));
    await proxy.tell("refuse");
    await proxy.tell("cut");
    await lost;
  };
  return { session, proxy, states, causes, enterTunnel };
}
