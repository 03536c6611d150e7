import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { openWorld, startServer, withSeeds } from "frametide/testing";
import { open, serve } from "./support.js";

const { address } = await serve();
const at = { x: 0, y: 0, z: 0 };
const one = ft.nextFrame();

/** An object with one key, which JavaScript or a spread gets past the compiler. */
const typo = (key: string, rest = {}) => ({ ...rest, [key]: 1 }) as never;

test("a misspelt option is refused with its right spelling, wherever it is given", async (t) => {
  await using world = await openWorld({ address });
  using admin = new ft.Admin(address);
  const session = await open(t, address);
  const handle = session.start(ft.openView({ radius: 0 }));
  const create = (config: ft.WorldConfig) => ft.connect(address, { create: config });
  const mistakes: [string, () => unknown][] = [
    ["world", () => ft.connect(address, typo("worldName"))],
    ["grace", () => ft.connect(address, typo("graceMs"))],
    ["clientName", () => ft.connect(address, typo("client_name"))],
    ["serverName", () => ft.connect(address, { tls: typo("servername") })],
    ["persistent", () => create(typo("persistant"))],
    ["persistent", () => admin.createWorld("w", typo("persist"))],
    ["seed", () => create({ lockstep: typo("sede") })],
    ["write", () => create({ players: typo("writes") })],
    ["variables", () => create({ saved: typo("variable") })],
    ["transparent", () => create({ materials: [typo("transparant")] })],
    ["expect", () => ft.edit(typo("expected", { at, cube: 1 }))],
    ["farRadius", () => ft.openView(typo("farradius", { radius: 1 }))],
    ["saved", () => ft.spawn(one, typo("save"))],
    ["missed", () => ft.every(1, 1, one, typo("mised"))],
    ["delayFrames", () => ft.inject("call", typo("delayFrame"))],
    ["participants", () => ft.step(1, typo("participant"))],
    ["onProgress", () => session.run(one, typo("onprogress"))],
    ["signal", () => session.scope().start(one, typo("singal"))],
    ["signal", () => session.sync(typo("singal"))],
    ["signal", () => session.watch("", typo("singal")).next()],
    ["signal", () => session.serve("m", () => 1, typo("singal"))],
    ["signal", () => session.listen("t", typo("singal"))],
    ["signal", () => handle.view.wait(typo("singal"))],
    ["offset", () => session.readAsset("a", typo("ofset"))],
    ["offset", () => session.openAsset("a", typo("ofset"))],
    ["token", () => new ft.Admin(address, typo("tokn"))],
    ["signal", () => admin.listWorlds(typo("singal"))],
    ["players", () => admin.updateWorld("w", typo("player"))],
    ["erase", () => admin.deleteWorld("w", typo("erased"))],
    ["origin", () => admin.importScene("w", new Uint8Array(), typo("orgin"))],
    ["args", () => startServer(typo("arg"))],
    ["lockstep", () => openWorld(typo("lockStep"))],
    ["clientName", () => openWorld({ session: typo("clientname") })],
    ["patience", () => withSeeds(1, () => Promise.resolve(), { lockstep: typo("patiance") })],
    ["grace", () => world.joinPlayer("ann", typo("graze"))],
    ["crash", () => world.restart(typo("crashed"))],
  ];
  for (const [meant, mistake] of mistakes) {
    await assert.rejects(Promise.resolve().then(mistake), new RegExp(`TypeError.*did you mean "${meant}"`));
  }
});

test("an option's value in place of the options is refused", async (t) => {
  const session = await open(t, address);
  assert.throws(() => session.run(one, new AbortController().signal as never), /write \{ signal \}/);
  await assert.rejects(ft.connect(address, "match-1" as never), /is "match-1"; it must be an object/);
});

test("a wider object works, with one warning for each unknown key", async (t) => {
  const warn = t.mock.method(console, "warn", () => undefined);
  const session = await open(t, address, { create: {} });
  const fill = { at, cube: 1, expect: undefined, id: 7, cubes: 2, note: undefined };
  assert.equal((await session.run(ft.edit(fill, fill), new AbortController())).revision, 1n);
  const keys = warn.mock.calls.map((call) => /unknown key "(\w+)"/.exec(String(call.arguments[0]))?.[1]);
  assert.deepEqual(keys, ["id", "cubes"]);
});
