import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { writeJson } from "../src/json.js";
import { next, open, serve } from "./support.js";

const server = await serve();

test("JSON is compact, with its keys sorted", () => {
  class Point {
    y = 2;
    x = 1;
  }
  const shared = { n: -0 };
  const written: [object, string][] = [
    [{ b: [1.5, null, true], a: { d: "é\n😀", c: {} } }, '{"a":{"c":{},"d":"é\\n😀"},"b":[1.5,null,true]}'],
    [{ 9: 0, 10: 0, a: 0, B: 0 }, '{"10":0,"9":0,"B":0,"a":0}'],
    [{ gone: undefined, at: new Point() }, '{"at":{"x":1,"y":2}}'],
    [[shared, shared, new Date(0), "\\ud800"], '[{"n":0},{"n":0},"1970-01-01T00:00:00.000Z","\\\\ud800"]'],
    [JSON.parse('{"__proto__":1}') as object, '{"__proto__":1}'],
  ];
  for (const [value, json] of written) assert.equal(writeJson("the value", value), json);
});

test("what JSON cannot hold is refused, with its place", () => {
  const cycle = { inner: [] as unknown[] };
  cycle.inner.push(cycle);
  const nest = (levels: number, width: number): unknown[] =>
    Array<unknown>(width).fill(levels > 0 ? nest(levels - 1, width) : "x".repeat(1000));
  const mistakes: [object, RegExp][] = [
    [{ at: { x: NaN } }, /the value at \["at"\]\["x"\] is NaN/],
    [[1, undefined], /at \[1\] is undefined/],
    [{ id: 1n }, /at \["id"\] is 1n/],
    [{ run: () => 1 }, /is a function/],
    [() => 1, /the value is a function/],
    [new Map(), /the value is of type Map/],
    [Promise.resolve(), /of type Promise/],
    [{ bytes: Buffer.of(1) }, /at \["bytes"\] is of type Uint8Array/],
    [{ "\ud800": 1 }, /lone surrogate/],
    [new Date(0), /toJSON gives an object or array/],
    [cycle, /at \["inner"\]\[0\] is a cycle/],
    [nest(2000, 1), /more than 1000 levels/],
    [nest(60, 2), /over 16 MiB/],
  ];
  for (const [value, message] of mistakes) assert.throws(() => ft.set("v", value), message);
});

test("objects come back as they went, and are equal whatever the order of their keys", async (t) => {
  const session = await open(t, server.address);
  const player = { name: "Ann", bag: [{ ore: 2 }, null] };
  const write = ft.set("player", player);
  player.name = "changed after the task was built";
  await session.run(ft.sequence(write, ft.check(ft.variable("player").equals({ bag: player.bag, name: "Ann" }))));
  const want = { name: "Ann", bag: player.bag };
  assert.deepEqual((await session.run(ft.get("player"))).value, want);
  const watching = session.start(ft.watch("player"));
  session.forget(ft.step());
  assert.deepEqual((await next(watching.changes())).variables.get("player"), want);
});

test("jsonOf lets only objects and arrays through", () => {
  const values = [{}, [], new Uint8Array(1), "{}", null, undefined];
  assert.deepEqual(values.map(ft.jsonOf), [{}, [], undefined, undefined, undefined, undefined]);
});
