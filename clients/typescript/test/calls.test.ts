import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test, type TestContext } from "node:test";
import * as ft from "frametide";
import { addressOf, open, scratchFolder, serve, transports } from "./support.js";

const server = await serve();

/** A handler that answers only once it is aborted, which is too late. `started` gives its signal. */
function stuck() {
  let handler: ft.Handler = () => undefined;
  const started = new Promise<AbortSignal>((resolve) => {
    handler = async (_, { signal }) => {
      resolve(signal);
      await once(signal, "abort");
      return "late";
    };
  });
  return { handler, started };
}

for (const transport of transports) {
  async function pair(t: TestContext) {
    const address = addressOf(server, transport);
    const unobserved: ft.TaskError[] = [];
    const referee = await open(t, address, {
      create: { manual: true },
      onUnobservedError: (error) => unobserved.push(error),
    });
    return { referee, player: await open(t, address, { world: referee.info.world }), unobserved };
  }

  describe(`calls over ${transport}`, () => {
    test("a handler gets the value and the sender, and its result is the reply", async (t) => {
      const { referee, player } = await pair(t);
      const senders: ft.Sender[] = [];
      await referee.serve<ft.ValueInput>("echo", (value, { sender }) => {
        senders.push(sender);
        return value;
      });
      for (const value of [undefined, false, 0, "", new Uint8Array([7]), [], { at: { x: 1 } }]) {
        assert.deepEqual((await player.run(ft.call("echo", value))).value, value);
      }
      assert.deepEqual(senders[0], { ownerId: player.info.ownerId, player: "", admin: true });
    });

    test("handlers start in order and overlap", async (t) => {
      const { referee, player } = await pair(t);
      const numbers = [...Array(50).keys()];
      const started: number[] = [];
      await referee.serve<number>("double", async (n) => {
        const wait = referee.run(ft.atFrame(numbers.length - n));
        if (started.push(n) === numbers.length) referee.forget(ft.step(numbers.length));
        await wait;
        return 2 * n;
      });
      const results = await Promise.all(numbers.map((n) => player.run(ft.call<number>("double", n))));
      assert.deepEqual(started, numbers);
      for (const n of numbers) assert.equal(results[n].value, 2 * n);
    });

    test("whatever goes wrong in a handler fails only its call, and says why", async (t) => {
      const { referee, player, unobserved } = await pair(t);
      const raise = (thrown: unknown) => () => {
        throw thrown;
      };
      const faults: [ft.Handler, RegExp][] = [
        [raise(new Error("too far")), /^too far$/],
        [() => Promise.reject(new RangeError()), /^RangeError$/],
        [raise("\ud800"), /^\ufffd$/],
        [raise(Object.create(null)), /has no message/],
        [raise(new Error("€".repeat(1e6))), /^€{21845}$/],
        [() => ({ hp: NaN }), /result cannot be sent: the value at \["hp"\] is NaN/],
        [() => "x".repeat(70_000), /result cannot be sent.*max-value-bytes/],
        [() => "x".repeat(2 << 20), /result cannot be sent.*max-request-bytes/],
        [() => JSON.parse("[".repeat(99) + "]".repeat(99)) as object, /result cannot be sent.*max-json-depth/],
      ];
      const serving = await referee.serve<number>("fault", (index, context) => faults[index][0](index, context));
      for (const [index, [, detail]] of faults.entries()) {
        await assert.rejects(player.run(ft.call("fault", index)), { reason: "RAISED", detail });
      }
      await referee.sync();
      assert.deepEqual([serving.ended, unobserved], [false, []]);
    });

    test("a handler is aborted when its caller cancels, times out or leaves", async (t) => {
      const { referee, player } = await pair(t);
      const endings: ((call: ft.Handle) => unknown)[] = [
        (call) => call.cancel(),
        () => player.run(ft.stepFor(1000)),
        () => player.close(),
      ];
      for (const end of endings) {
        const { handler, started } = stuck();
        await referee.serve("wait", handler);
        const call = player.start(ft.call("wait").timeout(1000));
        const signal = await started;
        await Promise.all([once(signal, "abort"), end(call)]);
        assert.ok(ft.isTaskError(signal.reason, "REQUESTED"));
      }
    });

    test("however a serve ends, its handlers are aborted and their calls are UNAVAILABLE", async (t) => {
      const { referee, player } = await pair(t);
      const endings: ((serving: ft.Handle, scope: ft.Scope, controller: AbortController) => unknown)[] = [
        (serving) => serving[Symbol.dispose](),
        (_, scope) => scope.dispose(),
        (_, __, controller) => controller.abort(),
        () => referee.close(),
      ];
      for (const end of endings) {
        const { handler, started } = stuck();
        const [scope, controller] = [referee.scope(), new AbortController()];
        const serving = await scope.serve("wait", handler, { signal: controller.signal });
        const call = player.start(ft.call("wait"));
        const signal = await started;
        await end(serving, scope, controller);
        await assert.rejects(call.result, { reason: "UNAVAILABLE" });
        await assert.rejects(serving.result, (error) => error === signal.reason);
        await assert.rejects(player.run(ft.call("wait")), { reason: "UNAVAILABLE" });
      }
    });

    test("a reply that crosses its call's cancellation is no error", async (t) => {
      const { referee, unobserved } = await pair(t);
      await referee.serve<boolean>("cross", (succeeds) => {
        referee.forget(ft.cancelKey("call"));
        if (!succeeds) throw new Error("late");
      });
      for (const succeeds of [true, false]) {
        await assert.rejects(referee.run(ft.call("cross", succeeds).keyed("call")), { reason: "REQUESTED" });
      }
      await referee.sync();
      assert.deepEqual(unobserved, []);
    });

    test("a newer serve takes over, while the older finishes what it has", async (t) => {
      const { referee, player } = await pair(t);
      await referee.serve("who", async () => (await referee.run(ft.sequence(ft.atFrame(1), ft.done("old")))).value);
      const first = player.start(ft.call("who"));
      await player.serve("who", () => "new");
      assert.equal((await player.run(ft.call("who"))).value, "new");
      referee.forget(ft.step(2));
      assert.equal((await first.result).value, "old");
    });
  });
}

test("a serve that is refused rejects with the cause", async (t) => {
  const token = "admin-0123456789-abcdef";
  const tokens = join(scratchFolder(), "tokens");
  writeFileSync(tokens, token);
  const playerTokens = join(scratchFolder(), "tokens");
  writeFileSync(playerTokens, `not-${token}`);
  const { address } = await serve(["--admin-token-file", tokens, "--player-token-file", playerTokens], t);
  const admin = await open(t, address, { token });
  const player = await open(t, address, { token: `not-${token}` });
  const handler: ft.Handler = (_, { sender }) => sender.admin;
  await assert.rejects(player.serve("m", handler), { reason: "DENIED" });
  await assert.rejects(admin.serve("", handler), { reason: "INVALID" });
  await assert.rejects(admin.serve("m", "handler" as never), /it must be a function/);
  await assert.rejects(admin.serve("m", handler, { signal: AbortSignal.abort() }), { name: "AbortError" });
  await admin.serve("m", handler);
  assert.equal((await player.run(ft.call("m"))).value, false);
});
