// The fakes of Jest and Vitest are tried in runners/suite.ts.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { withWorld } from "frametide/testing";
import { serve } from "./support.js";

const server = await serve();

test("the kit works under node:test's fake timers", (t) => {
  t.mock.timers.enable();
  return withWorld(async (world) => {
    await world.serve("m", () => 1);
    const calling = world.session.start(ft.sequence(ft.delay(100), ft.call("m")));
    t.mock.timers.tick(3_600_000);
    assert.equal((await world.until(calling)).frame, 6n);
  });
});

test("a failure to connect is reported, though gRPC's own report waits for a fake timer", async (t) => {
  t.mock.timers.enable();
  using admin = new ft.Admin(server.httpAddress);
  const attempts = [ft.connect(server.httpAddress), admin.listWorlds()];
  await Promise.all(attempts.map((attempt) => assert.rejects(attempt, /do not fake setImmediate/)));
});
