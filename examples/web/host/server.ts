// Runs `frametide serve` as a child process, which cannot outlive this one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { pathOf } from "./options.js";

/** The server's defaults suit a trusted client. These are enough for the page. */
const LIMITS = [
  "--max-owner-calls=32",
  "--max-player-sessions=4",
  "--max-player-tasks=256",
  "--max-owner-places=20000",
  "--max-radius=4",
  "--max-cache-bytes=268435456",
];

export interface Server {
  /** The HOST:PORT of gRPC, and of WebSockets and the inspector. */
  readonly address: string;
  readonly httpAddress: string;
  readonly pid: number | undefined;
  /** Resolves, with words that say how, when it has exited. */
  readonly exited: Promise<string>;
  /** Has it save the world and exit. */
  stop(): void;
}

/** Returns FRAMETIDE_BIN, or else builds the server of this clone. */
export async function findServer(): Promise<string> {
  if (process.env.FRAMETIDE_BIN) return process.env.FRAMETIDE_BIN;
  const binary = pathOf(`../../.tools/web/frametide${process.platform === "win32" ? ".exe" : ""}`);
  console.log("Building the server...");
  const go = spawn("go", ["build", "-o", binary, "./cmd/frametide"], { cwd: pathOf("../.."), stdio: "inherit" });
  const [status] = (await once(go, "close").catch(() => [])) as unknown[];
  if (status !== 0) throw new Error("cannot build the server; install Go, or set FRAMETIDE_BIN to a frametide program");
  return binary;
}

export function startServer(binary: string, flags: readonly string[]): Promise<Server> {
  const args = ["serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--exit-with-stdin", ...LIMITS, ...flags];
  // It is detached so that Ctrl-C reaches only the host, which can then tell that from a crash.
  const child = spawn(binary, args, { stdio: ["pipe", "ignore", "pipe"], detached: true, windowsHide: true });
  const exited = new Promise<string>((resolve) => {
    child.on("error", ({ message }) => {
      resolve(`the server could not be run (${message})`);
    });
    child.on("close", (status, signal) => {
      resolve(signal ? `the server was ended by ${signal}` : `the server exited with status ${String(status)}`);
    });
  });
  const stop = (): void => void child.stdin.destroy();
  return new Promise((resolve, reject) => {
    createInterface({ input: child.stderr }).on("line", (line) => {
      const [, address, httpAddress] = /msg=serving grpc=(\S+) http=(\S+)/.exec(line) ?? [];
      if (address && httpAddress) resolve({ address, httpAddress, pid: child.pid, exited, stop });
      if (!/^\S+ level=INFO /.test(line)) console.error(line);
    });
    void exited.then((how) => {
      reject(new Error(how));
    });
  });
}
