// Runs all of the game: the page and its sign-in, the server, and a referee. They end together.
import { join } from "node:path";
import { pathOf, readOptions } from "./options.js";
import { ADMIN_TOKEN_FILE, openSecret, SIGNING_KEY_FILE } from "./secrets.js";
import { findServer, startServer, type Server } from "./server.js";
import { Tokens } from "./tokens.js";
import { Web } from "./web.js";
import { keepReferee, openWorld } from "./world.js";

let server: Server | undefined;
let isEnding = false;

/** Lets the server save the world, and exits. */
async function end(status: number, why: string): Promise<void> {
  if (isEnding) return;
  isEnding = true;
  server?.stop();
  await server?.exited;
  console.error(`The game has stopped: ${why}.`);
  process.exit(status);
}

async function start(): Promise<void> {
  const options = readOptions();
  const admin = openSecret(options.data, ADMIN_TOKEN_FILE);
  const key = openSecret(options.data, SIGNING_KEY_FILE);
  const web = new Web(options, new Tokens(key.value));
  const url = await web.listen();
  console.log(`Starting the game at ${url}`);

  server = await startServer(await findServer(), [
    `--data=${join(options.data, "worlds")}`,
    `--assets=${pathOf("../assets")}`,
    `--admin-token-file=${admin.path}`,
    `--jwt-key-file=${key.path}`,
    "--jwt-audience=ticket",
    ...(options.record ? [`--record=${options.record}`] : []),
  ]);
  void server.exited.then((how) => end(1, how));
  await openWorld(server.address, admin.value);
  await keepReferee(server.address, admin.value);
  web.serverAddress = server.httpAddress;

  const { pid, address, httpAddress } = server;
  console.log(
    `The server is process ${String(pid)}, with gRPC at ${address}, and its inspector at http://${httpAddress}`,
  );
  console.log(`The admin's token is in ${admin.path}`);
  console.log(`Open ${url} in two tabs, under two names. Ctrl-C stops it all.`);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => void end(0, `it got ${signal}`));
}
// A terminal that has been closed can no longer be written to.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
start().catch((error: unknown) => end(1, error instanceof Error ? error.message : String(error)));
