// Tasks, results and errors as plain values.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import * as ft from "frametide";
import { next, open, serve } from "./support.js";

const server = await serve();

function throughJson(value: unknown) {
  return JSON.parse(JSON.stringify(value)) as Record<string, unknown>;
}

function throughPort<T>(value: T): T {
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(value);
  const received = receiveMessageOnPort(port2);
  port1.close();
  return received?.message as T;
}

test("a task's copy is the same task, and runs", async (t) => {
  const session = await open(t, server.address);
  const write = ft.set("v", Uint8Array.of(1)).named("write");
  const tasks = [
    ft.whenEach(write, ft.whenEach(write, write)).timeout(50),
    ft.whenAny(ft.openView({ radius: 0 }), ft.whenAllSettled(ft.promise(), ft.watch("")), write),
    ft.ifElse(ft.variable("v").atLeast(1).not(), ft.spawn(ft.atFrame(2n ** 63n), { key: "k" })),
  ];
  for (const task of tasks) {
    for (const copy of [structuredClone(task), throughPort(task), throughJson(task)]) {
      assert.deepEqual(ft.taskFrom(copy), task);
    }
  }
  const group = ft.sequence(structuredClone(write), ft.check(structuredClone(ft.variable("v"))), ft.get("v"));
  assert.deepEqual((await session.scope().run(throughPort(group))).value, Uint8Array.of(1));
  assert.deepEqual(ft.check(throughJson(ft.variable("v").atMost(1)) as never), ft.check(ft.variable("v").atMost(1)));
});

test("a copy that would mean something else is refused", async (t) => {
  const [session, other] = [await open(t, server.address), await open(t, server.address)];
  const reference = ft.sequence(ft.ref(session.start(ft.done(7))));
  assert.equal((await session.run(structuredClone(reference))).value, 7);
  assert.throws(() => other.run(structuredClone(reference)), /another session/);
  assert.throws(() => ft.taskFrom(throughJson(reference)), /names a handle/);
  const newer = structuredClone(ft.delay(1));
  Object.assign(newer.spec, { priority: 1 });
  assert.throws(() => session.run(newer), /"priority", which this version/);
  for (const junk of [{}, { dealy: "1s" }, Promise.resolve()]) assert.throws(() => ft.taskFrom(junk), /must be a Task/);
});

test("a task logs as the contract's JSON, however large it is", () => {
  let task: ft.Task = ft.delay(1500).named("fuse");
  assert.equal(inspect(task), "Task { name: 'fuse', delay: '1.500s' }");
  assert.equal(String(task), '{"name":"fuse","delay":"1.500s"}');
  for (let i = 0; i < 30; i++) task = ft.whenAll(task, task);
  assert.equal(inspect(ft.taskFrom(structuredClone(task))), "Task { whenAll: '2147483646 tasks' }");
});

test("all that a session returns can be cloned and written as JSON", async (t) => {
  const session = await open(t, server.address, { create: { manual: true, seed: 2n ** 64n - 1n } });
  const result = await session.run(ft.whenAll(ft.done(Uint8Array.of(255)), ft.done([2n ** 60n + 1n])));
  assert.deepEqual(structuredClone(result), result);
  const common = { name: "", revision: "0", colors: [], frame: "0" };
  const results = ["/w==", ["1152921504606846977"]].map((value) => ({ ...common, value, results: [] }));
  assert.deepEqual(throughJson(result), { ...common, results });

  await session.run(ft.set("v", 1));
  const all = [ft.watch(""), ft.listen("t"), ft.loadChunks({ x: 0, y: 0, z: 0 }, 0)];
  const handle = session.start(ft.whenEach(...all, ft.emit("t")));
  const [chunk] = await Promise.all([next(handle.chunks()), session.run(ft.step(2))]);
  const [changes, signal] = [await next(handle.changes()), await next(handle.signals())];
  const { report } = await session.run(ft.inspect(""));
  const { info, now, estimatedNow } = session;
  const values = [changes, signal, signal.sender, await next(handle.progress()), await next(handle.each())];
  const parts = [report, report.owners[0], report.owners[0].tasks[0], info, info.limits, now, now.scaled, estimatedNow];
  for (const value of [...values, ...parts]) {
    assert.deepEqual(throughPort(value), value);
    assert.notDeepEqual(throughJson(value), {});
  }
  const terrain = ft.whenAll(
    ft.getMaterials(),
    ft.raycast({ x: 0, y: 60, z: 0 }, { x: 0, y: -60, z: 0 }),
    ft.inspect(""),
  );
  const [mixed] = await Promise.all([session.run(terrain), session.run(ft.step(2))]);
  for (const part of [mixed, mixed.results[0].materials, mixed.results[1].hit]) {
    assert.notDeepEqual(throughJson(part), {});
    assert.deepEqual(Object.keys(throughPort(part)!), Object.keys(part!));
  }
  assert.deepEqual(throughJson(changes).variables, { v: 1 });
  assert.equal(throughJson(info.config).seed, "18446744073709551615");
  assert.equal(throughJson(chunk).revision, "0");
});

test("an error is rebuilt from its copies", async (t) => {
  const session = await open(t, server.address);
  const failed = await session.start(ft.fail("no (really):\nnever").named('a "b" failed (limit)')).settled;
  const loser = session.start(ft.promise());
  loser.cancel();
  const refused = await ft.connect(server.address, { world: "none" }).catch((error: unknown) => error);
  for (const error of [failed.error, (await loser.settled).error, refused, new ft.OverflowError()] as Error[]) {
    assert.deepEqual(ft.errorFrom(throughJson(error)), error);
    const rebuilt = ft.errorFrom(throughPort(error));
    assert.deepEqual(
      [rebuilt.constructor, rebuilt.message, rebuilt.stack],
      [error.constructor, error.message, error.stack],
    );
  }
  assert.ok(ft.isTaskError(ft.errorFrom(structuredClone(failed).error), "RAISED"));
  assert.deepEqual(ft.errorFrom(throughJson(failed).error), failed.error);
  assert.ok(ft.isSessionError(ft.errorFrom(structuredClone(refused)), "UNKNOWN_WORLD"));
});

test("a subclass of an error does not claim its parent's instances", () => {
  class Mine extends ft.TaskError {}
  assert.ok(new Mine("LIMIT", "") instanceof ft.TaskError);
  assert.ok(!(new ft.TaskError("LIMIT", "") instanceof Mine));
});
