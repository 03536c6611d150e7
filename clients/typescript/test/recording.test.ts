// Worlds that start from a recording.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { openWorld, startServer, withSeeds, withWorld, type TestWorld } from "frametide/testing";
import { SessionRequestSchema, SessionResponseSchema } from "../src/gen/frametide/v1/kernel_pb.js";
import { answerWebSockets } from "./mock.js";
import { addressOf, open, scratchFolder, serve, webSocket } from "./support.js";

/**
 * Returns the path of a recording of frames 0 to 30 at 20 Hz, in which a spawned task adds 1 to "wave" in every tenth.
 * It begins with 40 writes of noise, of this many bytes each, to this many variables.
 */
async function recordMatch(noiseBytes: number, variables: number) {
  const folder = scratchFolder();
  await using recorder = await startServer({ args: ["--record", folder] });
  await using session = await ft.connect(recorder.address, {
    world: "match",
    create: { manual: true, frameRate: 20, terrain: "flat" },
  });
  for (let i = 0; i < 40; i++) {
    const noise = createHash("shake128", { outputLength: noiseBytes }).update(String(i)).digest();
    await session.run(ft.set(`noise/${i % variables}`, noise));
  }
  await session.run(ft.spawn(ft.repeat(100, ft.sequence(ft.delayFrames(10), ft.add("wave", 1)))));
  await session.run(ft.step(30));
  await recorder.stop(); // Until then the file may not exist.
  return join(folder, readdirSync(folder).find((name) => name.startsWith("match-")) ?? "");
}

async function stateOf(world: TestWorld) {
  const { frame, value } = await world.run(ft.get("wave"));
  const { frameRate, terrain } = world.session.info.config;
  return [frame, value, frameRate, terrain];
}

const files = {
  small: await recordMatch(1, 1),
  large: await recordMatch(40_000, 1),
  "large in one frame": await recordMatch(40_000, 40),
};
const server = await serve(["--assets", dirname(files.small)]);

for (const [size, path] of Object.entries(files)) {
  test(`a test world starts from a recording that is ${size}`, async () => {
    assert.equal(statSync(path).size > 1 << 20, size !== "small");
    // Only a server of the kit's own makes room for a large frame.
    const place = size === "large in one frame" ? { assets: scratchFolder() } : { address: server.address };
    const last = await withWorld(stateOf, { ...place, fromRecording: { path: pathToFileURL(path) } });
    assert.deepEqual(last, [30n, 3, 20, "flat"]);
    const seeds: unknown[] = [];
    await withSeeds(
      2,
      async (world) => {
        seeds.push(world.session.info.config.lockstep?.seed);
        assert.deepEqual(await stateOf(world), [19n, 1, 20, "flat"]);
        await world.play("ann", (session) => session.run(ft.nextFrame()));
        assert.deepEqual(await stateOf(world), [20n, 2, 20, "flat"]);
      },
      { ...place, fromRecording: { path, frame: 19 } },
    );
    assert.deepEqual(seeds, [0n, 1n]);
  });
}

test("a recording that cannot start a world says why", async () => {
  const { address } = server;
  const from = (path: string, frame?: number) => openWorld({ address, fromRecording: { path, frame } });
  const flawed = join(scratchFolder(), "flawed.ftrec");
  for (const path of [files.small, files.large]) {
    await assert.rejects(from(path, 31), /ends in frame 30, before frame 31/);
    const content = readFileSync(path);
    writeFileSync(flawed, content.subarray(1));
    await assert.rejects(from(flawed), /not a Frametide recording/);
    writeFileSync(flawed, content.fill(7, content.length >> 1, (content.length >> 1) + 4));
    await assert.rejects(from(flawed), /damaged/);
  }
  await assert.rejects(from(files["large in one frame"]), /max-request-bytes/);
  await assert.rejects(from("missing.ftrec"), /cannot read the recording .*missing\.ftrec \(ENOENT\)/);
  await assert.rejects(from(files.small, -1), /frame is -1/);
  await assert.rejects(openWorld({ from: "default", fromRecording: { path: files.small } }), /give one of them/);
  await assert.rejects(openWorld({ fromRecording: files.small as never }), /such as { path, frame }/);
  await assert.rejects(ft.connect(address, { fromRecording: readFileSync(files.small) as never }), /a Uint8Array/);
});

test("without the program, a small recording works, and a large one says how to cut it", async (t) => {
  const binary = process.env.FRAMETIDE_BIN;
  t.after(() => (process.env.FRAMETIDE_BIN = binary));
  process.env.FRAMETIDE_BIN = join(scratchFolder(), "frametide");
  const from = (path: string) => withWorld(stateOf, { address: server.address, fromRecording: { path, frame: 0 } });
  assert.deepEqual(await from(files.small), [0n, undefined, 20, "flat"]);
  await assert.rejects(from(files.large), /`frametide replay \S+ --until 0 --save cut\.ftrec`/);
});

test("only a session's first hello has the recording", async (t) => {
  const hadRecording: boolean[] = [];
  let latest: ReturnType<typeof webSocket> | undefined;
  const options: ft.SessionOptions = {
    create: {},
    fromRecording: { recording: readFileSync(files.small) },
    webSocket(url, protocols) {
      const socket = (latest = webSocket(url, protocols));
      const send = socket.send.bind(socket);
      socket.send = (request: Uint8Array) => {
        const { hello } = fromBinary(SessionRequestSchema, request);
        if (hello) hadRecording.push(hello.fromRecording !== undefined);
        send(request);
      };
      return socket;
    },
  };
  const reading = await open(t, addressOf(server, "WebSocket"), options);
  (await reading.openAsset(basename(files.small))).close();
  const resuming = await open(t, addressOf(server, "WebSocket"), { ...options, grace: 60_000 });
  latest?.terminate();
  assert.ok(Number((await resuming.run(ft.get("wave"))).value) >= 3);
  assert.deepEqual(hadRecording, [true, false, true, false]);
});

test("a server that ignores a recording is refused", async (t) => {
  const welcome = { config: { frameRate: 60 }, limits: { "max-grace-seconds": 1n } };
  const old = await answerWebSockets(t, () =>
    toBinary(SessionResponseSchema, create(SessionResponseSchema, { sequence: 1n, welcome })),
  );
  const fromRecording = { recording: readFileSync(files.small) };
  await assert.rejects(open(t, `ws://${old}`, { fromRecording }), { reason: "WRONG_STATE", message: /too old/ });
});
