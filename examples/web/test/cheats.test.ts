// A modified client has a real player's token, and sends whatever it likes. host.test.ts tries the way in.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import type { TestWorld } from "frametide/testing";
import { RULES } from "../referee/referee.js";
import { CHILL } from "../referee/rules/cold.js";
import { CHAT } from "../shared/calls.js";
import { offset } from "../shared/geometry.js";
import { bagOf, chillOf, ONLINE, OWN, ownOf, poseOf, Round, Sky } from "../shared/state.js";
import * as tuning from "../shared/tuning.js";
import { BOUNDS, FIRE, LIGHTHOUSE, Material } from "../shared/world.js";
import { inBay, inYard, place, play, readBag, startPlayer, YARD } from "./bay.js";
import { attempt, read, readPose } from "./bot.js";

const stack = (count: unknown, item: unknown) => ({ count, item });
const invalid = (what: string) => `The request has no valid ${what}.`;
const feetAt = (x: number, y: number, z: number) => inYard(x + 0.5, y, z + 0.5);
const walk = (...path: unknown[]) => ({ path, yaw: 0 });

const [NEAR, BEHIND_GLASS] = [inYard(0, -1, 1), inYard(-4, 0, 0)];
const TERMS = { give: stack(1, "coal"), take: stack(1, "gold") };

/** Eve stands in the yard, with a wall of glass to her west, which has a small window, and Bob to her east. */
async function prepare(world: TestWorld) {
  await world.run(
    ft.edit(
      { at: inYard(-2, 0, -6), to: inYard(-2, 6, 6), cube: Material.glass },
      { at: inYard(-2, 1, 3), cube: ft.AIR },
      { at: BEHIND_GLASS, cube: Material.gold },
    ),
  );
  await place(world.session, "eve", YARD, { coal: 1, stone: 5, fuel: 1 });
  await place(world.session, "bob", inYard(2, 0, 0), { gold: 9 });
  startPlayer(world, "bob", (session) => session.closed);
  await world.stepFor(tuning.MOVE_SLACK_MS);
}

/** Returns every variable, and the number of the next edit, which tells of any other. */
async function snapshot(world: TestWorld) {
  const { revision } = await world.run(ft.edit({ at: inYard(0, 20, 0), cube: ft.AIR }));
  for await (const { variables } of world.session.watch("")) return { variables, revision };
  assert.fail("the watch ended");
}

/** Runs Eve's code, and checks that it changed no variable and no cube. */
function inVain(cheat: (session: ft.Session) => Promise<void>) {
  return inBay(async (world) => {
    await prepare(world);
    const before = await snapshot(world);
    await play(world, "eve", cheat);
    assert.deepEqual(await snapshot(world), { ...before, revision: before.revision + 1n });
  });
}

test("the server denies a player every task that would go around the referee", () =>
  inVain(async (session) => {
    const gold = bagOf("eve", "gold");
    const tasks = {
      "fill her bag": ft.set(gold, 99),
      "add to it": ft.add(gold, 99),
      "hold it full": ft.hold(gold, 99),
      "hide that in a tree": ft.fallback(ft.fail("first"), ft.transaction(ft.add(gold, 1))),
      "move herself": ft.set(poseOf("eve"), FIRE),
      "warm herself": ft.set(chillOf("eve"), 0),
      "win the round": ft.set(Round.phase, "won"),
      "end the night": ft.set(Sky.night, false),
      "seem to be away": ft.set(`${ONLINE}eve`, "away"),
      "read Bob's bag": ft.get(bagOf("bob", "gold")),
      "guess at it": ft.check(ft.variable(bagOf("bob", "gold")).atLeast(1)),
      "watch it": ft.watch(ownOf("bob")),
      "watch every bag": ft.watch(OWN),
      "edit a cube": ft.edit({ at: NEAR, cube: ft.AIR }),
      "load a scene": ft.loadScene("lighthouse.vox", YARD),
      "speak as Bob": ft.emit(CHAT, { from: "bob", text: "hello" }),
      "chill the others": ft.call(CHILL),
      "hurry her job": ft.setTimeScale(100),
      "leave a task behind": ft.spawn(ft.delay(1000), { key: "cooldown/tool/bob" }),
      "cancel her cooldown": ft.cancelSpawned("cooldown/tool/eve"),
      "stop the rounds": ft.cancelSpawned("rounds"),
      "fail the others' calls": ft.inject("call", { fail: "no" }),
    };
    for (const [cheat, task] of Object.entries(tasks)) {
      await assert.rejects(session.run(task), (error) => ft.isTaskError(error, "DENIED"), cheat);
    }
    const impostor = session.serve("dig", () => undefined);
    await assert.rejects(impostor, (error) => ft.isTaskError(error, "DENIED"));
    const { report } = await session.run(ft.inspect(OWN));
    assert.deepEqual(new Set([...report.variables.keys()].map((name) => name.split("/")[1])), new Set(["eve"]));
  }));

test("the referee refuses each call that breaks a rule, and says why", () =>
  inVain(async (session) => {
    const [tooFast, tooFar, unseen] = [
      "You cannot move that fast.",
      "That is too far away.",
      "You cannot see that from here.",
    ];
    const [noPartner, saying] = ["There is no such other player.", `Say 1 to ${tuning.MAX_CHAT_LENGTH} characters.`];
    const calls: [method: string, request: object, refusal: string][] = [
      ["move", walk(feetAt(tuning.MAX_SPEED + 1, 0, 0)), tooFast],
      ["move", walk(feetAt(0, tuning.MAX_SPEED + 1, 0)), tooFast],
      ["move", { ...walk(feetAt(7, 0, 0), feetAt(0, 0, 0)), paidUntilMs: -1e9 }, tooFast],
      ["move", walk(feetAt(-3, 0, 0)), "Something is in the way."],
      ["move", walk(feetAt(0, 0, 3), feetAt(-3, 0, 3)), "Something is in the way."],
      ["move", walk(feetAt(0, -1, 0)), "Something is in the way."],
      ["move", walk(feetAt(0, -6, 0)), "Something is in the way."],
      ["move", walk(offset(BOUNDS.max, 1, 0, 0)), "That is outside the bay."],
      ["move", walk(...Array<ft.Vec3>(tuning.MAX_PATH_POINTS + 1).fill(feetAt(0, 0, 0))), invalid("path")],
      ["move", walk({ ...YARD, x: "1" }), invalid("place")],
      ["move", { path: [], yaw: null }, invalid("yaw")],
      ["dig", { at: inYard(0, -1, tuning.REACH + 1) }, tooFar],
      ["dig", { at: inYard(7, -1, 0), player: "bob", feet: inYard(7, 0, 0) }, tooFar],
      ["dig", { at: BEHIND_GLASS }, unseen],
      ["dig", { at: inYard(0, -2, 1) }, unseen],
      ["dig", { at: inYard(0, 0, 1) }, "There is nothing there to dig."],
      ["dig", { at: offset(NEAR, 0.5, 0, 0) }, invalid("cube")],
      ["build", { at: inYard(0, 0, tuning.REACH + 1), block: "stone" }, tooFar],
      ["build", { at: inYard(-3, 0, 0), block: "stone" }, unseen],
      ["build", { at: NEAR, block: "stone" }, "Something is there already."],
      ["build", { at: inYard(2, 1, 0), block: "stone" }, "Somebody is standing there."],
      ["build", { at: inYard(0, 0, 2), block: "glass" }, "You have no glass."],
      ["build", { at: inYard(0, 0, 2), block: "coal" }, invalid("block")],
      ["build", { at: inYard(0, 0, 2), block: "constructor" }, invalid("block")],
      ["build", { at: inYard(0, 0, 2), block: "stone", slope: 4 }, invalid("slope")],
      ["craft", { product: "fuel" }, "You need 2 coal."],
      ["craft", { product: "gold" }, invalid("product")],
      ["craft", { product: "__proto__" }, invalid("product")],
      ["feed", {}, "The fire is too far away."],
      ["offer", { ...TERMS, to: "eve" }, noPartner],
      ["offer", { ...TERMS, to: "bob/bag/gold" }, noPartner],
      ["offer", { ...TERMS, to: "bob", give: stack(2, "coal") }, "You need 2 coal."],
      ["offer", { ...TERMS, to: "bob", give: stack(-5, "gold") }, invalid("count")],
      ["offer", { ...TERMS, to: "bob", give: stack(0.5, "coal") }, invalid("count")],
      ["offer", { ...TERMS, to: "bob", take: stack(1, "../job") }, invalid("item")],
      [
        "answer",
        { give: stack(9, "gold"), take: stack(0, "coal"), from: "bob", accept: true },
        "That offer is no longer open.",
      ],
      ["say", { text: "x".repeat(tuning.MAX_CHAT_LENGTH + 1) }, saying],
      ["say", { text: " \u200b\n" }, saying],
    ];
    for (const [method, request, refusal] of calls) {
      assert.equal(await attempt(session, method, request), refusal, `${method} ${JSON.stringify(request)}`);
    }
    for (const method of Object.keys(RULES).filter((each) => each !== "join")) {
      for (const junk of [undefined, 7, "dig", [], [[]], new Uint8Array(3), { at: [], path: [null], give: 1 }]) {
        assert.doesNotMatch(await attempt(session, method, junk), /done|went wrong/, method);
      }
    }
  }));

test("the camp and the lighthouse cannot be changed, nor the fire overfed", () =>
  inBay(async (world) => {
    for (const spot of [offset(FIRE, 2, 0, 2), offset(LIGHTHOUSE, 0, 30, 0)]) {
      await place(world.session, "eve", spot, { stone: 1 });
      await play(world, "eve", async (session) => {
        assert.match(await attempt(session, "dig", { at: offset(spot, 1, -1, 0) }), /must stay/);
        assert.match(await attempt(session, "build", { at: offset(spot, 1, 0, 0), block: "stone" }), /must stay/);
      });
    }
    await place(world.session, "eve", offset(FIRE, 2, 0, 2), { fuel: 9 });
    await play(world, "eve", async (session) => {
      for (let i = 0; i < 3; i++) assert.equal(await attempt(session, "feed"), "done");
      assert.equal(await attempt(session, "feed"), "The fire is full.");
    });
    assert.equal((await readBag(world.session, "eve")).fuel, 6);
  }));

test("haste gains nothing: not by a flood, by many small moves, or by joining again", () =>
  inBay(async (world) => {
    await prepare(world);
    const flood = (session: ft.Session, method: string, request: (i: number) => object) =>
      Promise.all([0, 1, 2, 3].map((i) => attempt(session, method, request(i))));
    const once = ["done", "Not so fast.", "Not so fast.", "Not so fast."];
    await play(world, "eve", async (session) => {
      assert.deepEqual(await flood(session, "say", () => ({ text: "hello" })), once);
      assert.deepEqual(await flood(session, "dig", (i) => ({ at: inYard(i - 1, -1, 1) })), once);
    });
    await play(world, "eve", async (session) => {
      assert.equal(await attempt(session, "say", { text: "hello" }), "Not so fast.");
      assert.equal(await attempt(session, "dig", { at: NEAR }), "Not so fast.");
      assert.equal(await attempt(session, "build", { at: inYard(0, 0, -2), block: "stone" }), "Not so fast.");

      const began = session.now.unscaled.ms;
      for (let i = 0; i < 60; i++) {
        await attempt(session, "join");
        await attempt(session, "move", walk(offset(await readPose(session), 0, 0, -2)));
      }
      const allowed = (tuning.MAX_SPEED * (session.now.unscaled.ms - began + tuning.MOVE_SLACK_MS)) / 1000;
      const gone = feetAt(0, 0, 0).z - (await readPose(session)).z;
      assert.ok(gone > allowed - 3 && gone <= allowed, `she went ${gone} of ${allowed} cubes`);
    });
    assert.equal(await read(world.session, Round.dug), 1);
  }));

test("nothing is had twice, or on other terms than were seen", () =>
  inBay(async (world) => {
    await place(world.session, "eve", YARD, { coal: 5, wood: 2 });
    await place(world.session, "bob", YARD, { gold: 9 });
    const greedy = { ...TERMS, take: stack(9, "gold") };
    startPlayer(world, "bob", async (session) => {
      await session.run(ft.delay(1500));
      assert.equal(
        await attempt(session, "answer", { ...TERMS, from: "eve", accept: true }),
        "That offer is no longer open.",
      );
      await attempt(session, "offer", { to: "eve", give: stack(1, "gold"), take: stack(1, "coal") });
      await session.closed;
    });
    await play(world, "eve", async (session) => {
      assert.equal(await attempt(session, "craft", { product: "fuel" }), "done");
      assert.equal(await attempt(session, "craft", { product: "fuel" }), "You are crafting already.");
      for (const terms of [TERMS, greedy]) {
        assert.equal(await attempt(session, "offer", { ...terms, to: "bob" }), "done");
        await session.run(ft.delay(tuning.TALK_COOLDOWN_MS));
      }
      const answer = (gold: number) =>
        attempt(session, "answer", { from: "bob", give: stack(gold, "gold"), take: stack(1, "coal"), accept: true });
      const closed = "That offer is no longer open.";
      assert.deepEqual([await answer(9), await answer(1), await answer(1)], [closed, "done", closed]);
    });
    assert.deepEqual(await readBag(world.session, "eve"), { coal: 2, wood: 1, gold: 1 });
    assert.deepEqual(await readBag(world.session, "bob"), { coal: 1, gold: 8 });
  }));
