import assert from "node:assert/strict";
import { test } from "node:test";
import { toJson } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { TaskSpecSchema } from "../src/gen/frametide/v1/task_pb.js";
import { collect, open, serve } from "./support.js";

const server = await serve();
const at = { x: 1, y: -2, z: 3 };
const one = ft.nextFrame();
const oneJson = { nextFrame: {} };

const encodings: [ft.Task, unknown][] = [
  [ft.delay(1500), { delay: "1.500s" }],
  [ft.delay(1000 / 60), { delay: "0.016666667s" }],
  [ft.delay(999.9999999), { delay: "1s" }],
  [ft.delay({ nanos: 2n ** 60n + 1n }), { delay: "1152921504.606846977s" }],
  [ft.delayFrames(0), { delayFrames: "0" }],
  [ft.nextTurn().at("timeUpdate"), { timing: "TIMING_TIME_UPDATE", nextTurn: {} }],
  [ft.atFrame(2n ** 64n - 1n), { atFrame: "18446744073709551615" }],
  [ft.atTime(2000).on("unscaled"), { clock: "CLOCK_UNSCALED", atTime: "2s" }],
  [ft.waitForSeconds(0.07), { delay: "0.070s" }],
  [ft.waitForSecondsRealtime(2), { clock: "CLOCK_REAL", delay: "2s" }],
  [ft.waitForEndOfFrame(), { timing: "TIMING_LAST_POST_LATE_UPDATE", nextTurn: {} }],
  [ft.waitForFixedUpdate(), { timing: "TIMING_LAST_FIXED_UPDATE", nextTurn: {} }],
  [ft.whenAll(one), { whenAll: { tasks: [oneJson] } }],
  [ft.whenAllSettled(one), { whenAll: { tasks: [oneJson], settle: true } }],
  [ft.whenAny(one), { whenAny: { tasks: [oneJson] } }],
  [ft.coroutine(one, one), { sequence: { tasks: [oneJson, oneJson] } }],
  [ft.fallback(one), { fallback: { tasks: [oneJson] } }],
  [ft.repeat(Infinity, one), { repeat: { task: oneJson } }],
  [ft.every(1000, 3, one), { repeat: { task: oneJson, count: "3", every: "1s" } }],
  [ft.ticker(1000), { repeat: { every: "1s" } }],
  [ft.ticker(1000, 2, { missed: "skip" }), { repeat: { count: "2", every: "1s", missed: "MISSED_SKIP" } }],
  [ft.transaction(ft.emit("t")), { transaction: { tasks: [{ emit: { topic: "t" } }] } }],
  [ft.ifElse(ft.variable("v"), one), { ifElse: { condition: { variable: "v" }, then: oneJson } }],
  [ft.ifElse(ft.variable("v"), undefined, one), { ifElse: { condition: { variable: "v" }, otherwise: oneJson } }],
  [ft.call("m", [1]), { call: { method: "m", value: { json: "[1]" } } }],
  [ft.listen("t/"), { listen: { topic: "t/" } }],
  [ft.nextSignal("t"), { listen: { topic: "t", once: true } }],
  [ft.waitUntil(ft.variable("v").atLeast(0)), { waitUntil: { variable: "v", atLeast: 0 } }],
  [ft.waitWhile(ft.variable("v").atMost(1)), { waitUntil: { variable: "v", atMost: 1, negate: true } }],
  [ft.check(ft.variable("v").not().equals(undefined)), { check: { variable: "v", equalTo: {}, negate: true } }],
  [ft.check(ft.variable("v").atMost(2).atMost(1)), { check: { variable: "v", atMost: 1 } }],
  [ft.waitChanged("v"), { waitChanged: { variable: "v" } }],
  [ft.done(false), { done: { flag: false } }],
  [ft.fail(""), { fail: "" }],
  [ft.set("v", undefined), { set: { variable: "v" } }],
  [ft.hold("v", ""), { hold: { variable: "v", value: { text: "" } } }],
  [ft.cancelScope(""), { cancel: { scope: "" } }],
  [ft.cancelKey("k"), { cancel: { key: "k" } }],
  [ft.cancelAll(), { cancel: { all: {} } }],
  [ft.setTimeScale(0), { setTimeScale: { scale: 0 } }],
  [ft.holdTimeScale(2, ""), { setTimeScale: { scale: 2, scope: "", hold: true } }],
  [ft.step(0), { step: { frames: "0" } }],
  [ft.stepFor(1000), { step: { duration: "1s" } }],
  [ft.stall(1000), { step: { delta: "1s" } }],
  [ft.inspect(""), { inspect: { variablePrefix: "" } }],
  [ft.loadChunks(at, 2, "both"), { loadChunks: { center: at, radius: 2, content: "CONTENT_CUBES_AND_MESHES" } }],
  [ft.edit([{ at, to: at, cube: 1, expect: 0 }]), { edit: { fills: [{ min: at, max: at, cube: 1, expect: 0 }] } }],
  [ft.loadAsset("a", 2n ** 53n + 1n), { loadAsset: { path: "a", offset: "9007199254740993" } }],
  [ft.loadScene("a", at), { loadScene: { path: "a", origin: at } }],
  [one.timeout(0, "scaled"), { timeout: "0s", timeoutClock: "CLOCK_SCALED", ...oneJson }],
  [one.named("n").inScope("s").replacing("k"), { name: "n", scope: "s", key: "k", replace: true, ...oneJson }],
  [one.replacing("a").keyed("k"), { key: "k", ...oneJson }],
];

test("each task is encoded as the contract has it", () => {
  for (const [task, json] of encodings) assert.deepEqual(toJson(TaskSpecSchema, task.spec), json);
});

test("a bad argument throws at once, and is named", () => {
  const view = ft.openView({ radius: 1 });
  const mistakes: [() => unknown, RegExp][] = [
    [() => ft.delay(NaN), /RangeError.*the delay is NaN/],
    [() => ft.delay(-1), /the delay is -1/],
    [() => ft.delay(Infinity), /the delay is Infinity/],
    [() => ft.delay("5s" as never), /TypeError.*the delay is "5s"; it must be milliseconds/],
    [() => ft.delayFrames(1.5), /frames is 1.5/],
    [() => ft.atFrame(2 ** 53), /a bigint from 2\^53 on/],
    [() => ft.atFrame(2n ** 64n), /18446744073709551616n/],
    [() => ft.repeat(0, one), /1 or more, or Infinity/],
    [() => ft.set("v", (2n ** 60n) as never), /write anything else as a string/],
    [() => ft.ticker(1, 1, { missed: "drop" as never }), /one of skip, burst/],
    [() => ft.ifElse(true as never, one), /the condition is true/],
    [() => ft.set("v", null as never), /the value is null/],
    [() => ft.set("\ud800", 1), /lone surrogate/],
    [() => ft.add("v", NaN), /finite/],
    [() => one.at("Update" as never), /one of timeUpdate, /],
    [() => ft.whenAll([one] as never), /is an array; it must be a Task/],
    [() => ft.waitUntil((() => true) as never), /a function; it must be one that the kernel can test/],
    [() => ft.ref(one as never), /what session.start returned/],
    [() => ft.getCube({ x: 0.5, y: 0, z: 0 }), /x of the position is 0.5/],
    [() => ft.edit({ at: { x: 0, y: 2 ** 31, z: 0 }, cube: 1 }), /y of a fill's at/],
    [() => ft.loadChunks(at, -1), /the radius is -1/],
    [() => ft.prisms("x<y", 4096, 0), /first material is 4096/],
    [() => ft.variable("hp").atLeast(20).atMost(30), /one test; for a range, use sequence\(check\(variable\("hp"\)/],
    [() => ft.variable("v").equals("a").not().equals("b"), /one test/],
    [() => ft.variable("v").atLeast(2).atLeast(1), /one test/],
    [() => ft.whenAll(view, view), /several views/],
    [() => ft.repeat(2, view), /cannot be repeated/],
  ];
  for (const [build, message] of mistakes) assert.throws(build, message);
});

test("values come back as they went, and results have their types", async (t) => {
  const session = await open(t, server.address);
  for (const value of [true, false, 0, -0.1, "", "\ufeffé😀", new Uint8Array([0, 255]), undefined]) {
    assert.deepEqual((await session.run(ft.sequence(ft.set("v", value), ft.get("v")))).value, value);
  }
  const bytes = Buffer.from([1]);
  const task = ft.done<Uint8Array>(bytes);
  bytes[0] = 2;
  const { results } = await session.run(ft.whenAll(ft.add("n", 2), ft.sequence(task, ft.done("a")), task));
  const typed: [number, string, Uint8Array] = [results[0].value, results[1].value, results[2].value];
  assert.deepEqual(typed, [2, "a", new Uint8Array([1])]);
  // @ts-expect-error -- a delay has no number
  assert.ok(ft.delay(1) satisfies ft.Task<{ value: number }>);
});

test("64-bit numbers are exact", async (t) => {
  const seed = 2n ** 64n - 1n;
  const session = await open(t, server.address, { create: { manual: true, seed } });
  assert.equal(session.info.config.seed, seed);
  session.forget(ft.atFrame(2n ** 53n + 1n));
  const { report } = await session.run(ft.inspect());
  assert.match(report.owners[0].tasks[0].waitingFor, /9007199254740993/);
  await session.run(ft.stall({ nanos: 3_000_000_000_001n }));
  assert.deepEqual(session.now.unscaled, { ms: 3_000_000.000001, nanos: 3_000_000_000_001n });
});

test("promises and refs find their task, wherever it is in the tree", async (t) => {
  const session = await open(t, server.address);
  const tree = ft.sequence(ft.done(), ft.whenAny(ft.promise(), ft.delay(1000)));
  const [first, second] = [session.start(tree), session.start(tree)];
  session.forget(ft.reject(second, "no key"));
  session.forget(ft.resolve(first, "open"));
  assert.equal((await session.run(ft.ref(first))).value, "open");
  await assert.rejects(second.result, { name: "TaskError", reason: "RAISED", detail: "no key", cancelled: false });
  assert.throws(() => ft.resolve(session.start(ft.whenAll(tree, tree))), /several promises/);
  assert.equal((await session.run(ft.cancel(session.start(tree)))).value, 1);
  const other = await open(t, server.address);
  assert.throws(() => other.start(ft.whenAll(ft.ref(first))), /another session/);
});

test("whenEach reports in the order of ending, failures too", async (t) => {
  const session = await open(t, server.address);
  const group = session.start(ft.whenEach(ft.delayFrames(3), ft.fail("no"), ft.delayFrames(2).named("b")));
  session.forget(ft.stepUntil(group));
  const ends = (await collect(group.each())).map((end) => [end.index, end.frame, end.name, end.error?.reason]);
  assert.deepEqual(ends, [
    [1, 0n, "", "RAISED"],
    [2, 2n, "b", undefined],
    [0, 3n, "", undefined],
  ]);
  assert.equal((await group.result).timing, "update");
});

test("an edit that is too large says how many of its fills fit", async (t) => {
  const fills = Array<ft.Fill>(1000).fill({ at, to: at, cube: 1 });
  for (const limit of ["--max-request-messages=1024", "--max-request-bytes=16384"]) {
    const session = await open(t, (await serve([limit], t)).address, { create: {} });
    const { detail } = (await session.run(ft.edit(fills)).catch((error: unknown) => error)) as ft.TaskError;
    const fitting = Number(/the first (\d+) of its 1000 fills fit/.exec(detail)?.[1]);
    await assert.rejects(session.run(ft.edit(fills.slice(0, fitting + 1))), { reason: "LIMIT" });
    assert.equal((await session.run(ft.edit(fills.slice(0, fitting)))).revision, 1n);
  }
});
