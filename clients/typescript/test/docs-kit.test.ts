// The tests that docs/typescript-client.md shows.
import "./support.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, delay } from "frametide";
import { withWorld } from "frametide/testing";

test("the fuse burns for three seconds", () =>
  withWorld(async (world) => {
    const fuse = world.session.start(delay(3000));
    await world.step(179);
    assert.equal(fuse.ended, false);
    assert.equal((await world.until(fuse)).frame, 180n);
  }));

test("a purchase asks the shop", () =>
  withWorld(async (world) => {
    await world.serve<string>("buy", (item) => ({ item, price: 30 }));
    const { value } = await world.run(call("buy", "sword"));
    assert.deepEqual(value, { item: "sword", price: 30 });
  }));

test("a player who comes out of a tunnel has missed nothing", () =>
  withWorld(
    async (world) => {
      const ann = await world.joinPlayer("ann");
      const smelting = ann.start(delay(1000));
      await world.cut(ann, () => world.step(90));
      assert.equal((await smelting.result).frame, 60n);
    },
    { config: { players: { read: ["*"] } } },
  ));
