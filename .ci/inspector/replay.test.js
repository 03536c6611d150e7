// A recording is stepped through, forwards and back.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { click, gone, open, shows, showsFigure } from "./fixture.js";
import { startCommand, startServer } from "./harness.js";

/** Records 200 frames. A trap waits until frame 100, and then takes hp to -5 and fails. */
async function record(t) {
  const folder = mkdtempSync(join(tmpdir(), "recordings-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const recorder = await startServer("--record", folder);
  const trap = await recorder.join({ world: "duel", clientName: "trap", create: { manual: true } });
  await trap.run({ set: { variable: "hp", value: { number: 10 } } });
  await trap.start([{ name: "spikes", sequence: { tasks: [{ delayFrames: 100 }, { add: { variable: "hp", amount: -15 } }, { fail: "blunt" }] } }]);
  await trap.run({ step: { frames: 200 } });
  await recorder.stop();
  return join(folder, readdirSync(folder).find((name) => name.startsWith("duel")));
}

test("steps forwards and back through a recording", async (t) => {
  const replay = await startCommand(["replay", await record(t), "--until", "99", "--serve"]);
  t.after(() => replay.stop());
  const page = await open(t, replay.url);
  const showsBefore = async (frame) => {
    await showsFigure(page, "Frame", frame);
    await shows(page, "tr.task", "spikes");
    await shows(page, "#variables", /hp\s*10/);
    await shows(page, "#failures", "No task has failed");
  };
  await showsBefore("99");
  for (const hidden of ["#scale", "#step", "#map", "tr.owner button.quiet"]) assert.equal(await page.locator(hidden).first().isVisible(), false, hidden);

  await click(page, "Forward 1 frame");
  await showsFigure(page, "Frame", "100");
  await shows(page, "#variables", /hp\s*[-−]5/);
  await shows(page, "#failures", /frame 100.*blunt/);
  await gone(page, "tr.task", "spikes");
  await click(page, "Back 1 frame");
  await showsBefore("99");
  await click(page, "Back 1 second");
  await showsBefore("39");
  await click(page, "Back 1 second");
  await showsBefore("0");

  await page.getByLabel("Frame", { exact: true }).fill("150");
  await page.keyboard.press("Enter");
  await showsFigure(page, "Frame", "150");
  assert.match(replay.command(["inspect", "duel", "--json"]), /"frame":\s*"150"/);
  await page.getByLabel("Position in the recording").press("End");
  await showsFigure(page, "Frame", "200");
});
