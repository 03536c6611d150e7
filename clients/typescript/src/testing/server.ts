import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { checkOptions, type Keys } from "../known-options.js";
import { clearTimeout, setTimeout } from "../timers.js";
import { checkTicks } from "../transport/fake-timers.js";

export interface ServerOptions {
  /** The `frametide` program. The default is FRAMETIDE_BIN, or else the one on PATH. */
  readonly binary?: string | undefined;
  /** More flags for `frametide serve`, such as `["--assets", "testdata"]`. */
  readonly args?: readonly string[];
}

/** A server of a test's own, on free loopback ports, which saves nothing. */
export interface TestServer extends AsyncDisposable {
  /** The HOST:PORT of gRPC. */
  readonly address: string;
  /** The HOST:PORT of WebSockets. */
  readonly httpAddress: string;
  readonly pid: number;
  /** Resolves once it has exited. */
  stop(): Promise<void>;
}

const SERVER_KEYS: Keys<ServerOptions> = { binary: true, args: true };

const START_SECONDS = 60;
const KEPT_LINES = 20;

/** Servers to end with this process, should a test not stop its own. */
const running = new Set<() => void>();

function killAll(): void {
  for (const kill of running) kill();
}

/** Admits the WebSockets of the page that jsdom or happy-dom simulates, if the test runs in one. */
function originFlags(): string[] {
  const origin = (globalThis as { location?: { origin?: string } }).location?.origin ?? "";
  return /^https?:/.test(origin) ? [`--allow-origin=${origin}`] : [];
}

/** @internal */
export function defaultBinary(): string {
  return process.env.FRAMETIDE_BIN || "frametide";
}

/** @internal Each flag is also a variable, and those of a developer's shell are not meant for a test. */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("FRAMETIDE_")));
}

export async function startServer(options: ServerOptions = {}): Promise<TestServer> {
  checkOptions("startServer's options object", options, SERVER_KEYS);
  await checkTicks();
  const { binary, args = [] } = options;
  const program = binary ?? defaultBinary();
  const env = cleanEnvironment();
  // The server ends with its standard input, which closes however this process dies. An older one ignores the variable.
  env.FRAMETIDE_EXIT_WITH_STDIN = "true";
  const flags = ["serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--data=", ...originFlags(), ...args];
  const child = spawn(program, flags, { env, stdio: ["pipe", "ignore", "pipe"] });
  const kill = (): void => void child.kill("SIGKILL");
  if (running.size === 0) process.on("exit", killAll);
  running.add(kill);
  // A program that cannot run has no "exit", and under a fake process.nextTick none has a "close".
  const exited = new Promise((resolve) => child.once("exit", resolve).once("close", resolve)).then(() => {
    running.delete(kill);
    if (running.size === 0) process.off("exit", killAll);
  });
  const stop = async (): Promise<void> => {
    child.kill("SIGTERM");
    await exited;
  };

  const timer = setTimeout(kill, START_SECONDS * 1000);
  const log: string[] = [];
  return new Promise<TestServer>((resolve, reject) => {
    createInterface({ input: child.stderr }).on("line", (line) => {
      if (log.push(line) > KEPT_LINES) log.shift();
      const [, address, httpAddress = ""] = /msg=serving grpc=(\S+) http=(\S+)/.exec(line) ?? [];
      if (address) resolve({ address, httpAddress, pid: child.pid ?? 0, stop, [Symbol.asyncDispose]: stop });
    });
    child.on("error", (cause) => {
      const advice = "put it on PATH with `go install ./cmd/frametide`, or set FRAMETIDE_BIN or FRAMETIDE_TEST_ADDR";
      reject(new Error(`frametide: cannot run ${program}; ${advice}`, { cause }));
    });
    child.once("close", () => {
      reject(new Error(`frametide: the server did not start:\n${log.join("\n")}`));
    });
  }).finally(() => {
    clearTimeout(timer);
  });
}
