import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as ft from "frametide";
import { openWorld, withSeeds, withWorld, type TestWorld } from "frametide/testing";
import { build } from "esbuild";
import { repository, scratchFolder, serve } from "./support.js";

const { address } = await serve();
const lockstep = { address, lockstep: true };
const node = process.execPath;

const exampleBot = join(scratchFolder(), "bot.mjs");
await build({
  entryPoints: [join(repository, "examples/lockstep/typescript/bot.ts")],
  outfile: exampleBot,
  bundle: true,
  platform: "node",
  format: "esm",
  alias: { frametide: join(repository, "clients/typescript/src/node.ts") },
  banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
});

test("processes play in name order, and one is killed at an exact moment", async () => {
  await using world = await openWorld(lockstep);
  await world.serve<string>("claim", (name) => name);
  const [bob, ann] = ["bob", "ann"].map((name) => world.spawnBot(name, node, exampleBot));
  await world.step(11);
  await world.kill(ann);
  const lines = "A 6 -,A 6 2,A 6 2,B 9 -,B 9 bob,A 12 -,A 12 3,A 12 3,B 18 -,A 18 -,A 18 4,A 18 4,B 18 bob,";
  assert.equal((await world.until(bob)).replaceAll("\n", ","), lines);
  await assert.rejects(world.until(ann), /"ann" has been killed/);
});

test("steps that start together all wait for a process to join", async () => {
  await using world = await openWorld(lockstep);
  await world.serve("claim", () => "yours");
  const slow = world.spawnBot("slow", node, exampleBot);
  const quick = world.startBot("quick", (session) => session.run(ft.sequence(ft.atFrame(7), ft.get("score"))));
  const [, { value }] = await Promise.all([world.until(slow), world.until(quick)]);
  assert.equal(value, 1);
});

test("a process that crashes during a step fails the test", async () => {
  const world = await openWorld(lockstep);
  await world.serve("claim", () => Promise.reject(new Error("taken")));
  world.spawnBot("ann", node, exampleBot);
  await world.step(10);
  await assert.rejects(world.close(), /"ann" exited with 1[^]*taken/);
});

test("a process that fails, or never joins, says so at once", async () => {
  await using world = await openWorld({ ...lockstep, maxWait: 3_600_000 });
  world.spawnBot("crash", node, "-e", "console.error('no config'); process.exit(3)");
  await assert.rejects(world.step(), /"crash" exited with 3\nno config/);
  world.spawnBot("shy", node, "-e", "console.error('usage')");
  await assert.rejects(world.step(), /"shy" exited without joining\nusage/);
  world.spawnBot("missing", join(repository, "no-such-program"));
  await assert.rejects(world.step(), /"missing" cannot run.*ENOENT/);
  await assert.rejects(world.until(world.spawnBot("unserved", node, exampleBot)), /exited with 1[^]*unavailable/);
});

test("a bot's error reaches the test, whether or not it asks", async () => {
  const broken = async (session: ft.Session) => session.run(ft.sequence(ft.nextFrame(), ft.fail("broken")));
  const world = await openWorld(lockstep);
  await assert.rejects(world.play("asked", broken), { taskName: "", reason: "RAISED" });
  world.startBot("unasked", broken);
  world.startBot("endless", (session) => session.run(ft.promise()));
  assert.throws(() => world.startBot("endless", broken), /a name of its own/);
  await world.step();
  await assert.rejects(world.close(), { stack: /broken\nin the bot "unasked"/ });
  await assert.rejects(
    withWorld((manual) => manual.play("ann", broken), { address }),
    /lockstep: true/,
  );
});

test("seeds find an order that fails, and FRAMETIDE_SEED repeats it", async (t) => {
  const seeds: bigint[] = [];
  const annWins = async (world: TestWorld) => {
    seeds.push(world.session.info.config.lockstep!.seed);
    const [ann] = ["ann", "bob"].map((name) => world.startBot(name, (session) => session.run(ft.add("n", 1))));
    assert.equal((await world.until(ann)).value, 1);
  };
  const failure = await withSeeds(50, annWins, { address }).then(String, String);
  const seed = seeds.length - 1;
  assert.ok(seed > 0);
  assert.equal(failure, `Error: the test failed with seed ${seed}; FRAMETIDE_SEED=${seed} repeats it`);
  process.env.FRAMETIDE_SEED = String(seed);
  t.after(() => delete process.env.FRAMETIDE_SEED);
  assert.equal(await withSeeds(50, annWins, { address }).then(String, String), failure);
  assert.deepEqual(seeds.slice(seed), [BigInt(seed), BigInt(seed)]);
});

test("a failed test shows its world, and none of the kit's frames", async () => {
  const failing = async (world: TestWorld) => {
    await world.step(3);
    world.session.forget(ft.sequence(ft.set("gold", 5), ft.waitUntil(ft.variable("door"))));
    throw new Error("wrong");
  };
  const { message, stack = "" } = await withWorld(failing, { address }).catch((error: unknown) => error as Error);
  assert.equal(message, "wrong");
  assert.match(stack, /wrong\nstill running after frame 3:[^]*"door".*\nvariables:\n {2}"gold" = 5\n.*bots\.test\.ts/);
  assert.doesNotMatch(stack, /src.testing/);
});

test("a test that waits while nothing steps is told so", async () => {
  await using world = await openWorld({ address, maxWait: 500 });
  const warning = once(process, "warning");
  await assert.rejects(world.session.run(ft.delay(1).named("fuse")), /nothing has stepped[^]*delay "fuse"/);
  assert.match(String(await warning), /nothing is stepping/);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGKILL"] as const) {
  test(`after ${signal}, a test leaves no server and no bot`, { skip: process.platform === "win32" }, async (t) => {
    // The bot never joins, so it would not notice the server's end. Its own end closes its connection to this listener.
    const listener = createServer().listen(0, "127.0.0.1");
    t.after(() => listener.close());
    await once(listener, "listening");
    const bot = `require("node:net").connect(${(listener.address() as AddressInfo).port}, "127.0.0.1")`;
    const script = `
      const { openWorld } = await import("./src/testing/index.ts");
      const world = await openWorld({ address: "", lockstep: true });
      world.spawnBot("idle", process.execPath, "-e", process.argv[1]);
      console.log(world.address);
      await world.step();`;
    const cwd = join(repository, "clients/typescript");
    const child = spawn(node, ["--import", "tsx", "--input-type=module", "-e", script, bot], { cwd });
    t.after(() => child.kill("SIGKILL"));
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += String(text)));
    const [[socket], [line]] = (await Promise.all([once(listener, "connection"), once(child.stdout, "data")])) as [
      [Socket],
      [Buffer],
    ];
    const witness = await ft.connect(String(line).trim());
    child.kill(signal);
    const ended = Promise.all([witness.closed, once(socket.resume(), "close"), once(child, "close")]);
    const reason = await Promise.race([ended.then(([end]) => end.reason), sleep(60_000, "running", { ref: false })]);
    await witness.close();
    socket.destroy();
    assert.deepEqual([reason, stderr], ["SHUTDOWN", ""]);
  });
}
