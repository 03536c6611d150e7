import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { create, toBinary } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { WebSocket } from "ws";
import { SessionResponseSchema } from "../src/gen/frametide/v1/kernel_pb.js";
import { parseEndpoint, redirect, tokenFor } from "../src/transport/endpoint.js";
import { answerWebSockets, redirector } from "./mock.js";
import { addressOf, open, scratchFolder, serve, transports } from "./support.js";

const folder = scratchFolder();
const [certFile, keyFile, adminFile, playerFile] = ["cert", "key", "admin", "player"].map((name) => join(folder, name));
// In base64 this has a slash, a plus and padding, which a subprotocol may not.
const [admin, player] = ["admin-0123456789-???>>>???>>>", "player-0123456789abcdef"];
writeFileSync(adminFile, admin);
writeFileSync(playerFile, player);
const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext";
const names = "subjectAltName=DNS:game.test,IP:127.0.0.1";
execFileSync("openssl", [...request.split(" "), names, "-keyout", keyFile, "-out", certFile], { stdio: "pipe" });
const [cert, key] = [readFileSync(certFile), readFileSync(keyFile)];

const tokenFlags = ["--admin-token-file", adminFile, "--player-token-file", playerFile];
const guarded = await serve(tokenFlags);
const secure = await serve([...tokenFlags, "--tls-cert", certFile, "--tls-key", keyFile, "--tls-client-ca", certFile]);

test("addresses are read as people type them", () => {
  assert.deepEqual(parseEndpoint(" LocalHost:80\n", {}), { host: "localhost:80", secure: false, path: undefined });
  assert.deepEqual(parseEndpoint("[::1]:7700", { tls: true }), { host: "[::1]:7700", secure: true, path: undefined });
  assert.deepEqual(parseEndpoint("https://a.test/", {}), { host: "a.test", secure: true, path: "/v1/session" });
  assert.equal(parseEndpoint("ws://a.test:1/game/session", {}).path, "/game/session");
  for (const address of ["", "localhost", ":7700", "a.test:99999", "unix:/run/x", "ws://", undefined as never]) {
    assert.throws(() => parseEndpoint(address, {}), /it must be HOST:PORT/);
  }
  assert.throws(() => parseEndpoint("ws://a.test", { tls: true }), /wss:/);
  for (const address of ["unix:/run/x", "a.test:1/path", "me@a.test:1", "ws://a.test:1", ""]) {
    assert.equal(redirect(parseEndpoint("a.test:1", {}), address), undefined);
  }
});

test("a token goes in plaintext only to loopback, unless that is allowed", () => {
  const send = (address: string, options = {}) =>
    tokenFor(parseEndpoint(address, options), { token: "t\r\n", ...options });
  for (const address of ["localhost:1", "127.9.9.9:1", "[::1]:1", "ws://localhost", "wss://a.test"]) {
    assert.equal(send(address), "t");
  }
  for (const address of ["a.test:1", "127.0.0.1.a.test:1", "ws://localhost.a.test"]) {
    assert.throws(() => send(address), /only over TLS/);
    assert.equal(send(address, { plaintextToken: true }), "t");
  }
  assert.throws(() => send("localhost:1", { token: "two words" }), /printable ASCII/);
});

for (const transport of transports) {
  describe(transport, () => {
    const address = addressOf(guarded, transport);

    test("a token gives its role", async (t) => {
      for (const token of [undefined, "wrong"]) {
        await assert.rejects(open(t, address, { token }), { reason: "UNAUTHENTICATED", code: 16 });
      }
      await (await open(t, address, { token: admin })).run(ft.setTimeScale(1));
      await assert.rejects((await open(t, address, { token: player })).run(ft.setTimeScale(1)), { reason: "DENIED" });
    });

    test("TLS checks both certificates", async (t) => {
      const dial = (tls: ft.TlsOptions) => {
        if (transport === "gRPC")
          return open(t, secure.address, { token: admin, tls: { ...tls, serverName: "game.test" } });
        const webSocket: ft.WebSocketFactory = (url, protocols) => new WebSocket(url, protocols, tls as object);
        return open(t, `wss://${secure.httpAddress}`, { token: admin, webSocket });
      };
      assert.equal((await (await dial({ ca: cert, cert, key })).run(ft.done(1))).value, 1);
      await assert.rejects(dial({ cert, key }), /self.signed certificate/);
      await assert.rejects(dial({ ca: cert }), { reason: "DISCONNECTED" });
    });

    test("a redirect is followed with the same token, to the world that it names", async (t) => {
      const mock = await redirector(t);
      mock.metadata = { address: guarded.address, http_address: guarded.httpAddress, world: `to-${transport}` };
      const session = await open(t, addressOf(mock, transport), { token: player, create: {} });
      assert.equal(session.info.world, `to-${transport}`);
    });

    test("a loop of redirects is left after four, and a bad address is not followed", async (t) => {
      const mock = await redirector(t);
      mock.metadata = { address: mock.address, http_address: mock.httpAddress, world: "w" };
      await assert.rejects(open(t, addressOf(mock, transport), {}), {
        reason: "WORLD_ELSEWHERE",
        metadata: mock.metadata,
      });
      assert.deepEqual(mock.worlds, ["", "w", "w", "w", "w"]);
      mock.metadata = { address: `${mock.address}/x`, http_address: `${mock.httpAddress}/x` };
      await assert.rejects(open(t, addressOf(mock, transport), {}), { reason: "WORLD_ELSEWHERE" });
      assert.equal(mock.worlds.length, 6);
    });
  });
}

test("the other kind of port is named as the likely mistake", async (t) => {
  const hint = /is that the server's --http port\? gRPC uses its --listen port/;
  await assert.rejects(open(t, guarded.httpAddress), hint);
  await assert.rejects(open(t, secure.httpAddress, { tls: { ca: cert, cert, key, serverName: "game.test" } }), hint);
  using admin = new ft.Admin(guarded.httpAddress);
  await assert.rejects(admin.listWorlds(), hint);
  await assert.rejects(open(t, `ws://${guarded.address}`), /--http address .* and not its gRPC port/);
});

test("a malformed response is an error of the session", async (t) => {
  for (const answer of [new Uint8Array([0x12, 0x7f]), "{}"]) {
    const address = await answerWebSockets(t, () => answer);
    await assert.rejects(open(t, `ws://${address}`), /disconnected.*the server sent/);
  }
});

test("tasks that a server does not read are bounded", async (t) => {
  const welcome = toBinary(SessionResponseSchema, create(SessionResponseSchema, { welcome: {}, sequence: 1n }));
  const session = await open(t, `ws://${await answerWebSockets(t, () => welcome)}`);
  const large = ft.done(new Uint8Array(1_000_000));
  const handles = Array.from({ length: 100 }, () => session.start(large));
  assert.equal(handles[60].ended, false);
  await assert.rejects(handles[99].result, /limit.*await session.sync/);
});
