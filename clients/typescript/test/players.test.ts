import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as ft from "frametide";
import { withWorld } from "frametide/testing";
import { OwnServer } from "../src/testing/own-server.js";
import { collect, open, scratchFolder } from "./support.js";

const players = { maxPlayers: 2, read: ["*"], write: ["pos/{player}"], call: ["who"], presencePrefix: "online/" };

test("a signed player is somebody, and does only what the rules list", () =>
  withWorld(
    async (world) => {
      const [ann] = [await world.joinPlayer("ann"), await world.joinPlayer("bob")];
      assert.deepEqual([ann.player, world.session.player, ann.info.config.players?.write], ["ann", "", players.write]);
      await ann.run(ft.set("pos/ann", 1));
      await assert.rejects(ann.run(ft.set("pos/bob", 1)), { reason: "DENIED" });
      await world.serve("who", (_, { sender }) => sender.player);
      assert.equal((await ann.run(ft.call("who"))).value, "ann");
      await assert.rejects(world.joinPlayer("cy"), { reason: "WORLD_FULL" });
      await world.joinPlayer("ann");
      assert.equal((await ann.closed).reason, "REPLACED");
    },
    { config: { players } },
  ));

test("a bot can be a signed player, whom the rules bind", () =>
  withWorld(
    async (world) => {
      const cheat = async (session: ft.Session) => {
        const { error } = await session.start(ft.set("pos/bob", 1)).settled;
        return [session.player, ft.isTaskError(error, "DENIED")];
      };
      assert.deepEqual(await world.play("cheat", cheat, { player: "ann" }), ["ann", true]);
      assert.deepEqual(await world.play("admin", cheat), ["", false]);
      assert.throws(() => world.startBot("typo", cheat, { playr: "ann" } as object), /did you mean "player"/);
    },
    { config: { players }, lockstep: true },
  ));

test("the kit cuts a player off, and it comes back to all that it missed", () =>
  withWorld(
    async (world) => {
      const ann = await world.joinPlayer("ann");
      const smelting = ann.start(ft.delay(1000));
      await world.cut(ann, async () => {
        await world.step(90);
        const { variables, owners } = (await world.run(ft.inspect(""))).report;
        assert.deepEqual([variables.get("online/ann"), owners.find(({ away }) => away)?.player], ["away", "ann"]);
        assert.deepEqual([ann.state, smelting.ended], ["reconnecting", false]);
      });
      assert.deepEqual([ann.state, smelting.ended, (await smelting.result).frame], ["connected", true, 60n]);
      await assert.rejects(world.cut(world.session), /only a session with a grace/);
      await assert.rejects(world.restart(), /needs the kit's own server/);
    },
    { config: { players } },
  ));

test("an admin changes the rules and disconnects a player, whose asset reader shares its session", async (t) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "a.txt"), "hello");
  const server = await OwnServer.start({ assets: folder, signedPlayers: true, data: false });
  t.after(() => server.stop());
  using admin = new ft.Admin(server.address, { getToken: () => server.adminToken! });
  await admin.createWorld("w", { players });
  const ann = await open(t, server.address, { world: "w", token: server.sign("ann") });
  assert.equal(Buffer.concat(await collect(await ann.openAsset("a.txt"))).toString(), "hello");
  const { config } = await admin.updateWorld("w", { players: { write: ["score"] } });
  assert.deepEqual([config.players?.write, config.players?.read], [["score"], []]);
  await ann.run(ft.set("score", 1));
  await assert.rejects(admin.updateWorld("w", { players: { read: "pos/" as never } }), /read is "pos\/".*an array/);
  await admin.disconnectPlayer("w", "ann");
  assert.equal((await ann.closed).reason, "KICKED");
});

test("what is spawned outlives its session, has a key, and is no leak", () =>
  withWorld(async (world) => {
    const starter = await world.join("starter");
    const waves = ft.sequence(ft.every(1000, Infinity, ft.add("wave", 1)).named("waves"));
    await starter.run(ft.transaction(ft.set("wave", 0), ft.spawn(waves, { key: "waves" })));
    await assert.rejects(starter.run(ft.spawn(waves, { key: "waves" })), { reason: "DUPLICATE" });
    await starter.run(ft.spawn(waves, { key: "waves", replace: true }));
    await starter.close();
    await world.step(120);
    const { variables, owners } = (await world.run(ft.inspect(""))).report;
    assert.deepEqual([variables.get("wave"), owners.find(({ ownerId }) => ownerId === 0n)?.tasks[0].key], [2, "waves"]);
    assert.equal((await world.run(ft.cancelSpawned("waves"))).value, 1);
    await world.run(ft.spawn(waves));
    assert.throws(() => world.tokenOf("ann"), /config.players/);
  }));

for (const crash of [false, true]) {
  test(`what is saved survives ${crash ? "a crash" : "a restart"}`, () =>
    withWorld(
      async (world) => {
        const smelt = ft.spawn(ft.sequence(ft.delay(1000), ft.add("bag/ingot", 1)), { key: "smelt", saved: true });
        await world.run(ft.transaction(ft.set("bag/ore", 4), ft.set("mood", "good"), smelt));
        const before = world.session;
        await world.restart({ crash });
        assert.equal(before.state, "closed");
        assert.deepEqual(world.session.info.config.saved, { variables: ["bag/"] });
        const { owners } = (await world.run(ft.inspect())).report;
        assert.equal(owners.find(({ ownerId }) => ownerId === 0n)?.tasks[0].saved, true);
        await world.step(60);
        const { variables } = (await world.run(ft.inspect(""))).report;
        assert.deepEqual(Object.fromEntries(variables), { "bag/ingot": 1, "bag/ore": 4 });
        using admin = new ft.Admin(world.address);
        assert.ok((await admin.inspectWorld(world.session.info.world)).storedBytes! > 0n);
      },
      { config: { persistent: true, saved: { variables: ["bag/"] } } },
    ));
}
