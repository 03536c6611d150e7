import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import * as ft from "frametide";
import { LeakError, openWorld, startServer, withWorld } from "frametide/testing";
import { repository, serve } from "./support.js";

const server = await serve();
const { address } = server;

test("a world with its own server is stepped exactly", async () => {
  await using world = await openWorld({ assets: join(repository, "examples/assets"), config: { frameRate: 30 } });
  const fuse = world.session.start(ft.delay(3000));
  await world.stepFor(2000);
  await world.step(29);
  assert.equal(fuse.ended, false);
  assert.equal((await world.until(fuse)).frame, 90n);
  assert.ok((await world.run(ft.loadAsset("tips.txt"))).value > 0);
});

test("a step comes after what every session did, a disconnect too", async () => {
  await using world = await openWorld({ address });
  for (let round = 0; round < 10; round++) {
    const guest = await world.join("guest");
    guest.forget(ft.hold("here", true));
    const wait = guest.start(ft.nextFrame());
    await world.step();
    assert.deepEqual([wait.ended, (await world.run(ft.get("here"))).value], [true, true]);
    void guest.close();
    await world.step(0);
    assert.equal((await world.run(ft.get("here"))).value, undefined);
  }
});

test("a leak fails the test, and says what it waits for", async () => {
  const leaky = withWorld(
    async ({ session }) => {
      session.scope("level").forget(ft.sequence(ft.waitUntil(ft.variable("door"))).named("cutscene"));
      await session.sync();
    },
    { address },
  );
  await assert.rejects(leaky, LeakError);
  await assert.rejects(leaky, /session "test"\n {4}sequence "cutscene" in scope "level#1".*\n {6}wait_until.*"door"/);
});

test("a task that never ends stops the test, whose error outranks the leak", async () => {
  const stuck = withWorld((world) => world.run(ft.promise().named("never")), { address });
  await assert.rejects(stuck, /\(limit\).*\nstill running after frame 216000:\n.*\n.*promise "never"/);
});

test("a lost server is not taken for a world without leaks", async (t) => {
  const doomed = await serve([], t);
  const world = await openWorld({ address: doomed.address });
  process.kill(doomed.pid, "SIGKILL");
  await assert.rejects(world.close(), { reason: "DISCONNECTED" });
});

test("a server that cannot start says why", async () => {
  await assert.rejects(startServer({ binary: join(repository, "no-such-program") }), /set FRAMETIDE_BIN/);
  await assert.rejects(startServer({ args: ["--no-such-flag"] }), /did not start:[^]*no-such-flag/);
});

test("a stand-in answers between frames, and is no leak", async () => {
  await using world = await openWorld({ address });
  await world.serve<number>("smelt", async (ore, { signal }) => {
    for (let i = 0; i < ore; i++) await world.session.run(ft.add("bars", 1), { signal });
    await world.session.run(ft.delayFrames(5), { signal });
    return ore;
  });
  const smelt = ft.sequence(ft.delayFrames(10), ft.call("smelt", 20).timeout(1000));
  const { value, frame } = await world.run(smelt);
  assert.deepEqual([value, frame], [20, 15n]);

  const again = (await world.join("player")).start(smelt);
  await world.stepFor(500);
  assert.deepEqual([again.ended, (await again.result).frame, world.session.now.frame], [true, 30n, 45n]);
  await world.step(2000);
  assert.equal(world.session.now.frame, 2045n);
});

test("a step comes after a whole chain of calls", async () => {
  await using world = await openWorld({ address });
  const referee = await world.join("referee");
  using serving = await referee.serve<number>("next", (n) => n + 1);
  let count = 0;
  const chain = async () => {
    while (count < 30) count = (await world.session.run(ft.call<number>("next", count))).value;
  };
  void chain();
  await world.step(0);
  assert.deepEqual([count, serving.ended], [30, false]);
});

test("a call that is never answered stops the test", async () => {
  const stuck = withWorld(
    async (world) => {
      await world.serve("never", () => new Promise<never>(() => undefined));
      await world.run(ft.call("never"));
    },
    { address },
  );
  await assert.rejects(stuck, /still running after frame 216000:[^]*call.*never/);
});
