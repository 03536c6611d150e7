import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { launchChromium, skip } from "../../../clients/typescript/test/chromium.js";
import { Material, WORLD } from "../src/world.js";
import { startHost } from "./host.js";

const [width, height] = [480, 360];

test("the game, in Chromium", { skip }, async (t) => {
  const host = await startHost();
  t.after(host.interrupt);
  const browser = await launchChromium("--use-angle=swiftshader", "--enable-unsafe-swiftshader");
  t.after(() => browser.close());
  const referee = await ft.connect(host.address, { world: WORLD });
  t.after(() => referee.close());
  const problems: string[] = [];

  async function visit(query: string) {
    const page = await browser.newPage({ viewport: { width, height } });
    page.setDefaultTimeout(300_000);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    await page.goto(`${host.url}/?${query}`, { waitUntil: "commit" });
    return page;
  }
  type Page = Awaited<ReturnType<typeof visit>>;

  async function join(query: string) {
    const page = await visit(query);
    await page.waitForFunction(() => "game" in window);
    await page.locator("#loading").waitFor({ state: "hidden" });
    return page;
  }

  /** Waits until the page has drawn all of its view. */
  const settle = (page: Page) =>
    page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      await window.game.view.wait();
      do await new Promise(requestAnimationFrame);
      while (window.game.view.pendingChanges > 0);
    });

  const pose = (page: Page) =>
    page.evaluate(() => {
      const { position, rotation } = window.game.stage.camera;
      return { x: position.x, y: position.y, z: position.z, yaw: rotation.y };
    });

  /** Returns the height of the cube that the page's meshes have in the middle of the screen. */
  async function aimedAt(page: Page) {
    await page.mouse.move(width / 2, height / 2);
    await settle(page);
    return page.evaluate(() => window.game.cursor.aim(window.game.controls.pointer)?.solid.y);
  }

  await t.test("the reference view loads behind a bar, and is drawn with sky, land and water", async () => {
    const page = await visit("");
    await page.locator("#loading-bar").waitFor();
    // Software rendering is slow, so only the finished view is drawn.
    const seen = await page.evaluate(async () => {
      while (!("game" in (window as object))) await new Promise(requestAnimationFrame);
      const { stage, view } = window.game;
      const draw = stage.draw.bind(stage);
      stage.draw = Function.prototype as () => void;
      const bar = document.querySelector("progress")!;
      const steps = new Set<number>();
      for (; bar.value < 1; await new Promise(requestAnimationFrame)) steps.add(bar.value);
      stage.invalidate();
      draw();
      const copy = new OffscreenCanvas(96, 72).getContext("2d")!;
      copy.drawImage(stage.renderer.domElement, 0, 0, 96, 72);
      const pixels = [...copy.getImageData(0, 0, 96, 72).data];
      return { steps: steps.size, places: view.progress?.total, pixels };
    });
    assert.ok(seen.steps > 1);
    assert.ok(seen.places! > 1331n, "a place for each core, and more for those that are split");
    const share = (from: number, to: number, is: (r: number, g: number, b: number) => boolean) => {
      const row = Array.from({ length: 96 * (to - from) }, (_, i) =>
        seen.pixels.slice(4 * (96 * from + i), 4 * (96 * from + i + 1)),
      );
      return row.filter(([r, g, b]) => is(r!, g!, b!)).length / row.length;
    };
    assert.ok(share(0, 8, (r, g, b) => b > g && g > r && b > 180) > 0.3, "sky");
    assert.ok(share(34, 42, (r, g, b) => g > r && g > b + 20) > 0.2, "land");
    assert.ok(share(20, 44, (r, g) => r > g + 80) > 0.01, "the lighthouse");
    assert.ok(share(62, 70, (r, g, b) => b > r + 30 && g > r) > 0.5, "water");
    await page.close();
  });

  const markup = "<img src=x onerror=alert(1)>";
  const ann = await join("plain&far=2&name=Ann");
  const bob = await join(`plain&far=2&name=${encodeURIComponent(markup)}`);
  const scale = (speed: number) => referee.run(ft.sequence(ft.setTimeScale(speed), ft.delayFrames(2)));

  await t.test("each tab shows the other's player, with its name as text", async () => {
    await referee.run(ft.set("players/broken", { name: 7 }));
    await bob.locator("#players li", { hasText: "Ann" }).waitFor();
    await ann.locator("#labels span", { hasText: markup }).waitFor({ state: "attached" });
    assert.deepEqual(await ann.locator("#players li").allTextContents(), ["Ann (you)", markup]);
    assert.equal(await ann.locator("img").count(), 0);
  });

  await t.test("dragging orbits, or turns in flight; keys move, and the other tab follows", async () => {
    const drag = async () => {
      await ann.mouse.move(200, 200);
      await ann.mouse.down();
      await ann.mouse.move(260, 200);
      await ann.mouse.up();
      return pose(ann);
    };
    const start = await pose(ann);
    const orbited = await drag();
    assert.ok(Math.hypot(orbited.x - start.x, orbited.z - start.z) > 10 && orbited.yaw < start.yaw);
    await ann.keyboard.press("f");
    const turned = await drag();
    assert.deepEqual([turned.x, turned.z, turned.yaw < orbited.yaw], [orbited.x, orbited.z, true]);
    await ann.keyboard.down("e");
    await bob.waitForFunction((y) => [...window.game.avatars.shown.values()][0]!.body.position.y > y, start.y + 2);
    await ann.keyboard.up("e");
  });

  await t.test("a tab digs and builds, after the kernel's cooldown, and the other sees it", async () => {
    const at = { x: 0, y: 40, z: 150 };
    await referee.run(ft.edit({ at: { ...at, y: 38 }, to: at, cube: Material.stone }));
    for (const page of [ann, bob]) {
      await page.evaluate(({ x, y, z }) => {
        window.game.stage.camera.position.set(x + 0.5, y + 6, z + 0.6);
        window.game.stage.camera.rotation.set(-Math.PI / 2, 0, 0);
      }, at);
      assert.equal(await aimedAt(page), 40);
    }

    // While the kernel's time stands still, the tool stays hot.
    await scale(0);
    await ann.mouse.click(width / 2, height / 2);
    await referee.run(ft.waitUntil(ft.variable("round/dug").equals(1)));
    assert.deepEqual([await aimedAt(ann), await aimedAt(bob)], [39, 39]);
    await referee.run(ft.delay(600).on("real"));
    await ann.mouse.click(width / 2, height / 2);
    assert.equal(await aimedAt(ann), 39);
    assert.equal(await ann.locator("#cooldown.hot").count(), 1);
    await bob.locator("#score", { hasText: "1 dug · 0 built" }).waitFor();

    await scale(1);
    await ann.locator("#cooldown:not(.hot)").waitFor();
    await ann.keyboard.press("4");
    await ann.keyboard.press("r");
    await ann.mouse.click(width / 2, height / 2, { button: "right" });
    await ann.evaluate(() => window.game.session.sync());
    assert.equal((await referee.run(ft.getCube(at))).value, ft.prisms("y+z<1", Material.gold, ft.AIR));
    assert.equal(await aimedAt(bob), 40);
  });

  await t.test("both tabs show the kernel's round timer", async () => {
    await scale(0);
    await referee.run(ft.set("round/left", 61));
    for (const page of [ann, bob]) await page.locator("#clock", { hasText: "1:01" }).waitFor();
    await scale(1);
    // Two tabs must not make it run twice as fast.
    const tick = ft.waitChanged("round/left");
    const { value } = await referee.run(
      ft.sequence(tick, ft.set("round/left", 60), ft.delay(1500), ft.get("round/left")),
    );
    assert.equal(value, 59);
  });

  await t.test("closing the timekeeper's tab removes its player, and the rounds go on", async () => {
    await ann.close();
    await bob.waitForFunction(() => window.game.avatars.shown.size === 0);
    assert.deepEqual(await bob.locator("#players li").allTextContents(), [`${markup} (you)`]);
    assert.equal(await bob.locator("#labels span").count(), 0);
    const { value: round } = await referee.run(ft.sequence(ft.set("round/left", 1), ft.add("round/number", 0)));
    await bob.locator("#round-number", { hasText: `Round ${round + 1}` }).waitFor();
    assert.equal(await bob.locator("#score").textContent(), "0 dug · 0 built");
  });

  await t.test("meshes are made under a budget, and none is left behind", async () => {
    const seen = await bob.evaluate(async () => {
      const { stage, view, land } = window.game;
      stage.renderer.setAnimationLoop(null);
      const before = stage.renderer.info.memory.geometries;
      const made = [];
      await window.game.session.run(view.moveTo({ x: 2000, y: 0, z: 0 }));
      for (const budget of [
        { ms: 0, faces: Infinity },
        { ms: Infinity, faces: 1 },
        { ms: Infinity, faces: Infinity },
      ]) {
        land.update(budget);
        made.push(view.pendingChanges);
      }
      const keys = [[...land.meshes.keys()].sort(), [...view.chunks.keys()].sort()];
      stage.camera.position.set(2000, 80, 0);
      stage.draw();
      // Nothing but air is in view from here.
      await window.game.session.run(view.moveTo({ x: 0, y: 5000, z: 0 }));
      land.update({ ms: Infinity, faces: Infinity });
      const after = stage.renderer.info.memory.geometries;
      return { made, keys, before, after, left: land.group.children.length };
    });
    const [afterNoTime, afterOneFace, afterAll] = seen.made;
    assert.ok(afterNoTime! > afterOneFace! && afterOneFace! > 0 && afterAll === 0, `pending: ${seen.made.join()}`);
    assert.ok(seen.keys[0]!.length > 0);
    assert.deepEqual(seen.keys[0], seen.keys[1]);
    assert.equal(seen.left, 0);
    // The sky, the cursor and the drones' box stay on the GPU.
    assert.ok(seen.before > 3 && seen.after <= 3, `${seen.before} geometries, and then ${seen.after}`);
  });

  await t.test("a bad setting and a stopped server are explained", async () => {
    await (await visit("far=lots")).locator("#error", { hasText: "it must be from 2 to 10" }).waitFor();
    assert.deepEqual(problems, []);
    await host.interrupt();
    await referee.closed;
    await bob.locator("#error", { hasText: "frametide:" }).waitFor();
  });
});
