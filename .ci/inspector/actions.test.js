// An action reaches only the run of the world that was on show, and the page says what became of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, enter, gone, hasFocus, manual, now, open, pageOf, server, shows, showsFigure } from "./fixture.js";
import { startServer } from "./harness.js";

test("refuses a frozen page's actions once its world has been replaced", async (t) => {
  await manual("replaced", "old");
  const page = await open(t, pageOf("replaced"));
  await shows(page, "tr.owner", "old");
  await click(page, "Live");
  server.command(["worlds", "delete", "replaced"]);
  const successor = await manual("replaced", "successor");
  for (const buttons of [["Disconnect old", "Disconnect"], ["Pause"], ["1 frame"]]) {
    for (const button of buttons) await click(page, button);
    await shows(page, ".notice", /That did not work.*has gone/);
    await page.locator(".notice:not(.news) button").click();
  }
  assert.deepEqual(await now(successor).then(({ frame, timeScale }) => [frame ?? "0", timeScale]), ["0", 1]);
  await click(page, "Frozen");
  await shows(page, "tr.owner", "successor");
  await shows(page, ".notice", "a new run of that name");
});

test("says when the server stops, recovers, and spares a new owner after a restart", async (t) => {
  let own = await startServer();
  t.after(() => own.stop());
  await own.join({ clientName: "old" });
  const page = await open(t, own.url);
  await shows(page, "tr.owner", "old");
  own.signal("SIGSTOP");
  await shows(page, ".notice", "slow to answer, or has stopped");
  await shows(page, "#live", "Not live");
  own.signal("SIGCONT");
  await gone(page, ".notice");
  await shows(page, "#live", /^Live$/);

  await own.stop();
  await shows(page, ".notice", "Not up to date: the server does not answer");
  await click(page, "Pause");
  await shows(page, ".notice", "That may not have worked: the server does not answer");
  await click(page, "Disconnect old");
  own = await startServer("--http", own.address);
  const successor = await own.join({ clientName: "successor" });
  await shows(page, "tr.owner", "successor");
  await gone(page, ".notice", "does not answer");
  await click(page, "Disconnect");
  await shows(page, ".notice", /That did not work.*has gone/);
  assert.equal((await now(successor)).timeScale, 1);
});

test("stays with the world of the plain address when that is deleted", async (t) => {
  const own = await startServer();
  t.after(() => own.stop());
  await own.join({ world: "other", create: {} });
  const page = await open(t, own.url);
  await shows(page, "#title h1", "default");
  own.command(["worlds", "delete", "default"]);
  await shows(page, ".notice", "has gone");
  await gone(page, "#worlds a", "default");
  await shows(page, "#absent h1", "default");
  assert.ok(await page.locator("#world").isHidden());
});

test("shows a long step's progress, and stops it on request", async (t) => {
  const client = await manual("long", "hero");
  await client.start(Array(200).fill({ forget: true, repeat: { task: { nextFrame: {} } } }));
  const page = await open(t, pageOf("long"));
  await enter(page, "#step-frames", "100000000");
  assert.ok(await page.$eval("#step-frames", (box) => box.scrollWidth <= box.clientWidth));
  await shows(page, "#stepping", /Stepping long: frame [1-9][\d,]* of 100,000,000/);
  await click(page, "Stop");
  await gone(page, "#stepping p");
  const frame = Number((await now(client)).frame);
  // Clicks that come faster than their answers all count.
  await page.$eval("#step-frame", (button) => [1, 2, 3].forEach(() => button.click()));
  await showsFigure(page, "Frame", (frame + 3).toLocaleString("en"));
  assert.equal(await page.locator(".notice", { hasText: "did not work" }).count(), 0);
});

test("shows the scale that was set beside the factor that is held", async (t) => {
  const client = await manual("held", "hero");
  const page = await open(t, pageOf("held"));
  await shows(page, '#scale [aria-pressed="true"]', "1×");
  const placeOfPause = () => page.getByRole("button", { name: "Pause" }).boundingBox();
  const place = await placeOfPause();
  await client.start([{ name: "slow motion", setTimeScale: { scale: 0.25, hold: true } }]);
  await shows(page, "#scale-held", "= 0.25×");
  assert.deepEqual(await placeOfPause(), place);
  await click(page, "4×");
  await shows(page, '#scale [aria-pressed="true"]', "4×");
  await shows(page, "#scale-held", "× 0.25 held by 1 task = 1×");
  await enter(page, "#scale-value", "2");
  await shows(page, "#scale-held", "= 0.5×");
  await hasFocus(page, "#scale-value");
  await click(page, "1 task");
  await shows(page, "#found tr.task", /slow motion.*of hero/);
});

test("fetches nothing while it is frozen", async (t) => {
  const [ada, bob] = [await manual("frozen", "ada"), await manual("frozen", "bob")];
  await ada.start([{ id: 1, name: "early", promise: {} }, ...Array(30).fill({ delay: "9s" }), { set: { variable: "Early/Bird", value: { number: 1e6 } } }]);
  const page = await open(t, pageOf("frozen"));
  await shows(page, "#variables dd", "1000000");
  await shows(page, ".extent", "across");
  await click(page, "Live");
  await bob.start([{ id: 1, name: "late", promise: {} }, { set: { variable: "late", value: { flag: true } } }, { step: { frames: 5 } }]);
  await page.evaluate(() => (window.fetch = () => alert("a request")));
  await click(page, "Show more");
  await shows(page, ".notice", "The page is frozen");
  await click(page, "ada");
  await gone(page, "#owners tr.task");
  await click(page, "ada");
  await shows(page, "#owners tr.task", "early");
  await page.fill("#owner-filter", "owner 2");
  await gone(page, "tr.owner", "ada");
  await shows(page, "tr.owner", /bob.*0 tasks/);
  await page.fill("#task-filter", "promise");
  await shows(page, ".pager", /^1 task/);
  await page.fill("#variable-filter", "late");
  await shows(page, "#variables", "No variable's name");
  await click(page, "Zoom in");
  await shows(page, ".extent", "x -4 to 3");
  await showsFigure(page, "Frame", "0");
});
