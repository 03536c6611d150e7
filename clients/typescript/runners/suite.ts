// Uses the installed package under Jest and Vitest. run.sh compiles this file as CommonJS and as an ES
// module, and runs it in each runner's environments, whose realms differ from Node's in different ways.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { runInNewContext } from "node:vm";
import * as ft from "frametide";
import { startServer, withWorld } from "frametide/testing";

interface FakeTimers {
  useFakeTimers(options?: object): void;
  useRealTimers(): void;
  advanceTimersByTime(ms: number): void;
}

declare const test: (name: string, run: () => unknown, timeoutMs: number) => void;
declare const afterEach: (run: () => void) => void;
declare const expect: (value: unknown) => { toEqual(other: unknown): void; toBeInstanceOf(type: unknown): void };
declare const vi: FakeTimers;
declare const jest: FakeTimers | undefined;

const TIMEOUT_MS = 60_000;
const isJest = typeof jest !== "undefined";
const timers = typeof jest === "undefined" ? vi : jest;

afterEach(() => {
  timers.useRealTimers();
});

function it(name: string, run: () => unknown): void {
  test(name, run, TIMEOUT_MS);
}

it("reasons arrive, and a step follows a player's leaving", () =>
  withWorld(async (world) => {
    const ann = await world.join("ann");
    ann.forget(ft.delay(1000));
    await ann.close();
    await world.step();
    const error: unknown = await world.run(ft.fail("no")).catch((thrown: unknown) => thrown);
    expect(ft.isTaskError(error, "RAISED")).toEqual(true);
    expect(error).toBeInstanceOf(Error);
    await assert.rejects(world.run(ft.call("nobody")), { reason: "UNAVAILABLE" });
  }));

it("bytes, dates, objects and errors of any realm are understood", () =>
  withWorld(async (world) => {
    const foreign = (code: string): object => runInNewContext(code) as object;
    for (const bytes of [Uint8Array.of(7), Buffer.of(7), foreign("Uint8Array.of(7)")]) {
      expect((await world.run(ft.done(bytes))).value).toEqual(Uint8Array.of(7));
    }
    const { value } = await world.run(ft.done(foreign("({ at: new Date(0), bag: [1] })")));
    expect(value).toEqual({ at: "1970-01-01T00:00:00.000Z", bag: [1] });
    assert.throws(() => ft.done(foreign("new Map()")), /of type Map/);
    await world.serve("throw", () => foreign("throw new Error('sold out')"));
    await assert.rejects(world.run(ft.call("throw")), { detail: "sold out" });
  }));

it("a failed test's stack describes the world", async () => {
  const failing = withWorld(async (world) => {
    await world.run(ft.set("hp", 3));
    assert.fail("on purpose");
  });
  await assert.rejects(failing, { stack: /"hp" = 3/ });
});

it("the package's own connect reaches the kit's server", () =>
  withWorld(async (world) => {
    // Jest's jsdom gets the browser's build, which has only WebSockets.
    const address = isJest && typeof window === "object" ? `ws://${world.httpAddress ?? ""}` : world.address;
    const session = await ft.connect(address, { world: world.session.info.world });
    expect((await session.run(ft.done(Uint8Array.of(1)))).value).toEqual(Uint8Array.of(1));
    await session.close();
  }));

it("tasks and errors pass between two copies of the package", () =>
  withWorld(async (world) => {
    const other = createRequire(`${process.cwd()}/package.json`)("frametide") as typeof ft;
    if (!isJest) assert.notEqual(other.TaskError, ft.TaskError);
    const waiting = world.session.start(other.waitUntil(ft.variable("open")));
    await world.run(ft.sequence(other.set("open", Uint8Array.of(1)), other.ref(waiting)));
    await assert.rejects(world.run(other.fail("no")), (error) => other.isTaskError(error, "RAISED"));
  }));

it("a task that has run equals a new one", () =>
  withWorld(async (world) => {
    const task = ft.sequence(ft.delay(10), ft.done(1));
    await world.run(task);
    expect(task).toEqual(ft.sequence(ft.delay(10), ft.done(1)));
  }));

it("fake timers neither stop nor end a session", async () => {
  timers.useFakeTimers({ now: 0, doNotFake: ["nextTick"] });
  await withWorld(
    async (world) => {
      const ann = await world.joinPlayer("ann");
      const fuse = world.session.start(ft.delay(1000));
      timers.advanceTimersByTime(3_600_000);
      await world.cut(ann, () => world.step(60));
      expect((await fuse.result).frame).toEqual(60n);
      expect((await world.play("bob", (session) => session.run(ft.nextFrame()))).frame).toEqual(61n);
    },
    { lockstep: true, config: { players: {} } },
  );
});

// Vitest leaves process.nextTick alone.
if (isJest) {
  it("a fake process.nextTick fails with advice, whenever it is installed", async () => {
    const advice = /doNotFake: \["nextTick"\]/;
    const midway = withWorld(async (world) => {
      timers.useFakeTimers();
      await world.step();
    });
    await assert.rejects(midway, advice);
    await assert.rejects(startServer(), advice);
  });
}
