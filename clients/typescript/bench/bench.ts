// Measures tasks a second against a server of its own, the time to expand the reference view's meshes, and a ray.
import { AIR, connect, done, nextFrame, openView, type Session, type Task } from "frametide";
import { startServer } from "frametide/testing";
import { WebSocket } from "ws";

const ROUNDS = 5;

/** Returns the median of several rounds' milliseconds, after one to warm up. */
async function median(round: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let i = 0; i <= ROUNDS; i++) {
    const began = performance.now();
    await round();
    times.push(performance.now() - began);
  }
  return times.slice(1).sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
}

async function tasksASecond(session: Session, build: () => Task, inFlight: number, count: number): Promise<string> {
  const lane = async (): Promise<void> => {
    for (let i = 0; i < count / inFlight; i++) await session.run(build());
  };
  const ms = await median(() => Promise.all(Array.from({ length: inFlight }, lane)));
  return `${Math.round((1000 * count) / ms).toLocaleString("en")} tasks a second`;
}

await using server = await startServer();
const webSocket = (url: string, protocols: string[]): WebSocket => new WebSocket(url, protocols);
const shared = done();

for (const [transport, address] of Object.entries({ gRPC: server.address, WebSocket: `ws://${server.httpAddress}` })) {
  await using session = await connect(address, { webSocket });
  console.log(`${transport}, one at a time: ${await tasksASecond(session, () => shared, 1, 1000)}`);
  console.log(`${transport}, 10,000 in flight: ${await tasksASecond(session, () => shared, 10_000, 100_000)}`);
  console.log(`${transport}, the same, each built anew: ${await tasksASecond(session, nextFrame, 10_000, 100_000)}`);
  await using graced = await connect(address, { webSocket, grace: 60_000 });
  console.log(`${transport} with a grace, one at a time: ${await tasksASecond(graced, () => shared, 1, 1000)}`);
  console.log(
    `${transport} with a grace, 10,000 in flight: ${await tasksASecond(graced, () => shared, 10_000, 100_000)}`,
  );
}

await using session = await connect(server.address);
const { view } = session.start(openView({ radius: 2, farRadius: 5, content: "meshes" }));
await view.wait();
const chunks = [...view.chunks.values()];
const faces = chunks.reduce((sum, chunk) => sum + chunk.faces, 0);
const ms = await median(() => {
  for (const chunk of chunks) chunk.expand();
});
const each = `${((1e3 * ms) / chunks.length).toFixed(0)} µs a mesh, ${((1e6 * ms) / faces).toFixed(0)} ns a face`;
console.log(`expanding ${chunks.length} meshes of ${faces.toLocaleString("en")} faces: ${ms.toFixed(1)} ms; ${each}`);

// A ray of 100 cubes through the air, against looking up a cube every tenth of a cube along it.
const sky = session.start(openView({ position: { x: 0, y: 200, z: 0 }, radius: 3 })).view;
await sky.wait();
const [from, to] = [
  { x: -40.5, y: 200.5, z: -30.5 },
  { x: 39.5, y: 200.5, z: 29.5 },
];
const RAYS = 1000;
const castMs = await median(() => {
  for (let ray = 0; ray < RAYS; ray++) if (sky.raycast(from, to).outcome !== "clear") throw new Error("the ray hit");
});
const sampleMs = await median(() => {
  for (let step = 0; step < 1000 * RAYS; step++) {
    const part = (step % 1000) / 1000;
    const point = { x: from.x + part * (to.x - from.x), y: from.y, z: from.z + part * (to.z - from.z) };
    if (sky.cube(point) !== AIR) throw new Error("a sample hit");
  }
});
const quicker = `${(sampleMs / castMs).toFixed(1)} times quicker than sampling`;
console.log(`a ray of 100 cubes: ${((1e3 * castMs) / RAYS).toFixed(1)} µs, ${quicker}`);
