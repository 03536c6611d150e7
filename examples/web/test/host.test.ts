// The one command, in real time: its sign-in, its one public port, its saved world, and its endings.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as ft from "frametide";
import { RateLimit } from "../host/rate-limit.js";
import { ADMIN_TOKEN_FILE } from "../host/secrets.js";
import { findServer } from "../host/server.js";
import { Tokens } from "../host/tokens.js";
import { distance, offset } from "../shared/geometry.js";
import { nameOf } from "../shared/player-id.js";
import { bagOf, jobOf, Round } from "../shared/state.js";
import { MAX_PLAYERS } from "../shared/tuning.js";
import { FIRE, Material, WORLD } from "../shared/world.js";
import { readBag } from "./bay.js";
import { attempt, Bot, read } from "./bot.js";
import { enter, makeFolder, runHost, signIn } from "./host.js";

const endsWith = (reason: ft.EndReason) => (error: unknown) => ft.isSessionError(error, reason);

/** Resolves once nothing takes sessions at an address. */
async function untilGone(address: string) {
  const isGone = () => ft.connect(address).then(() => false, endsWith("DISCONNECTED"));
  while (!(await isGone())) await sleep(50);
}

test("the host", async (t) => {
  const [data, recordings] = [makeFolder(), makeFolder()];
  let host = await runHost(t, data, [`--record=${recordings}`]).ready();

  await t.test("a pass keeps an account, and a name alone never gets another's", async () => {
    const idOf = async (request: object) => {
      await using session = await enter(host.url, (await signIn(host.url, request)).ticket);
      return session.player;
    };
    const name = "Zoë /*{#%2f}";
    const { pass, ticket } = await signIn(host.url, { name });
    const id = await idOf({ name, pass });
    assert.deepEqual([nameOf(id), await idOf({ name, pass })], [name, id]);
    const forged = await new Tokens("a guess at the key".repeat(4)).sign("pass", id);
    for (const other of [undefined, ticket, forged]) assert.notEqual(await idOf({ name, pass: other }), id);
    for (const request of [null, [], { name: 7 }, { name: " " }, { name: "x".repeat(17) }]) {
      assert.equal((await signIn(host.url, request)).status, 400);
    }
    assert.equal((await signIn(host.url, { name, pass: "x".repeat(3000) })).status, 413);
  });

  await t.test("a modified client gets in only with a ticket, and only to the bay", async () => {
    const { pass, ticket } = await signIn(host.url, { name: "Eve" });
    const [head, , signature] = ticket.split(".");
    const claims = Buffer.from(JSON.stringify({ sub: "Ann", aud: "ticket", exp: 2 ** 32 })).toString("base64url");
    const adminToken = readFileSync(join(data, ADMIN_TOKEN_FILE), "utf8");
    for (const token of ["", pass, `${head!}.${claims}.${signature!}`, adminToken]) {
      await assert.rejects(enter(host.url, token), /403/);
    }
    await assert.rejects(enter(`${host.url}/debug/pprof/`, ticket), /403/);
    await assert.rejects(enter(host.url, ticket, { world: "default" }), endsWith("DENIED"));
    await assert.rejects(enter(host.url, ticket, { world: "mine", create: {} }), endsWith("DENIED"));
    for (const path of ["metrics", "data/signing.key", "..%2fdata/admin.token", "host/start.ts"]) {
      assert.equal((await fetch(`${host.url}/${path}`)).status, 404);
    }

    await using eve = await enter(host.url, ticket);
    const greedy: ft.Task[] = [ft.loadChunks(FIRE, 30), ft.whenAll(...Array<ft.Task>(300).fill(ft.delay(1)))];
    for (const task of greedy) await assert.rejects(eve.run(task), (error) => ft.isTaskError(error, "LIMIT"));
  });

  await t.test("the bay is for four, and each player has one place", async () => {
    const tickets = [];
    for (let i = 0; i <= MAX_PLAYERS; i++) tickets.push((await signIn(host.url, { name: "Sam" })).ticket);
    const sessions = await Promise.all(tickets.slice(1).map((ticket) => enter(host.url, ticket)));
    await assert.rejects(enter(host.url, tickets[0]!), endsWith("WORLD_FULL"));
    sessions.push(await enter(host.url, tickets[1]!));
    assert.equal((await sessions[0]!.closed).reason, "REPLACED");
    await Promise.all(sessions.map((session) => session.close()));
  });

  await t.test("a second start on the same port says so", async (t) => {
    const { port } = new URL(host.url);
    const output = await runHost(t, makeFolder(), [`--port=${port}`]).ended;
    assert.equal(
      output,
      `The game has stopped: port ${port} is in use; stop what has it, or add -- --port with another.\n`,
    );
  });

  const { pass, ticket } = await signIn(host.url, { name: "Ann" });
  const ann = await Bot.join(await enter(host.url, ticket));
  const { player } = ann.session;

  await t.test("a player mines and starts a job, and closing the terminal ends everything", async () => {
    for (const z of [-3, -8]) await ann.walkTo(offset(FIRE, 2.5, 0, z));
    for (const material of [Material.coal, Material.coal, Material.bark]) await ann.dig(material);
    // The job cannot end before the server does, however slow the machine is.
    await host.admin.run(ft.sequence(ft.setTimeScale(0), ft.delayFrames(2)));
    await ann.ask("craft", { product: "fuel" });
    await ann.session.close();
    assert.match(await host.signal("SIGHUP"), /The game has stopped: it got SIGHUP\.\n$/);
    assert.throws(() => process.kill(host.serverPid, 0), { code: "ESRCH" });
  });

  await t.test("that match replays from its recording", async () => {
    const [file = ""] = readdirSync(recordings).filter((name) => name.startsWith("bay-"));
    const args = ["replay", join(recordings, file), `--variable=${bagOf(player, "coal")}`];
    const { stdout, stderr } = await promisify(execFile)(await findServer(), args);
    assert.deepEqual(stdout.match(/(?<= = )\d+/g), ["1", "2", "0"]);
    assert.match(stderr, /match the recording/);
  });

  await t.test("after a restart she has her place, and the job ends once", async () => {
    host = await runHost(t, data, ["--behind-proxy"]).ready();
    await using session = await enter(host.url, (await signIn(host.url, { name: "Ann", pass })).ticket);
    const again = await Bot.join(session);
    assert.deepEqual([session.player, distance(again.feet, ann.feet)], [player, 0]);
    assert.ok(await read(session, jobOf(player)));
    assert.deepEqual([await readBag(session, player), await read(session, Round.dug)], [{}, 3]);
    await host.admin.run(ft.setTimeScale(20));
    await again.has(1, "fuel");
    assert.deepEqual([await readBag(session, player), await read(session, jobOf(player))], [{ fuel: 1 }, undefined]);
  });

  await t.test("a referee that is lost is replaced", async () => {
    using operator = new ft.Admin(host.address, { token: readFileSync(join(data, ADMIN_TOKEN_FILE), "utf8") });
    const { owners } = await operator.inspectWorld(WORLD);
    await operator.disconnectOwner(WORLD, owners.find(({ clientName }) => clientName === "referee")!.ownerId);
    await using session = await enter(host.url, (await signIn(host.url, { name: "Ann", pass })).ticket);
    while (ft.isTaskError((await session.start(ft.call("join")).settled).error, "UNAVAILABLE")) await sleep(50);
    assert.equal(await attempt(session, "say", { text: "hello" }), "done");
  });

  await t.test("behind a proxy, sign-ups are limited by the address that the proxy gives", async () => {
    const signUp = async (forwarded: string) => {
      const request = { method: "POST", headers: { "x-forwarded-for": forwarded }, body: '{"name":"Eve"}' };
      return (await fetch(`${host.url}/sign-in`, request)).status;
    };
    const statuses = await Promise.all(Array.from({ length: 25 }, (_, i) => signUp(`198.51.100.${i}, 192.0.2.1`)));
    assert.deepEqual([new Set(statuses), await signUp("192.0.2.2")], [new Set([200, 429]), 200]);
  });

  await t.test("if the server alone exits, the rest ends and says why", async () => {
    process.kill(host.serverPid, "SIGKILL");
    assert.match(await host.ended, /The game has stopped: the server was ended by SIGKILL\.\n$/);
  });

  await t.test("if the host is killed, no server is left", async () => {
    host = await runHost(t, data).ready();
    await host.signal("SIGKILL");
    assert.equal((await host.admin.closed).reason, "SHUTDOWN");
    await untilGone(host.address);
  });
});

test("an address gets a burst of new accounts, and then one for each interval", () => {
  const limit = new RateLimit(2, 1000);
  const allowed = [0, 0, 0, 999, 1000, 1000].map((nowMs) => limit.allows("a", nowMs));
  assert.deepEqual([...allowed, limit.allows("b", 1000)], [true, true, false, false, true, false, true]);
});
