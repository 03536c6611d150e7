import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { create } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { withWorld } from "frametide/testing";
import { Countdowns } from "../src/clock/countdowns.js";
import { Estimator } from "../src/clock/estimator.js";
import { WorldClock } from "../src/clock/world-clock.js";
import { Watchdog } from "../src/connection/watchdog.js";
import { SessionResponseSchema } from "../src/gen/frametide/v1/kernel_pb.js";
import { NowSchema } from "../src/gen/frametide/v1/world_pb.js";
import { encodeDuration } from "../src/time.js";
import { openBehindProxy } from "./proxy.js";
import { seeded, serve, transports } from "./support.js";

const server = await serve();
const PERIOD = 1000 / 60;
const REAL_TIME = { manual: false, frameRate: 60 };

/** What a world reports when its unscaled clock would read `ms`, if it also moved between frames. */
function reportAt(ms: number, scaledAt = (unscaled: number) => unscaled, timeScale = 1) {
  const frame = Math.floor(ms / PERIOD);
  const [unscaled, scaled] = [frame * PERIOD, scaledAt(frame * PERIOD)].map((each) => encodeDuration("time", each));
  return {
    now: create(NowSchema, { frame: BigInt(frame), unscaled, scaled, timeScale }),
    ageMs: Math.max(0, ms - frame * PERIOD),
  };
}

describe("with a fake clock", () => {
  for (const seed of [1, 2, 3]) {
    test(`at 100 ms of latency with jitter, the estimate is smooth and within a frame: seed ${seed}`, () => {
      const random = seeded(seed);
      const estimator = new Estimator(REAL_TIME);
      const offset = 123_456;
      estimator.observe(reportAt(offset - 100).now, 0);
      let last = estimator.read(0).unscaled;
      let ping = { sentAt: 0, up: 100, down: 100 };
      for (let at = 1, pongs = 0; at < 25_000; at++) {
        if (at === ping.sentAt + ping.up + ping.down) {
          const { now, ageMs } = reportAt(offset + ping.sentAt + ping.up);
          estimator.sample(now, ageMs, ping.sentAt, at);
          ping = { sentAt: ++pongs < 4 ? at : at + 10_000, up: 100 + random(25), down: 100 + random(25) };
        }
        if (at % 70 === 0) estimator.observe(reportAt(offset + at - 100 - random(25)).now, at);
        const { unscaled, frame } = estimator.read(at);
        assert.ok(
          unscaled >= last && unscaled - last < 20 / (at < 300 ? 1 : 10),
          `a step of ${unscaled - last} at ${at}`,
        );
        if (at > 1000) assert.ok(Math.abs(frame - (offset + at) / PERIOD) < 1, `frame ${frame} at ${at}`);
        last = unscaled;
      }
    });
  }

  test("a pause stops scaled time without taking it back, and a world that fell behind is found again", () => {
    const estimator = new Estimator(REAL_TIME);
    const pong = (at: number, { now, ageMs }: ReturnType<typeof reportAt>) =>
      estimator.sample(now, ageMs, at - 100, at);
    pong(1000, reportAt(950));
    const shown = estimator.read(2050).scaled;
    estimator.observe(reportAt(2001, () => 2000, 0).now, 2050);
    assert.deepEqual([estimator.read(2051).scaled, estimator.read(3000).scaled], [shown, shown]);
    estimator.observe(reportAt(3001, () => 2000, 2).now, 3050);
    assert.ok(Math.abs(estimator.read(5000).scaled - 6000) < 1);

    const before = estimator.time(5000);
    pong(5000, reportAt(4450));
    assert.equal(estimator.time(5001).frame, before.frame);
    assert.ok(Math.abs(estimator.read(7000).unscaled - 6500) < 1);
  });

  test("a countdown begins when its task arrives, also after a tunnel, and pings are rare once settled", (t) => {
    let [at, pings] = [1000, 0];
    t.mock.method(performance, "now", () => at);
    const clock = new WorldClock(REAL_TIME, () => pings++);
    t.after(() => clock.stop());
    const start = (task: ft.Task) => new Countdowns(clock).add(task.spec, { release: undefined })!;
    const percent = (countdown: { progress: number }) => Math.round(100 * countdown.progress);
    clock.observe(create(SessionResponseSchema, reportAt(at - 50)));
    const early = start(ft.delay(4000));
    assert.equal(pings, 0);
    clock.start();
    for (let pongs = 0; pongs < pings; pongs++) {
      const { now, ageMs } = reportAt((at += 100) - 50);
      clock.pong(create(SessionResponseSchema, { now, frameAge: encodeDuration("age", ageMs) }), at - 100);
    }
    assert.deepEqual([pings, clock.roundTrip?.ms], [4, 100]);
    clock.lost();
    const late = start(ft.delay(1000));
    at = 3050;
    assert.deepEqual([early, late].map(percent), [50, 0]);
    clock.resumed();
    at += 300;
    assert.equal(percent(late), 25);
    at += 10_000;
    assert.ok(late.progress > 0.99 && late.progress < 1);
  });

  test("a watchdog counts ticks, so time that a frozen process slept through is not the server's silence", (t) => {
    const ticks: (() => void)[] = [];
    const startTicks = (tick: () => void) => ticks.push(tick) as never;
    const calls: string[] = [];
    const note = (call: string) => () => void calls.push(call);
    const watched = { probe: note("probe"), lose: note("lose"), sendHeartbeat: note("beat") };
    const watchdog = new Watchdog(watched, 8000, 0, startTicks);
    t.mock.method(performance, "now", () => 1e9);
    for (let i = 0; i < 8; i++) ticks[0]();
    watchdog.heard();
    for (let i = 0; i < 9; i++) ticks[0]();
    assert.deepEqual(calls, ["probe", "probe", "lose"]);
  });
});

for (const transport of transports) {
  test(`over ${transport}, time moves on an idle session, and a ping takes its round trip`, async (t) => {
    const { session, proxy } = await openBehindProxy(t, server, transport, { grace: undefined });
    await proxy.tell("latency 50ms");
    const { frame } = session.now;
    const cooldown = session.start(ft.delay(3_600_000));
    for (let i = 0; i < 2; i++) assert.ok((await session.ping()).ms >= 99);
    assert.ok(session.roundTrip!.ms >= 99 && session.estimatedNow.frame > frame && session.now.frame === frame);
    assert.ok(cooldown.estimatedProgress > 0 && cooldown.estimatedProgress < 0.1);
    await session.close();
    await assert.rejects(session.ping(), { reason: "CLOSED" });
  });
}

test("in a manual world, progress is exact and follows each clock and scale", () =>
  withWorld(async (world) => {
    const { session } = world;
    await world.step(60);
    using level = session.scope();
    const waits = [
      ft.delay(4000),
      ft.delay(4000).on("unscaled"),
      ft.delayFrames(240),
      ft.atFrame(300),
      ft.atTime(5000),
    ];
    const handles = [...waits.map((wait) => session.start(wait)), level.start(ft.delay(4000))];
    const percents = () => handles.map(({ estimatedProgress }) => Math.round(1000 * estimatedProgress) / 10);
    await world.step(60);
    assert.deepEqual(percents(), [25, 25, 25, 25, 25, 25]);
    assert.deepEqual(session.estimatedNow, session.now);
    session.forget(ft.setTimeScale(0.5));
    const pause = session.start(ft.holdTimeScale(0, level.name));
    await world.step(60);
    assert.deepEqual(percents(), [37.5, 50, 50, 50, 37.5, 25]);
    pause.cancel();
    session.forget(ft.setTimeScale(2, level.name));
    await world.step(0);
    await world.step(60);
    assert.deepEqual(percents(), [50, 75, 75, 75, 50, 50]);
    assert.equal((await world.until(handles[5])).frame, 360n);
    await world.until(handles[0]);
    assert.ok(handles.every(({ estimatedProgress }) => estimatedProgress === 1));
  }));

test("a ping costs a participant no frame and no turn", () =>
  withWorld(
    async (world) => {
      const frame = await world.play("ann", async (session) => {
        await session.run(ft.delayFrames(2));
        await session.ping();
        return (await session.run(ft.delayFrames(3))).frame;
      });
      assert.equal(frame, 5n);
    },
    { lockstep: true, session: { grace: 60_000 } },
  ));
