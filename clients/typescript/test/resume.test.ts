import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { SessionRequestSchema, SessionResponseSchema } from "../src/gen/frametide/v1/kernel_pb.js";
import { answerWebSockets, redirector } from "./mock.js";
import { openBehindProxy, portOf, startProxy } from "./proxy.js";
import { addressOf, open, scratchFolder, serve, transports, webSocket } from "./support.js";

const tokens = ["first-0123456789abcdef", "second-0123456789abcdef"];
const tokenFile = join(scratchFolder(), "tokens");
writeFileSync(tokenFile, tokens.join("\n"));

const [server, strict, impatient] = await Promise.all([
  serve(),
  serve(["--admin-token-file", tokenFile, "--max-outbox-bytes=1048576"]),
  serve(["--max-outbox-bytes=1048576", "--max-stall-seconds=1"]),
]);

function contentOf({ chunks }: ft.View) {
  const cubes = (chunk: ft.Chunk) => Array.from({ length: 4096 }, (_, i) => chunk.at(i & 15, i >> 8, (i >> 4) & 15));
  return new Map([...chunks].map(([key, chunk]) => [key, cubes(chunk).join()]));
}

for (const transport of transports) {
  describe(transport, () => {
    for (const seed of [1, 2, 3]) {
      test(`through cuts at random bytes, all happens once and in order: seed ${seed}`, async (t) => {
        const flags = ["-seed", String(seed), "-min-bytes", "4000", "-max-bytes", "40000"];
        const { session, states } = await openBehindProxy(t, server, transport, { windowBytes: 4096 }, flags);
        const news = await session.listen<string>("news");
        const sent = Array.from({ length: 300 }, (_, i) => String(i).padEnd(300, "."));
        const { view } = session.start(ft.openView({ radius: 1 }));
        await view.wait();
        const first = view.takeChanges().changed;
        const sums = [];
        for (const [i, message] of sent.entries()) {
          session.forget(ft.emit("news", message));
          sums.push(session.run(ft.add("n", 1)));
          if (i % 10 === 0) await session.run(ft.edit({ at: { x: 8, y: 8, z: 4 + (i % 7) }, cube: 1 + i }));
        }
        assert.ok((await Promise.all(sums)).every(({ value }, i) => value === i + 1));
        const heard: string[] = [];
        for await (const { value } of news) if (heard.push(value) === sent.length) break;
        assert.deepEqual(heard, sent);

        await view.wait();
        const witness = await open(t, server.address, { world: session.info.world });
        const fresh = witness.start(ft.openView({ radius: 1 })).view;
        await fresh.wait();
        assert.deepEqual(contentOf(view), contentOf(fresh));
        const sentAgain = first.filter((chunk) => view.chunks.get(chunk.key) !== chunk);
        assert.deepEqual([first.length, sentAgain.map(({ key }) => key)], [27, ["0,0,0"]]);
        assert.equal((await witness.run(ft.get("n"))).value, sent.length);
        assert.ok(states.filter((state) => state === "connected").length >= 3, states.join());
      });
    }

    test("tasks and pings wait in a tunnel, within a bound, and getToken is asked again", async (t) => {
      let asked = 0;
      const getToken = () => (++asked === 2 ? Promise.reject(new Error("offline")) : Promise.resolve(tokens[0]));
      const { session, proxy, states, enterTunnel } = await openBehindProxy(t, strict, transport, { getToken });
      await enterTunnel();
      const waiting = Promise.all([session.run(ft.add("n", 1)), session.ping()]);
      assert.equal(session.state, "reconnecting");
      await proxy.tell("accept");
      assert.equal((await waiting)[0].value, 1);
      assert.deepEqual([states, asked >= 3], [["reconnecting", "connected"], true]);

      await enterTunnel();
      const large = ft.done(new Uint8Array(1_000_000));
      const handles = Array.from({ length: 70 }, () => session.start(large));
      assert.equal(handles[60].ended, false);
      await assert.rejects(handles[69].result, { reason: "LIMIT" });
      session.owner.end(new ft.SessionError("CLOSED", "")); // Spares the upload that a close would make.
    });

    test("what the server has confirmed is not kept", async (t) => {
      const { session } = await openBehindProxy(t, server, transport);
      for (let i = 0; i < 50; i++) await session.run(ft.set("large", "x".repeat(60_000)));
      assert.ok(session.owner.connection.pendingBytes < 1 << 20);
      await session.ping();
      assert.equal(session.owner.connection.pendingBytes, 0);
    });

    test("a session that only listens confirms more than its outbox holds", async (t) => {
      const { session, states } = await openBehindProxy(t, strict, transport, { token: tokens[0] });
      const news = await session.listen("news");
      session.forget(ft.repeat(40, ft.sequence(ft.emit("news", "x".repeat(60_000)), ft.nextFrame())));
      const heard = [];
      for await (const { frame } of news) if (heard.push(frame) === 40) break;
      assert.deepEqual(states, []);
    });

    for (const grace of [undefined, 60_000]) {
      test(`a close first delivers what was started, and leaves at once: grace ${grace}`, async (t) => {
        const witness = await open(t, server.address);
        for (let i = 0; i < 10; i++) {
          const session = await open(t, addressOf(server, transport), { world: witness.info.world, grace });
          session.forget(ft.add("n", 1));
          session.forget(ft.hold("here", true));
          await session.close();
        }
        const { report } = await witness.run(ft.inspect(""));
        assert.deepEqual([report.variables, report.ownerCount], [new Map([["n", 10]]), 1]);
      });
    }

    test("a resume follows a redirect", async (t) => {
      const mock = await redirector(t);
      mock.metadata = { address: server.address, http_address: server.httpAddress };
      const { session, proxy } = await openBehindProxy(t, server, transport);
      await proxy.tell(`target ${transport === "gRPC" ? mock.address : mock.httpAddress}`);
      await proxy.tell("cut");
      assert.equal((await session.run(ft.add("n", 1))).value, 1);
      assert.deepEqual(mock.worlds, [session.info.world]);
    });

    test("if the world's last server is gone, a resume asks the address that was given", async (t) => {
      const [mock, last] = await Promise.all([redirector(t), startProxy(t, portOf(server, transport))]);
      mock.metadata = { address: last.address, http_address: last.address };
      const session = await open(t, addressOf(mock, transport), { create: {}, grace: 60_000 });
      mock.metadata = { address: server.address, http_address: server.httpAddress };
      await last.tell("refuse");
      await last.tell("cut");
      assert.equal((await session.run(ft.add("n", 1))).value, 1);
      assert.deepEqual(mock.worlds, ["", session.info.world]);
    });

    test("a grace that runs out is an error", async (t) => {
      const { session, enterTunnel } = await openBehindProxy(t, server, transport, { grace: 200 });
      const pending = assert.rejects(session.run(ft.promise()), /resume failed.*grace of 0.2 s ran out/);
      await enterTunnel();
      await pending;
      assert.equal(session.state, "closed");
    });

    test("another's credentials do not resume a session", async (t) => {
      const unused = [...tokens];
      const { session, proxy } = await openBehindProxy(t, strict, transport, { getToken: () => unused.shift()! });
      await proxy.tell("cut");
      assert.equal((await session.closed).reason, "DENIED");
    });

    test("an outbox that fills in a tunnel is an error", async (t) => {
      const { session, proxy, enterTunnel } = await openBehindProxy(t, impatient, transport);
      const writer = await open(t, impatient.address, { world: session.info.world });
      const large = ft.sequence(ft.waitUntil(ft.variable("go")), ft.done("x".repeat(60_000)));
      for (let i = 0; i < 40; i++) session.start(large);
      await session.sync();
      await enterTunnel();
      await writer.run(ft.set("go", true));
      while ((await writer.run(ft.inspect())).report.ownerCount > 1) await sleep(50);
      await proxy.tell("accept");
      assert.match((await session.closed).message, /resume failed.*outbox/);
    });

    test("another server, like one that has restarted, does not know the token", async (t) => {
      const { session, proxy } = await openBehindProxy(t, server, transport, { create: undefined });
      await proxy.tell(`target ${portOf(impatient, transport)}`);
      await proxy.tell("cut");
      assert.match((await session.closed).message, /resume failed.*restarted/);
    });

    test("a kick is final, with a grace too", async (t) => {
      using admin = new ft.Admin(server.address);
      const { session, states } = await openBehindProxy(t, server, transport);
      await admin.disconnectOwner(session.info.world, session.info.ownerId);
      assert.deepEqual([(await session.closed).reason, states], ["KICKED", ["closed"]]);
    });
  });
}

test("a spent token is an error", async (t) => {
  // The socket sends the session's first resume every time.
  let firstResume: Uint8Array | undefined;
  const replaying: ft.WebSocketFactory = (url, protocols) => {
    const socket = webSocket(url, protocols);
    const send = socket.send.bind(socket);
    socket.send = (data: Uint8Array) =>
      send(fromBinary(SessionRequestSchema, data).hello?.resume ? (firstResume ??= data) : data);
    return socket;
  };
  const { session, proxy } = await openBehindProxy(t, server, "WebSocket", { webSocket: replaying });
  await proxy.tell("cut");
  await session.sync();
  await proxy.tell("cut");
  assert.match((await session.closed).message, /resume failed.*spent/);
});

test("a server that predates pings says so, and grants no grace", async (t) => {
  const welcome = toBinary(SessionResponseSchema, create(SessionResponseSchema, { welcome: {}, sequence: 1n }));
  const session = await open(t, `ws://${await answerWebSockets(t, () => welcome)}`, { grace: 1000 });
  assert.equal(session.grace.ms, 0);
  await assert.rejects(session.ping(), /too old/);
});

test("bad options are refused before anything is sent", async (t) => {
  await assert.rejects(open(t, server.address, { grace: -1 }), /the grace is -1/);
  await assert.rejects(open(t, server.address, { token: "a", getToken: () => "b" }), /not both/);
  await assert.rejects(open(t, server.address, { getToken: () => undefined as never }), /getToken is undefined/);
  const never = () => new Promise<string>(() => undefined);
  const signal = AbortSignal.timeout(10);
  await assert.rejects(open(t, server.address, { getToken: never, signal }), { name: "TimeoutError" });
});
