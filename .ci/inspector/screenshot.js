// Plays a round of a small co-op game for half a minute, and saves a picture of the inspector.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, startServer } from "./harness.js";

const server = await startServer();
const browser = await launchBrowser();
const join = (clientName) => server.join({ world: "arena", create: { seed: 7 }, clientName });
const set = (variable, value) => ({ set: { variable, value } });
const until = (variable, test) => ({ waitUntil: { variable, ...test } });

const director = await join("director");
await director.start([
  set("round/phase", { text: "siege" }),
  set("score", { number: 1250 }),
  set("gate/open", { flag: false }),
  {
    id: 1,
    name: "round 3",
    whenAny: {
      tasks: [
        { name: "time limit", delay: "180s" },
        { name: "win", whenAll: { tasks: [until("score", { atLeast: 5000 }), until("gate/open")] } },
      ],
    },
  },
  { id: 2, name: "waves", repeat: { every: "8s", count: 12, task: { add: { variable: "round/wave", amount: 1 } } } },
  { id: 3, name: "physics", timing: "TIMING_FIXED_UPDATE", repeat: { task: { nextTurn: {} } } },
]);
async function play(name, x, z) {
  const player = await join(name);
  await player.start([
    { id: 1, name: "camera", view: { position: { x, y: 20, z }, radius: 2, farRadius: 4, content: "CONTENT_MESHES" } },
    { id: 2, name: "presence", hold: { variable: `players/${name}`, value: { flag: true } } },
  ]);
  return player;
}
await server.join({ world: "lobby", create: { frameRate: 20 } }).then((lobby) => lobby.start(Array(1200).fill({ delay: "600s" })));
await server.join({ world: "replay", create: { manual: true } }).then((replay) => replay.start([{ delay: "5s" }]));

const page = await browser.newPage({ viewport: { width: 1360, height: 1150 }, colorScheme: process.env.COLOR_SCHEME ?? "dark" });
await page.goto(`${server.url}#world=arena`);
await sleep(10_000);
const builder = await play("builder", 0, 0);
const scout = await play("scout", 200, 290);
for (let second = 10; second < 30; second++) {
  await scout.start([{ moveView: { id: 1, position: { x: 120 + 8 * second, y: 20, z: 290 } } }]);
  if (second === 12) await builder.start([{ id: 7, name: "revive", timeout: "2s", ...until("players/medic") }]);
  if (second === 20) await scout.start([{ id: 8, name: "open gate", check: { variable: "score", atLeast: 2000 } }]);
  if (second === 24) await builder.start([{ id: 9, name: "dash", scope: "abilities", sequence: { tasks: [{ name: "cooldown", delay: "12s" }, { done: {} }] } }]);
  await sleep(1000);
}
await page.fill("#task-filter", "gate");
await page.locator("#found tr.task").waitFor();
await page.screenshot({ path: process.argv[2] });
await browser.close();
await server.stop();
