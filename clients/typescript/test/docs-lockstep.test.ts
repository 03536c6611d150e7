// The lockstep test that docs/typescript-client.md shows.
import "./support.js";
import assert from "node:assert/strict";
import { test } from "node:test";
import { add, check, set, transaction, variable } from "frametide";
import { withSeeds } from "frametide/testing";

test("only one of two players gets the last sword", () =>
  withSeeds(20, async (world) => {
    await world.run(set("swords", 1));
    const buy = transaction(check(variable("swords").atLeast(1)), add("swords", -1));
    const bots = ["ann", "bob"].map((name) => world.startBot(name, (session) => session.start(buy).settled));
    const results = await Promise.all(bots.map((bot) => world.until(bot)));
    assert.equal(results.filter(({ error }) => !error).length, 1);
  }));
