import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { readJson, writeJson } from "../src/json.js";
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

test("a long integer in JSON keeps its digits, both ways", async (t) => {
  const read: [string, unknown][] = [
    ["[76561198000000001,-9007199254740993]", [76561198000000001n, -9007199254740993n]],
    // A double holds this one, but prints it as 76561198000000020.
    ['{"a":{"id":76561198000000016}}', { a: { id: 76561198000000016n } }],
    ["[9007199254740991,0.12345678901234568,1e+21]", [2 ** 53 - 1, 0.12345678901234568, 1e21]],
    ['{"76561198000000001":"\\" 76561198000000001"}', { "76561198000000001": '" 76561198000000001' }],
  ];
  for (const [json, value] of read) {
    assert.deepEqual(readJson(json), value);
    assert.equal(writeJson("the value", value as object), json);
  }
  assert.deepEqual(readJson(JSON.stringify([2 ** 60])), [2 ** 60]);
  const session = await open(t, server.address);
  const { value } = await session.run(ft.sequence(ft.set("v", { id: 76561198000000001n }), ft.get("v")));
  assert.deepEqual(value, { id: 76561198000000001n });
  await assert.rejects(session.run(ft.check(ft.variable("v").equals({ id: 76561198000000002n }))), /condition/);
});

test("a number that JavaScript may have rounded causes one warning", (t) => {
  const warn = t.mock.method(console, "warn", () => undefined);
  for (const exact of [2 ** 53 - 1, 1e21, 0.1]) ft.set("v", [exact]);
  assert.equal(warn.mock.callCount(), 0);
  ft.set("v", { id: Number("76561198000000001") });
  ft.add("v", 2 ** 60);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(String(warn.mock.calls[0].arguments[0]), /at \["id"\] is 76561198000000000.*as a string/);
});
