// Aborts that race the start of a task.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { addressOf, collect, open, serve, webSocket } from "./support.js";

const server = await serve();

async function liveTasks(session: ft.Session) {
  const { report } = await session.run(ft.inspect(""));
  return report.owners[0].tasks.map(({ kind }) => kind).filter((kind) => kind !== "inspect");
}

test("no task is left running, however soon after its start the signal aborts", async (t) => {
  const session = await open(t, server.address);
  const starts: ((signal: AbortSignal) => Promise<unknown>)[] = [
    (signal) => session.run(ft.promise(), { signal }),
    (signal) => session.scope().start(ft.promise(), { signal }).result,
    (signal) => collect(session.watch("", { signal })),
    (signal) => session.serve("m", () => 1, { signal }).then(({ result }) => result),
    (signal) => session.listen("t", { signal }).then(collect),
  ];
  const moments = [0, 1, 2, 3].map((microtasks) => async () => {
    for (let i = 0; i < microtasks; i++) await Promise.resolve();
  });
  for (const start of starts) {
    for (const moment of [undefined, ...moments, () => session.sync()]) {
      const controller = new AbortController();
      const ending = assert.rejects(start(controller.signal), { name: "AbortError" });
      if (moment) await moment();
      controller.abort();
      await ending;
      assert.deepEqual(await liveTasks(session), []);
    }
  }
});

test("an abort in the middle of a start cancels the task", async (t) => {
  const controller = new AbortController();
  const session = await open(t, addressOf(server, "WebSocket"), {
    create: { manual: true },
    webSocket(url, protocols) {
      const socket = webSocket(url, protocols);
      const send = socket.send.bind(socket);
      t.mock.method(socket, "send", (request: Uint8Array) => {
        if (request.length > 100_000) controller.abort();
        send(request);
      });
      return socket;
    },
  });
  // The third does not fit the batch, so starting it sends the first two.
  const large = ft.done("x".repeat(60_000));
  session.forget(large);
  session.forget(large);
  const handle = session.start(ft.sequence(large, ft.promise()), { signal: controller.signal });
  assert.ok(controller.signal.aborted);
  assert.deepEqual(await liveTasks(session), []);
  await assert.rejects(handle.result, { name: "AbortError" });
});
