// The rules, played by bots in lockstep.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import type { TestWorld } from "frametide/testing";
import { CHAT, type ChatLine } from "../shared/calls.js";
import { distance, offset } from "../shared/geometry.js";
import { RECIPES } from "../shared/items.js";
import { bagOf, chillOf, jobOf, offersTo, poseOf, Round, Sky, type Terms } from "../shared/state.js";
import * as tuning from "../shared/tuning.js";
import { CAMP_RADIUS, FIRE, Material, WATER_LEVEL } from "../shared/world.js";
import { inBay, inYard, place, play, readBag, startPlayer, startReferee, YARD } from "./bay.js";
import { attempt, Bot, read, readPose } from "./bot.js";

const untilPhase = (phase: string) => ft.waitUntil(ft.variable(Round.phase).equals(phase));
const cubeAt = async (world: TestWorld, at: ft.Vec3) => (await world.run(ft.getCube(at))).value;
const SWAP: Terms = { give: { item: "coal", count: 2 }, take: { item: "wood", count: 1 } };

test("two bots dig, trade, craft and light the fire, and keep it burning until the ship is in", () =>
  inBay(async (world) => {
    const [ramp, shore] = [offset(FIRE, 2.5, 0, -3), offset(FIRE, 2.5, 0, -8)];
    const gift: Terms = { give: { item: "wood", count: 1 }, take: { item: "coal", count: 0 } };
    const bob = startPlayer(world, "bob", async (session) => {
      const bot = await Bot.join(session);
      for (const stop of [ramp, shore]) await bot.walkTo(stop);
      await bot.dig(Material.bark);
      await bot.ask("offer", { ...gift, to: "ann" });
      await session.run(untilPhase("burning"));
    });
    const lit = await play(world, "ann", async (session) => {
      const bot = await Bot.join(session);
      for (const stop of [ramp, shore]) await bot.walkTo(stop);
      for (let i = 0; i < 2; i++) await bot.dig(Material.coal);
      await session.run(ft.waitUntil(ft.variable(`${offersTo("ann")}bob`)));
      await bot.ask("answer", { ...gift, from: "bob", accept: true });
      await bot.ask("craft", { product: "fuel" });
      await bot.walkTo(ramp);
      await bot.has(1, "fuel");
      await bot.ask("feed", undefined);
      return session.now.scaled.ms;
    });
    await world.until(bob);
    assert.deepEqual([await readBag(world.session, "ann"), await readBag(world.session, "bob")], [{}, {}]);
    assert.equal(await read(world.session, Round.dug), 3);

    await world.run(ft.set(bagOf("ann", "fuel"), 20));
    const won = await play(world, "ann", async (session) => {
      for (const isLow = ft.waitUntil(ft.variable(Round.fire).atMost(10)); ;) {
        const { index } = await session.run(ft.whenAny(untilPhase("won"), isLow));
        if (index === 0) return session.now.scaled.ms;
        assert.equal(await attempt(session, "feed"), "done");
      }
    });
    assert.equal(Math.round((won - lit) / 1000), tuning.ROUND_SECONDS);
    assert.equal(await play(world, "ann", (session) => attempt(session, "feed")), "Wait for the next round.");

    await world.run(untilPhase("waiting"));
    const round = await Promise.all([Round.number, Round.dug, Round.fire].map((name) => read(world.session, name)));
    assert.deepEqual(round, [2, 0, 0]);
  }));

test("in an empty world day and night go on, a fire goes out, and the ore grows back", () =>
  inBay(async (world) => {
    const { hit } = await world.run(ft.raycast(offset(FIRE, 1.5, 20, -10.5), offset(FIRE, 1.5, -20, -10.5)));
    assert.equal(hit?.material, Material.coal);
    await world.run(ft.sequence(ft.edit({ at: hit.position, cube: ft.AIR }), ft.set(Round.fire, 5)));
    await world.run(untilPhase("lost"));
    assert.equal(await read(world.session, Round.secondsLeft), tuning.ROUND_SECONDS - 5);
    await world.run(untilPhase("waiting"));
    assert.equal(await cubeAt(world, hit.position), Material.coal);

    const began = Number(await read(world.session, Sky.began));
    const changes = [];
    for (let i = 0; i < 3; i++) {
      const { value } = await world.run(ft.waitChanged(Sky.night));
      changes.push([value, Math.round((world.session.now.scaled.ms - began) / 1000) * 1000]);
    }
    const { DAY_MS, NIGHT_MS } = tuning;
    assert.deepEqual(changes, [
      [true, DAY_MS],
      [false, DAY_MS + NIGHT_MS],
      [true, 2 * DAY_MS + NIGHT_MS],
    ]);
  }));

test("a body walks up and down a slope, hops one cube but not two, jumps, flies and swims", () =>
  inBay(async (world) => {
    await place(world.session, "ann", YARD);
    await world.run(
      ft.edit(
        { at: inYard(2, 0, 0), cube: ft.prisms("x<y", ft.AIR, Material.stone) },
        { at: inYard(3, 0, 0), to: inYard(5, 0, 0), cube: Material.stone },
        { at: inYard(-8, 0, -1), to: inYard(-3, 0, 1), cube: Material.stone },
        { at: inYard(-8, 1, -1), to: inYard(-8, 2, 1), cube: Material.stone },
      ),
    );
    await play(world, "ann", async (session) => {
      const bot = await Bot.join(session);
      const heights = async (ticks: number, intent: Parameters<Bot["tick"]>[0]) => {
        const seen = [];
        for (let i = 0; i < ticks; i++) {
          await bot.tick(intent);
          seen.push({ y: bot.feet.y - YARD.y, isGrounded: bot.walker.body.isGrounded });
        }
        return seen;
      };
      const slope = [...(await heights(7, { east: 1 })), ...(await heights(8, { east: -1 }))];
      assert.ok(slope.every(({ isGrounded }) => isGrounded));
      assert.ok(slope.some(({ y }) => y > 0 && y < 1) && slope.some(({ y }) => y === 1));
      assert.equal(slope.at(-1)?.y, 0);

      await heights(25, { east: -1 });
      assert.deepEqual(bot.feet, inYard(-7 + 0.625 / 2, 1, 0.5));
      const jump = [...(await heights(1, { up: 1 })), ...(await heights(8, {}))].map(({ y }) => y - 1);
      assert.ok(Math.max(...jump) > 1.2 && Math.max(...jump) < 2 && jump.at(-1) === 0, jump.join());

      await heights(10, { up: 1, isFlying: true });
      await heights(40, { east: -1, isFlying: true });
      assert.ok(bot.feet.y > YARD.y + 9);
      await heights(70, {});
      assert.ok(Math.abs(bot.feet.y + 0.9 - WATER_LEVEL) < 0.5, `it floats at ${bot.feet.y}`);
      assert.equal(distance(await readPose(session), bot.feet), 0);
    });
  }));

test("the referee accepts every move of a bot that runs about at random", () =>
  inBay(async (world) => {
    await play(world, "ann", async (session) => {
      const bot = await Bot.join(session);
      let seed = 7;
      const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
      for (let leg = 0; leg < 40; leg++) {
        const angle = 2 * Math.PI * random();
        const up = Math.round(2 * random() - 1);
        const intent = { east: Math.cos(angle), south: Math.sin(angle), up, isFlying: random() < 0.3 };
        for (let i = 0; i < 6; i++) await bot.tick(intent);
      }
      assert.equal(distance(await readPose(session), bot.feet), 0);
    });
  }));

test("of two players who dig one cube, or build one slope, only one counts", async () => {
  const winners = new Set<string>();
  await inBay(async (world) => {
    const [ore, spot] = [inYard(0, 0, -2), inYard(0, 0, 2)];
    await world.run(ft.edit({ at: ore, cube: Material.gold }));
    await place(world.session, "ann", inYard(-2, 0, 0), { stone: 2 });
    await place(world.session, "bob", inYard(2, 0, 0), { stone: 2 });
    const race = async (method: string, request: ft.ValueInput) => {
      const bots = ["ann", "bob"].map((id) => startPlayer(world, id, (session) => attempt(session, method, request)));
      const answers = [await world.until(bots[0]!), await world.until(bots[1]!)];
      await world.stepFor(tuning.TOOL_COOLDOWN_MS);
      return answers;
    };
    const dug = await race("dig", { at: ore });
    winners.add(dug[0] === "done" ? "ann" : "bob");
    assert.deepEqual(dug.sort(), ["There is nothing there to dig.", "done"]);
    const [slope, taken] = [{ at: spot, block: "stone", slope: 1 }, "Something is there already."];
    assert.deepEqual((await race("build", slope)).sort(), [taken, "done"]);
    assert.deepEqual(await race("build", slope), [taken, taken]);

    const [ann, bob] = [await readBag(world.session, "ann"), await readBag(world.session, "bob")];
    assert.deepEqual([(ann.gold ?? 0) + (bob.gold ?? 0), ann.stone! + bob.stone!], [1, 3]);
    assert.deepEqual([await read(world.session, Round.dug), await read(world.session, Round.built)], [1, 1]);
  }, 5);
  assert.equal(winners.size, 2, "the seeds let each go first");
});

test("a slope rises the way that it was asked to", () =>
  inBay(async (world) => {
    await place(world.session, "ann", YARD, { wood: 4 });
    for (const [slope, [x, z]] of [
      [0, -1],
      [1, 0],
      [0, 1],
      [-1, 0],
    ].entries()) {
      const at = inYard(2 * x!, 0, 2 * z!);
      await play(world, "ann", (session) => attempt(session, "build", { at, block: "wood", slope }));
      await world.stepFor(tuning.TOOL_COOLDOWN_MS);
      const far = offset(at, 0.5 + 0.25 * x!, 0, 0.5 + 0.25 * z!);
      const { hit } = await world.run(ft.raycast(offset(far, 0, 2, 0), offset(far, 0, -1, 0)));
      assert.equal(hit?.point.y, YARD.y + 0.75, `slope ${slope}`);
    }
  }));

test("coal that is offered to two players is traded once", () =>
  inBay(async (world) => {
    await place(world.session, "ann", YARD, { coal: 2 });
    const ann = startPlayer(world, "ann", async (session) => {
      for (const to of ["bob", "cat"]) {
        await session.run(ft.delay(tuning.TALK_COOLDOWN_MS));
        assert.equal(await attempt(session, "offer", { ...SWAP, to }), "done");
      }
      await session.run(ft.delay(5000));
    });
    const takers = [];
    for (const id of ["bob", "cat"]) {
      await place(world.session, id, YARD, { wood: 1 });
      const taker = startPlayer(world, id, async (session) => {
        await session.run(ft.delay(3000));
        return attempt(session, "answer", { ...SWAP, from: "ann", accept: true });
      });
      takers.push(taker);
    }
    await world.until(ann);
    const answers = [await world.until(takers[0]!), await world.until(takers[1]!)];
    assert.deepEqual([...answers].sort(), ["They no longer have that.", "done"]);
    const bags = await Promise.all(["ann", "bob", "cat"].map((id) => readBag(world.session, id)));
    assert.deepEqual(bags, [{ wood: 1 }, ...answers.map((each) => (each === "done" ? { coal: 2 } : { wood: 1 }))]);

    const left = `${offersTo(answers[0] === "done" ? "cat" : "bob")}ann`;
    assert.deepEqual(await read(world.session, left), SWAP);
    await world.stepFor(tuning.OFFER_MS);
    assert.equal(await read(world.session, left), undefined);
  }, 3));

test("a line of chat comes tidy, and under its sender's own id", () =>
  inBay(async (world) => {
    const bob = startPlayer(world, "bob", async (session) => (await session.run(ft.nextSignal<ChatLine>(CHAT))).value);
    await play(world, "ann", (session) => attempt(session, "say", { from: "bob", text: " hello\n\u202ethere " }));
    assert.deepEqual(await world.until(bob), { from: "ann", text: "hello there" });
  }));

test("a crafting job ends once, through a logout and a crash of the server", () =>
  inBay(async (world) => {
    await place(world.session, "ann", YARD, { gold: 3, glass: 1 });
    assert.equal(await play(world, "ann", (session) => attempt(session, "craft", { product: "lantern" })), "done");
    const { endsAtMs } = (await read(world.session, jobOf("ann"))) as unknown as { endsAtMs: number };
    await world.stepFor(RECIPES.lantern.ms / 2);
    await world.restart({ crash: true });
    assert.deepEqual(await readBag(world.session, "ann"), {});

    await world.run(ft.waitUntil(ft.variable(jobOf("ann")).not()));
    assert.ok(Math.abs(world.session.now.scaled.ms - endsAtMs) < 50, "the bar is full when the job ends");
    await world.restart();
    await world.stepFor(2 * RECIPES.lantern.ms);
    assert.deepEqual(await readBag(world.session, "ann"), { lantern: 1 });
  }));

test("the night's cold spares the camp and a lantern, and a second referee makes it no colder", () =>
  inBay(async (world) => {
    await startReferee(world, "second referee");
    await place(world.session, "ann", YARD, { coal: 5, fuel: 1, gold: 2 });
    await place(world.session, "bob", YARD, { coal: 5, lantern: 1 });
    await place(world.session, "cat", offset(FIRE, 2, 0, 2), { coal: 5 });
    await world.run(ft.waitUntil(ft.variable(Sky.night)));
    const dusk = world.session.now.scaled.ms;
    for (const id of ["ann", "bob", "cat"]) startPlayer(world, id, (session) => session.closed);

    await world.run(ft.waitChanged(poseOf("ann")));
    const seconds = (world.session.now.scaled.ms - dusk) / 1000;
    assert.ok(Math.abs(seconds - tuning.MAX_CHILL) <= 1.1, `Ann fainted after ${seconds} s`);
    assert.ok(distance(await readPose(world.session, "ann"), FIRE) < 2 * CAMP_RADIUS);
    assert.deepEqual(await readBag(world.session, "ann"), { gold: 2 });
    for (const id of ["bob", "cat"]) assert.equal(await read(world.session, chillOf(id)), undefined);
  }));

test("a player who is buried comes out in the camp", () =>
  inBay(async (world) => {
    await place(world.session, "ann", YARD);
    await world.run(ft.edit({ at: inYard(-3, 0, -3), to: inYard(3, 5, 3), cube: Material.stone }));
    const pose = await play(world, "ann", async (session) => {
      await (await Bot.join(session)).tick({});
      return readPose(session);
    });
    assert.ok(distance(pose, FIRE) < 2 * CAMP_RADIUS);
  }));
