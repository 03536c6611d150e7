import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ft from "frametide";
import { addressOf, collect, next, open, serve, transports } from "./support.js";

const server = await serve();

async function liveTasks(session: ft.Session) {
  return (await session.run(ft.inspect())).report.liveTasks;
}

for (const transport of transports) {
  describe(`signals over ${transport}`, () => {
    const address = addressOf(server, transport);

    test("a stream has every signal from its start, in order, and leaving it ends the listen", async (t) => {
      const ann = await open(t, address);
      const bob = await open(t, address, { world: ann.info.world });
      await bob.run(ft.emit("chat/red", "too early"));
      const chat = await ann.listen("chat/");
      const sent = [
        { topic: "chat/red", value: "hi" },
        { topic: "chat/red", value: "hi" },
        { topic: "chat/blue", value: { to: ["Ann"] } },
        { topic: "chat/", value: undefined },
      ];
      bob.forget(ft.sequence(ft.emit("other"), ...sent.map(({ topic, value }) => ft.emit(topic, value))));
      bob.forget(ft.step());
      const heard: ft.Signal[] = [];
      for await (const signal of chat) if (heard.push(signal) === sent.length) break;
      const sender = { ownerId: bob.info.ownerId, player: "", admin: true };
      const want = sent.map((signal) => ({ ...signal, sender, frame: 1n }));
      assert.deepEqual(heard, want);
      assert.equal(await liveTasks(ann), 0n);
    });

    test("a reader that falls behind gets no gap, and then LIMIT", async (t) => {
      const session = await open(t, address, { create: { manual: true }, backlogBytes: 10_000 });
      const stream = await session.listen<{ n: number }>("t");
      for (let n = 0; n < 20; n++) session.forget(ft.emit("t", { n, padding: "x".repeat(1000) }));
      await session.run(ft.step());
      assert.equal(await liveTasks(session), 0n);
      const heard: number[] = [];
      const read = async () => {
        for await (const { value } of stream) heard.push(value.n);
      };
      await assert.rejects(read, { name: "TaskError", reason: "LIMIT", detail: /backlogBytes/ });
      assert.deepEqual(heard, [0, 1, 2, 3, 4, 5, 6, 7]);
    });

    test("closing a stream ends its loop quietly, and any other end throws", async (t) => {
      const session = await open(t, address);
      const controller = new AbortController();
      const streams = [session.listen("t"), session.listen("t", controller), session.scope().listen("t")];
      const [closed, aborted, cut] = await Promise.all(streams);
      const loop = collect(closed);
      closed.close();
      assert.deepEqual(await loop, []);
      controller.abort();
      await assert.rejects(collect(aborted), { name: "AbortError" });
      await assert.rejects(session.listen(""), { reason: "INVALID" });
      await session.close();
      await assert.rejects(collect(cut), { reason: "CLOSED" });
    });

    test("listen and nextSignal are tasks like any other", async (t) => {
      const session = await open(t, address);
      const round = ft.whenAny(ft.listen("chat"), ft.nextSignal<string>("over"));
      const handle = session.start(ft.ifElse(ft.variable("muted"), undefined, round));
      session.forget(ft.emit("chat", 1));
      session.forget(ft.step());
      assert.equal((await next(handle.signals())).value, 1);
      session.forget(ft.emit("over", "red won"));
      session.forget(ft.step());
      assert.deepEqual([await collect(handle.signals()), (await handle.result).value], [[], "red won"]);
    });
  });
}
