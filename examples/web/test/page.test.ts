// The page, played in Chromium.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as ft from "frametide";
import { skip } from "../../../clients/typescript/test/chromium.js";
import { findServer } from "../host/server.js";
import { distance, middleOf, offset } from "../shared/geometry.js";
import { bagOf, ONLINE, poseOf, Round, Sky } from "../shared/state.js";
import { DAY_MS, MAX_PLAYERS } from "../shared/tuning.js";
import { FIRE, LAMP, Material, WATER_LEVEL } from "../shared/world.js";
import { inYard, readBag, YARD, YARD_FLOOR } from "./bay.js";
import { read, readPose } from "./bot.js";
import { CHEAP, colorsAt, feetOf, hides, pixelOf, playerOf, settle, shows, stand, until } from "./browser.js";
import { startBrowser, startTunnel, type Page } from "./browser.js";
import { enter, makeFolder, runHost, signIn } from "./host.js";

const MARKUP = "<img src=x>";
const topOf = (cube: ft.Vec3) => offset(cube, 0.5, 1, 0.5);

test("the game, in Chromium", { skip }, async (t) => {
  const data = makeFolder();
  const host = await runHost(t, data).ready();
  const { admin } = host;
  const tunnel = await startTunnel(t, host.url);
  const problems: string[] = [];
  const newPage = await startBrowser(t, problems);
  t.afterEach(() => assert.deepEqual(problems.splice(0), []));

  // However long the test takes, nobody gets cold.
  await admin.run(ft.sequence(ft.cancelSpawned("cold"), YARD_FLOOR));
  const setTimeScale = (scale: number) => admin.run(ft.sequence(ft.setTimeScale(scale), ft.delayFrames(2)));
  /** Stops the sun at a time of day. */
  async function stopClockAt(page: Page, ms: number) {
    await setTimeScale(0);
    const began = admin.now.scaled.ms - ms;
    await admin.run(ft.set(Sky.began, began));
    await page.waitForFunction(([name, began]) => window.game!.state.get(name) === began, [Sky.began, began] as const);
  }
  /** Holds a key until the referee has the player a cube further on. */
  async function walk(page: Page, key: string) {
    const player = await playerOf(page);
    await page.evaluate(() => window.game!.walker.report()); // Or an earlier fall would count as the walk.
    const from = await readPose(admin, player);
    await page.keyboard.down(key);
    while (distance(from, await readPose(admin, player)) < 1) await admin.run(ft.delay(50).on("real"));
    await page.keyboard.up(key);
    await pixelOf(page, from);
    await page.evaluate(() => window.game!.walker.report());
  }

  await t.test("with all effects, the bay has a sky, a lake and a lighthouse, and is dark at night", async (t) => {
    const page = await newPage({ viewport: { width: 300, height: 200 } });
    t.after(() => page.close());
    await page.goto(`${host.url}/?name=Pat&far=3`);
    await settle(page);
    await hides(page, "#loading");
    await stopClockAt(page, DAY_MS / 2);
    const [sky, lake] = [offset(FIRE, -100, 25, 0), offset(FIRE, -25, -3, -2)];
    const tower = [8, 10, 12, 14, 16].map((down) => offset(LAMP, 0, -down, 0));
    const day = await colorsAt(page, sky, lake, ...tower);
    const isBlue = day.slice(0, 2).every(({ r, b }) => b > r && b > 100);
    assert.ok(isBlue && day.some(({ r, b }) => r > 2 * b), JSON.stringify(day));
    await stopClockAt(page, 1.3 * DAY_MS);
    const [night] = await colorsAt(page, sky);
    assert.ok(night!.g < day[0]!.g / 2);
    await setTimeScale(1);
  });

  await t.test("a bad setting and a lack of WebGL are explained", async () => {
    const page = await newPage();
    await page.goto(`${host.url}/?far=lots`);
    await shows(page, "#status", 'far is "lots". It must be from 2 to 6.');
    await page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null");
    await page.goto(host.url);
    await shows(page, "#status", "This game needs WebGL 2.");
    await page.close();
  });

  const ann = await newPage();
  await ann.goto(`${tunnel.url}/?${CHEAP}`);
  await ann.getByLabel("Your name").fill("Ann");
  await ann.keyboard.press("Enter");
  await settle(ann);
  const annId = await playerOf(ann);

  await t.test("a newcomer is told how to play, and what to do first", async () => {
    await shows(ann, "#help", "How to play");
    await ann.keyboard.press("Escape");
    await hides(ann, "#help");
    await shows(ann, "#advice", "dig 2 coal");
  });

  await t.test("a tab that has never been shown is listed, and its name stays text", async () => {
    const hidden = await newPage();
    await hidden.addInitScript("window.requestAnimationFrame = () => 0");
    await hidden.goto(`${host.url}/?${CHEAP}&name=${encodeURIComponent(MARKUP)}`);
    await shows(ann, "#players", MARKUP);
    await ann.locator("#labels span", { hasText: MARKUP }).waitFor({ state: "attached" });
    assert.equal(await ann.locator("img").count(), 0);
    await hidden.goto("about:blank");
    await ann.waitForFunction(() => window.game!.avatars.shown.size === 1);
    await hidden.close();
  });

  await t.test("dragging up stops the camera at the ground, and at the lake's surface", async () => {
    const dragUp = async () => {
      await ann.mouse.move(400, 300);
      await ann.mouse.down();
      await ann.mouse.move(400, 100, { steps: 2 });
      await ann.mouse.up();
      await pixelOf(ann, YARD);
      return ann.evaluate(() => window.game!.page.stage.camera.position.y);
    };
    await stand(admin, ann, YARD);
    const overGround = (await dragUp()) - YARD.y;
    assert.ok(overGround > 0 && overGround < 0.5, `${overGround}`);
    const raft = { x: 40, y: WATER_LEVEL, z: 150 };
    await admin.run(ft.edit({ at: offset(raft, 0, -1, 0), cube: Material.planks }));
    await stand(admin, ann, raft);
    const overLake = (await dragUp()) - WATER_LEVEL;
    assert.ok(overLake > 0 && overLake < 0.5, `${overLake}`);
  });

  await t.test("the lake's bed shows through its water, and through glass", async () => {
    const bed = { x: 43, y: WATER_LEVEL - 2, z: 147 };
    const [from, to] = [offset(bed, -1, 0, -2), offset(bed, 1, 0, 1)];
    await stand(admin, ann, { x: 40, y: WATER_LEVEL, z: 150 });
    await stopClockAt(ann, DAY_MS / 2);
    const seen = [];
    for (const cover of [ft.AIR, Material.glass]) {
      for (const cube of [Material.coal, Material.snow]) {
        const pane = { at: offset(bed, -2, 2, 0), to: offset(bed, 1, 2, 5), cube: cover };
        await admin.run(ft.edit({ at: from, to, cube }, pane));
        seen.push(...(await colorsAt(ann, topOf(bed))));
      }
    }
    await setTimeScale(1);
    const [coal, snow, coalUnderGlass, snowUnderGlass] = seen;
    assert.ok(snow!.g > coal!.g + 40 && snowUnderGlass!.g > coalUnderGlass!.g + 25, JSON.stringify(seen));
    assert.ok(coal!.b > coal!.r + 20, "the water tints it");
    assert.ok(coalUnderGlass!.r > coal!.r + 10, "and so does the glass");
  });

  await t.test("clicks dig and build, and one beyond reach says so", async () => {
    await stand(admin, ann, YARD);
    await ann.locator("#toast", { hasText: "wake up in the camp" }).waitFor({ state: "attached" });
    const [near, far] = [inYard(2, -1, -1), inYard(2, -1, -10)];
    for (const point of [topOf(far), inYard(40, -20, -200)]) {
      await ann.mouse.click(...(await pixelOf(ann, point)));
      // A toast soon hides, but keeps its text.
      await ann.locator("#toast", { hasText: "That is too far away." }).waitFor({ state: "attached" });
      await ann.evaluate(() => document.getElementById("toast")!.replaceChildren());
    }
    await ann.mouse.click(...(await pixelOf(ann, topOf(near))));
    await shows(ann, "#bag-stone b", "1");
    assert.equal((await admin.run(ft.getCube(near))).value, ft.AIR);

    const spot = inYard(-2, 0, -1);
    await ann.keyboard.press("4");
    await ann.keyboard.press("r");
    await ann.mouse.click(...(await pixelOf(ann, offset(spot, 0.5, 0, 0.5))));
    await until(admin, Round.built, 1);
    assert.equal((await admin.run(ft.getCube(spot))).value, ft.prisms("y+z<1", Material.stone, ft.AIR));
  });

  await t.test("the browser keeps its middle click and its shortcuts, and a held key acts once", async () => {
    const pressed = () => ann.locator("[aria-pressed=true]").evaluateAll((all) => all.map(({ id }) => id));
    await ann.keyboard.press("1");
    await ann.mouse.click(...(await pixelOf(ann, topOf(inYard(2, -1, 1)))), { button: "middle" });
    await ann.evaluate("addEventListener('keydown', (event) => (window.wasTaken ||= event.defaultPrevented))");
    for (const keys of ["Control+f", "Control+3", "Meta+f", "Alt+3"]) await ann.keyboard.press(keys);
    assert.deepEqual([await pressed(), await ann.evaluate("window.wasTaken")], [["pick", "slope"], false]);
    for (let i = 0; i < 4; i++) await ann.keyboard.down("f");
    await ann.keyboard.up("f");
    assert.deepEqual(await pressed(), ["fly", "pick", "slope"]);

    // The tool works in order, so a dig by the middle click would have come before this one.
    await ann.mouse.click(...(await pixelOf(ann, topOf(inYard(3, -1, 0)))), { button: "right" });
    await ann.waitForFunction((at) => window.game!.view.cube(at) === 0, inYard(3, -1, 0));
    assert.equal(await read(admin, Round.dug), 2);
  });

  await t.test("keys fly and walk, and a reload keeps the name and the place", async () => {
    await walk(ann, "Space");
    assert.ok((await feetOf(ann)).y >= YARD.y + 1);
    await ann.keyboard.press("f");
    await ann.waitForFunction(() => window.game!.walker.body.isGrounded);
    await walk(ann, "s");
    await ann.waitForFunction(() => window.game!.walker.body.isGrounded);
    await ann.evaluate(() => window.game!.walker.report());
    const before = await feetOf(ann);
    assert.ok(before.z > YARD.z + 1, `she is at ${JSON.stringify(before)}`);
    await ann.reload();
    await settle(ann);
    assert.equal(await playerOf(ann), annId);
    assert.ok(distance(await feetOf(ann), before) < 0.1);
  });

  await t.test("a lost connection shows as reconnecting, and the same session goes on", async () => {
    await stand(admin, ann, YARD);
    const game = await ann.evaluateHandle(() => window.game);
    tunnel.cut();
    await shows(ann, "#status", "Reconnecting");
    await until(admin, ONLINE + annId, "away");
    await admin.run(ft.set(bagOf(annId, "wood"), 7));
    tunnel.restore();
    await hides(ann, "#status");
    await shows(ann, "#bag-wood b", "7");
    await walk(ann, "w");
    assert.ok(await game.evaluate((before) => before === window.game));
  });

  await t.test("a phone plays a round by touch, and trades and chats with a desktop", async () => {
    const [width, height] = [390, 700];
    const phone = await newPage({ viewport: { width, height }, hasTouch: true, isMobile: true });
    await phone.goto(`${host.url}/?${CHEAP}`);
    await phone.getByLabel("Your name").fill("Bob");
    await phone.getByRole("button", { name: "Play" }).tap();
    await settle(phone);
    const bobId = await playerOf(phone);
    for (const text of ["the stick", "pinch", "W A S D"]) await shows(phone, "#help", text);
    const outside = await phone.locator("button:visible, .panel:visible, #stick").evaluateAll((all) => {
      const boxes = all.map((each) => ({ id: each.id, box: each.getBoundingClientRect() }));
      return boxes.filter(({ box }) => box.x < 0 || box.y < 0 || box.right > 390 || box.bottom > 700);
    });
    assert.deepEqual(outside, []);
    await phone.tap("#close-help");

    const ore = inYard(5, 0, -2);
    await admin.run(ft.edit({ at: ore, cube: Material.coal }));
    await stand(admin, phone, inYard(6, 0, 0), { coal: 2 });
    await phone.touchscreen.tap(...(await pixelOf(phone, middleOf(ore))));
    await shows(phone, "#bag-coal b", "3");

    const screen = await phone.context().newCDPSession(phone);
    const touch = (
      type: "touchStart" | "touchMove" | "touchEnd",
      ...touchPoints: { x: number; y: number; id?: number }[]
    ) => screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    const stick = (await phone.locator("#stick").boundingBox())!;
    const thumb = { x: stick.x + stick.width / 2, y: stick.y + 10 };
    await touch("touchStart", thumb);
    while ((await readPose(admin, bobId)).z > YARD.z - 1) await admin.run(ft.waitChanged(poseOf(bobId)));
    await touch("touchEnd");

    await phone.tap("#fly");
    const rise = (await phone.locator("#jump").boundingBox())!;
    await touch("touchStart", { x: rise.x + 20, y: rise.y + 20 });
    await phone.waitForFunction((y) => window.game!.walker.body.feet.y > y + 1, YARD.y);
    await touch("touchEnd");
    const right = { x: 200, y: 250, id: 1 };
    await touch("touchStart", { x: 160, y: 250, id: 0 }, right);
    await touch("touchMove", { x: 40, y: 250, id: 0 }, right);
    await touch("touchEnd");
    await phone.waitForFunction(() => {
      const { page, walker } = window.game!;
      return page.stage.camera.position.distanceTo(walker.body.feet) < 5;
    });

    await phone.tap("#open-chat");
    await phone.fill("#chat-text", `wood? ${MARKUP}`);
    await phone.getByRole("button", { name: "Send" }).tap();
    await shows(ann, "#lines", `Bob wood? ${MARKUP}`);
    await phone.tap("#open-trading");
    await phone.fill("#take-count", "1");
    await phone.getByRole("button", { name: "Offer" }).tap();
    await shows(ann, "#offers", "Bob offers 1 coal for your 1 wood");
    await ann.getByRole("button", { name: "Accept" }).click();
    await shows(phone, "#advice", "Open Craft");

    await setTimeScale(0);
    await phone.tap("#open-crafting");
    await phone.tap("#craft-fuel");
    await shows(phone, "#job", "Crafting fuel");
    await setTimeScale(0.01);
    const bar = await phone.evaluate(async () => {
      const values: number[] = [];
      while (new Set(values).size < 20) {
        await new Promise(requestAnimationFrame);
        values.push(document.querySelector<HTMLProgressElement>("#job-bar")!.value);
      }
      return values;
    });
    assert.ok(bar.every((value, i) => value >= (bar[i - 1] ?? 0)) && bar.at(-1)! < 0.2, bar.join());
    await setTimeScale(10);
    await shows(phone, "#advice", "Take your fuel to the fire");
    await setTimeScale(0);

    await stand(admin, phone, offset(FIRE, 2, 0, 2));
    await phone.tap("#feed");
    await shows(ann, "#goal", "Keep the fire burning");
    await admin.run(ft.set(Round.secondsLeft, 0));
    for (const page of [ann, phone]) await shows(page, "#ending", "The ship is in!");
    assert.deepEqual(await readBag(admin, bobId), {});
    await setTimeScale(1);
    await phone.close();
  });

  await t.test("a stopped or starting server is explained, and the page joins again by itself", async () => {
    const before = await readPose(admin, annId);
    await host.signal("SIGINT");
    await shows(ann, "#status", "The game's server is not answering.");

    // This server does not start until its gate is opened.
    const [slowServer, gate] = [join(data, "slow-server"), join(data, "gate")];
    const script = '#!/bin/sh\nuntil [ -e "$GATE" ]; do sleep 0.1; done\nexec "$SERVER" "$@"\n';
    writeFileSync(slowServer, script, { mode: 0o700 });
    const env = { FRAMETIDE_BIN: slowServer, GATE: gate, SERVER: await findServer() };
    const next = runHost(t, data, [`--port=${new URL(host.url).port}`], env);
    try {
      await shows(ann, "#status", "The game is starting.");
      await ann.reload();
      await shows(ann, "#status", "The game is starting.");
    } finally {
      writeFileSync(gate, "");
    }
    host.admin = (await next.ready()).admin;
    await hides(ann, "#status");
    await settle(ann);
    assert.ok(distance(await feetOf(ann), before) < 0.1);
  });

  await t.test("a tab gives way to another of the same player, and waits for a place in a full bay", async () => {
    const pass = await ann.evaluate(() => localStorage.getItem("pass/Ann"));
    const elsewhere = await enter(host.url, (await signIn(host.url, { name: "Ann", pass })).ticket);
    await shows(ann, "#status", "You are playing in another tab.");
    await elsewhere.close();
    const enterAnew = async () => enter(host.url, (await signIn(host.url, { name: "Sam" })).ticket);
    const others = await Promise.all(Array.from({ length: MAX_PLAYERS }, enterAnew));
    await ann.getByRole("button", { name: "Play here" }).click();
    await shows(ann, "#status", "Waiting for a place");
    await Promise.all(others.map((session) => session.close()));
    await hides(ann, "#status");
  });

  await t.test("meshes are made under a budget, and none is left behind", async () => {
    await settle(ann);
    const seen = await ann.evaluate(async () => {
      const { page, view, land, session } = window.game!;
      page.stage.renderer.setAnimationLoop(null);
      await session.run(view.moveTo({ x: 2000, y: 0, z: 0 }));
      const pending = [
        { ms: 0, faces: Infinity },
        { ms: Infinity, faces: 1 },
        { ms: Infinity, faces: Infinity },
      ].map((budget) => {
        land.update(budget);
        return view.pendingChanges;
      });
      const keys = [[...land.meshes.keys()].sort(), [...view.chunks.keys()].sort()];
      // Nothing but air is in view from here.
      await session.run(view.moveTo({ x: 0, y: 5000, z: 0 }));
      land.update({ ms: Infinity, faces: Infinity });
      const left = page.stage.scene.getObjectsByProperty("material", page.stage.materials.opaque).length;
      return { pending, keys, left, geometries: page.stage.renderer.info.memory.geometries };
    });
    const [afterNoTime, afterOneFace, afterAll] = seen.pending;
    assert.ok(afterNoTime! > afterOneFace! && afterOneFace! > 0 && afterAll === 0, seen.pending.join());
    assert.deepEqual(seen.keys[0], seen.keys[1]);
    // The sky, the cursor, the beam and the one box stay on the GPU.
    assert.ok(seen.left === 0 && seen.geometries <= 4, JSON.stringify([seen.left, seen.geometries]));
  });

  await t.test("a page that comes out of the back/forward cache joins again", async () => {
    await ann.evaluate("addEventListener('pageshow', (event) => (window.wasCached = event.persisted))");
    await ann.goto(`${host.url}/elsewhere`);
    await host.admin.run(ft.waitUntil(ft.variable(ONLINE + annId).not()));
    // Playwright cannot follow a page into that cache, so the rest is seen from outside.
    const tools = await ann.context().newCDPSession(ann);
    await tools.send("Runtime.evaluate", { expression: "history.back()" });
    await until(host.admin, ONLINE + annId, "here");
    const expression = `(async () => {
      while (window.game.session.error) await new Promise(requestAnimationFrame);
      return [window.wasCached, document.getElementById("status").hidden];
    })()`;
    const { result } = await tools.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    assert.deepEqual(result.value, [true, true]);
  });
});
