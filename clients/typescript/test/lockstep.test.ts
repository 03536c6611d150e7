import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as ft from "frametide";
import { openWorld, type TestWorld } from "frametide/testing";
import { addressOf, open, serve, transports } from "./support.js";

const server = await serve();
const { address } = server;
/** A client that needs this patience makes its step time out, so these tests also show that none gives up. */
const patient = { address, lockstep: { patience: 3_600_000 } };

const think = () => sleep(1 + 4 * Math.random());

/** Resolves after a time, through something that the client cannot see into. */
const outsideWork = (ms: number) => sleep(ms, undefined, { ref: false });

async function threeRounds(session: ft.Session) {
  const frames = [];
  for (let round = 0; round < 3; round++) {
    for (const task of [ft.delay(100), ft.add("n", 1), ft.get("n")]) {
      await think();
      await session.run(task);
    }
    frames.push((await session.run(ft.set("last", round))).frame);
  }
  return frames;
}

test("code that thinks ends its rounds in exact frames, however it is stepped", async () => {
  await using world = await openWorld(patient);
  assert.deepEqual(await world.play("ann", threeRounds), [6n, 12n, 18n]);
  const again = world.startBot("ann", threeRounds);
  for (let frame = 0; frame < 18; frame++) await world.step();
  assert.deepEqual(await world.until(again), [24n, 30n, 36n]);
  assert.equal(world.session.now.frame, 36n);
});

for (const transport of transports) {
  test(`over ${transport}, flows of one session go on in the order of their events`, async (t) => {
    await using world = await openWorld(patient);
    const playing = open(t, addressOf(server, transport), { world: world.session.info.world, clientName: "ann" }).then(
      async (session) => {
        session.start(ft.watch("n"));
        session.start(ft.delay(3_600_000));
        const flow = async (ms: number) => {
          await session.run(ft.delay(100));
          await sleep(ms);
          await readFile(new URL(import.meta.url));
          return (await session.run(ft.add("n", 1))).value;
        };
        const order = await Promise.all([30, 1, 15].map(flow));
        session.forget(ft.set("left", true));
        await session.close();
        return order;
      },
    );
    await world.session.run(ft.stepUntilDone("ann"));
    assert.deepEqual(await playing, [1, 2, 3]);
    const { value, frame } = await world.run(ft.get("left"));
    assert.deepEqual([value, frame], [true, 6n]);
  });
}

test("watches, signals, handlers, views and groups all take turns", async () => {
  await using world = await openWorld(patient);
  await world.serve<number>("double", async (n) => (await think(), 2 * n));
  const watcher = world.startBot("watcher", async (session) => {
    for await (const { variables } of session.watch("n")) {
      await think();
      if (variables.get("n") === 4) return (await session.run(ft.emit("seen", 4))).frame;
    }
    return undefined;
  });
  const listener = world.startBot("listener", async (session) => {
    for await (const { value } of await session.listen<number>("seen")) {
      await think();
      return session.run(ft.call("double", value));
    }
    return undefined;
  });
  await world.play("writer", async (session) => {
    await session.start(ft.openView({ radius: 1 })).view.wait();
    const [{ value }] = await Promise.all([session.run(ft.call<number>("double", 2)), session.run(ft.atFrame(10))]);
    await session.run(ft.set("n", value));
  });
  const [seenIn, doubled] = [await world.until(watcher), await world.until(listener)];
  assert.deepEqual([seenIn, doubled?.frame, doubled?.value], [11n, 12n, 8]);
  assert.deepEqual(await world.run(ft.call("double", 5)).then(({ value, frame }) => [value, frame]), [10, 12n]);
});

test("a task in the background, or one that has ended, is not a wait", async () => {
  await using world = await openWorld(patient);
  const frame = await world.play("ann", async (session) => {
    const ended = session.run(ft.nextFrame());
    await ended;
    session.run(ft.delay(3_600_000)).catch(() => undefined);
    await ended;
    await session.busy(() => undefined);
    await outsideWork(30);
    return (await session.run(ft.done())).frame;
  });
  assert.equal(frame, 1n);
});

test("a turn waits for a short timer that races a task, and not for a long one", async () => {
  await using world = await openWorld(patient);
  const winners = await world.play("ann", async (session) => {
    const race = async (ms: number) => {
      const timer = new AbortController();
      const late = sleep(ms, "timer", { signal: timer.signal });
      return Promise.race([session.run(ft.done("task")).then(({ value }) => value), late]).finally(() => timer.abort());
    };
    return [await race(7_200_000), await race(20)];
  });
  assert.deepEqual(winners, ["task", "timer"]);
});

test("leaving applies every task of the open turn, in however many requests", async () => {
  await using world = await openWorld(patient);
  await world.play("ann", async (session) => {
    await session.run(ft.nextFrame());
    for (let i = 0; i < 10_000; i++) session.forget(ft.add("n", 1));
  });
  assert.equal((await world.run(ft.get("n"))).value, 10_000);
});

test("busy outlasts the patience", async () => {
  await using world = await openWorld({ address, lockstep: { patience: 1 } });
  const frame = await world.play("ann", async (session) => {
    await session.run(ft.nextFrame());
    return (await session.run(await session.busy(() => sleep(50, ft.done())))).frame;
  });
  assert.equal(frame, 1n);
});

async function actOutOfTurn(world: TestWorld) {
  const gate = new EventTarget();
  const bot = world.startBot("late", async (session) => {
    await once(gate, "open");
    await session.sync();
  });
  await world.step(5);
  const { report } = await world.run(ft.inspect());
  assert.match(report.owners.find(({ clientName }) => clientName === "late")?.waitingFor ?? "", /gave up/);
  gate.dispatchEvent(new Event("open"));
  while (!(await world.run(ft.inspect())).report.outOfTurn?.length);
  await world.until(bot);
}

test("a task that is started out of turn fails the test, unless that is allowed", async () => {
  const strict = await openWorld({ address, lockstep: { patience: 10 } });
  await actOutOfTurn(strict);
  await assert.rejects(strict.close(), /"late" started tasks out of turn/);
  await using lenient = await openWorld({ address, lockstep: { patience: 10 }, allowOutOfTurn: true });
  await actOutOfTurn(lenient);
});

test("a participant cannot step, and one that keeps a step waiting is named", async () => {
  await using world = await openWorld({ ...patient, maxWait: 2000 });
  await assert.rejects(
    world.play("ann", (session) => session.run(ft.step())),
    /cannot step.*takesTurns: false/,
  );
  await assert.rejects(world.session.run(ft.step(1, { participants: ["bob"], maxWait: 1 })), /"bob" to join/);
  await assert.rejects(
    world.play("stuck", (session) => session.busy(() => session.sync())),
    /"stuck" to end a turn/,
  );
});

test("a copy starts from its source, and shares nothing", async () => {
  await using source = await openWorld({ address, config: { terrain: "flat" } });
  await source.step(7);
  source.session.forget(ft.set("gold", 5));
  await using copy = await openWorld({ from: source, lockstep: true });
  const { value, frame } = await copy.play("ann", (session) => session.run(ft.add("gold", 1)));
  assert.deepEqual([value, frame, copy.session.info.config.terrain], [6, 7n, "flat"]);
  using admin = new ft.Admin(address);
  await admin.copyWorld("second", source.session.info.world, { manual: true });
  assert.equal((await admin.inspectWorld("second")).variables.get("gold"), 5);
});

test("an injected fault delays and fails a call", async () => {
  await using world = await openWorld(patient);
  await world.serve("buy", () => "sword");
  const fault = world.session.start(ft.inject("call", { prefix: "bu", delayFrames: 3, fail: "no route", count: 1 }));
  const [first, second] = await world.play("ann", async (session) => [
    await session.start(ft.call("buy")).settled,
    await session.run(ft.call("buy")),
  ]);
  assert.deepEqual([first.error?.reason, first.frame, second.value, fault.ended], ["UNAVAILABLE", 3n, "sword", true]);
  assert.match(first.error!.detail, /no route/);
});
