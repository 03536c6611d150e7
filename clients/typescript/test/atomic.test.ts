import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { openWorld } from "frametide/testing";
import { serve } from "./support.js";

const { address } = await serve();

test("a transaction gives its results, or changes nothing and says which task failed", async () => {
  await using world = await openWorld({ address });
  const trade = ft.transaction(ft.add("ann/swords", -1), ft.add("bob/swords", 1));
  await world.run(ft.set("bob/swords", "not a number"));
  const { error, index } = await world.session.start(trade).settled;
  assert.deepEqual([error?.reason, index], ["WRONG_STATE", 1]);
  assert.equal((await world.run(ft.get("ann/swords"))).value, undefined);
  await world.run(ft.set("bob/swords", 4));
  const { results } = await world.run(trade);
  assert.deepEqual([results[0].value, results[1].value], [-1, 5]);
  await assert.rejects(world.run(ft.transaction(ft.delay(1))), { reason: "INVALID", detail: /tasks\[0\]/ });
});

test("with one brick, one of two builds happens", async () => {
  await using world = await openWorld({ address, config: { terrain: "empty" } });
  const places = [0, 1].map((x) => ({ x, y: 0, z: 0 }));
  const hasBrick = ft.check(ft.variable("bricks").atLeast(1));
  const builds = places.map((at) => ft.transaction(hasBrick, ft.edit({ at, cube: 3 }), ft.add("bricks", -1)));
  await world.run(ft.sequence(ft.set("bricks", 1), ft.whenAllSettled(...builds)));
  const { results } = await world.run(ft.whenAll(ft.get("bricks"), ...places.map((at) => ft.getCube(at))));
  assert.deepEqual(
    results.map(({ value }) => value),
    [0, 3, ft.AIR],
  );
});

test("ifElse ends as the branch that it ran", async () => {
  await using world = await openWorld({ address });
  const open = ft.variable("open");
  const { index, value } = await world.run(ft.ifElse(open, ft.done("in"), ft.done("out")));
  assert.deepEqual([index, value], [1, "out"]);
  await assert.rejects(world.run(ft.ifElse(open.not(), ft.fail("jammed"), ft.done())), { detail: "jammed" });
});

test("missed says what becomes of the rounds that a stall passed", async () => {
  await using world = await openWorld({ address });
  using scope = world.session.scope();
  const modes = [undefined, "skip", "burst"] as const;
  for (const missed of modes) scope.forget(ft.every(2000, Infinity, ft.add(String(missed), 1), { missed }).on("real"));
  await world.session.run(ft.stall(21_000));
  await world.step(2);
  const { results } = await world.run(ft.whenAll(...modes.map((missed) => ft.get(String(missed)))));
  assert.deepEqual(
    results.map(({ value }) => value),
    [3, 1, 10],
  );
});
