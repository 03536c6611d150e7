// These wait for real timers, all at once.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as ft from "frametide";
import { openBehindProxy } from "./proxy.js";
import { addressOf, open, serve, transports } from "./support.js";

const server = await serve();

describe("keepalive", { concurrency: true, skip: process.platform === "win32" }, () => {
  test("an admin gives up on a server that never answers", async (t) => {
    const frozen = await serve([], t);
    using admin = new ft.Admin(frozen.address);
    process.kill(frozen.pid, "SIGSTOP");
    await assert.rejects(admin.listWorlds(), /did not answer/).finally(() => process.kill(frozen.pid, "SIGCONT"));
  });

  test("heartbeats keep an idle session, and their absence ends one", async (t) => {
    const beating = await serve(["--heartbeat=3s"], t);
    const [idle, lost] = await Promise.all([1, 2].map(() => openBehindProxy(t, beating, "gRPC", { grace: undefined })));
    await lost.proxy.tell("swallow");
    assert.match((await lost.session.closed).message, /silent for 9 seconds/);
    await sleep(3000);
    await idle.session.sync();
  });

  for (const transport of transports) {
    test(`a close in a tunnel delivers over ${transport} if the tunnel ends, or says that it did not`, async (t) => {
      const witness = await open(t, server.address);
      const errors: string[] = [];
      const onUnobservedError = (error: ft.TaskError) => errors.push(error.detail);
      for (const comesOut of [true, false]) {
        const options = { world: witness.info.world, create: undefined, onUnobservedError };
        const { session, proxy, states, enterTunnel } = await openBehindProxy(t, server, transport, options);
        await enterTunnel();
        session.forget(ft.add("n", 1));
        await Promise.all([session.close(), comesOut && proxy.tell("accept")]);
        assert.deepEqual([states, errors.length], [["reconnecting", "closed"], comesOut ? 0 : 1]);
      }
      assert.equal((await witness.run(ft.get("n"))).value, 1);
      assert.match(errors[0], /may not have run/);
    });

    test(`${transport} resumes when its connection goes silent`, async (t) => {
      const { session, proxy, causes } = await openBehindProxy(t, server, transport);
      await proxy.tell("swallow");
      assert.equal((await session.run(ft.add("n", 1))).value, 1);
      assert.match(String(causes[0]), /silent for 8 seconds/);
    });

    test(`${transport} notices a frozen server, and keeps an idle one`, async (t) => {
      const [frozen, idle] = await Promise.all([serve([], t), serve([], t)]);
      const kept = await open(t, addressOf(idle, transport));
      const lost = await open(t, addressOf(frozen, transport));
      process.kill(frozen.pid, "SIGSTOP");
      try {
        const signal = AbortSignal.timeout(50);
        await assert.rejects(open(t, addressOf(frozen, transport), { signal }), { name: "TimeoutError" });
        const unanswered = assert.rejects(open(t, addressOf(frozen, transport)), { reason: "DISCONNECTED" });
        await assert.rejects(lost.run(ft.done()), { reason: "DISCONNECTED" });
        await unanswered;
      } finally {
        process.kill(frozen.pid, "SIGCONT");
      }
      await kept.sync();
    });
  }
});
