// A bot with two flows of control, which think for a random time. It knows nothing of lockstep.
import { setTimeout as sleep } from "node:timers/promises";
import * as ft from "frametide";

const { FRAMETIDE_ADDR: address, FRAMETIDE_WORLD: world, FRAMETIDE_CLIENT_NAME: name } = process.env;
if (!address || !world || !name) throw new Error("set FRAMETIDE_ADDR, FRAMETIDE_WORLD and FRAMETIDE_CLIENT_NAME");

const session = await ft.connect(address, { world, clientName: name });
session.start(ft.watch("score"));
session.start(ft.delay(3_600_000));

const lines: string[] = [];

async function flow(label: string, rounds: number, tasks: ft.Task[]): Promise<void> {
  for (let round = 0; round < rounds; round++) {
    for (const task of tasks) {
      await sleep(1 + 4 * Math.random());
      const { frame, value } = await session.run(task);
      lines.push(`${label} ${frame} ${typeof value === "number" || typeof value === "string" ? value : "-"}`);
    }
  }
}

await Promise.all([
  flow("A", 3, [ft.delay(100), ft.add("score", 1), ft.get("score")]),
  flow("B", 2, [ft.delay(150), ft.call("claim", name)]),
]);
await session.close();
console.log(lines.join("\n"));
