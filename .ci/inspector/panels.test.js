import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { browser, click, enter, manual, open, pageOf, server, shows, showsFigure, signIn, taskRows } from "./fixture.js";
import { frametide, startServer } from "./harness.js";

const answerWith = (route, json) => route.fulfill({ contentType: "application/json", body: `${JSON.stringify(json)}\n` });

test("shows task trees, variables and failures, and steps and scales time", async (t) => {
  const hero = await manual("trees", "hero");
  await hero.start([
    { id: "18446744073709551615", name: "race", scope: "ui", whenAny: { tasks: [{ name: "clock", delay: "2s" }, { waitUntil: { variable: "won" } }] } },
    { id: 2, name: "patience", timeout: "0.5s", promise: {} },
    { set: { variable: "score", value: { number: 12.5 } } },
    { set: { variable: "title", value: { text: "héros 勇者" } } },
  ]);
  const page = await open(t, server.url);
  await shows(page, "#title h1", "default");
  assert.ok(await page.getByRole("button", { name: "1 frame" }).isDisabled());
  await page.getByRole("link", { name: "trees" }).click();
  await showsFigure(page, "Tasks", "4");
  assert.deepEqual(await page.locator("#variables dl div").allTextContents(), ["score12.5", "titlehéros 勇者"]);

  await click(page, "1 second");
  await showsFigure(page, "Frame", "60");
  assert.deepEqual(await taskRows(page), [
    "0|race|when_any|#18446744073709551615|ui|the first of its 2 tasks|1.0s",
    "1|clock|delay|1s of scaled time|1.0s",
    '1|wait_until|"won" to be truthy; it has no value|1.0s',
  ]);
  await shows(page, "#failures li", /TIMEOUTpatience of hero.*its timeout passed/);
  await page.locator("#frames rect.mean").first().waitFor();
  await shows(page, "#frames .budget text", "budget 16.7 ms");

  await click(page, "Pause");
  await shows(page, "tr.task", "1s of scaled time; the scale is 0");
  await enter(page, "#scale-value", "60");
  await shows(page, "#figures", "at 60×");
  const race = hero.completion("18446744073709551615");
  await click(page, "1 frame");
  assert.equal((await race).outcome, "OUTCOME_SUCCEEDED");
  await showsFigure(page, "Tasks", "0");

  await page.fill("#variable-filter", "TL");
  await page.locator("#variables dt", { hasText: "score" }).waitFor({ state: "detached" });
  await shows(page, "#variables dt", "title");
  await enter(page, "#step-frames", "1000000000000000");
  await shows(page, ".notice", "max-step-frames");
  await click(page, "Dismiss");
  await enter(page, "#step-frames", "1e21");
  await shows(page, ".notice", "a step is a whole number of frames from 1 to 100000000");
});

test("shows who serves what, whom a call waits for, and JSON values", async (t) => {
  const [referee, player] = [await manual("calls", "referee"), await manual("calls", "player")];
  await referee.start([{ id: 1, serve: { method: "dig" } }, { id: 2, serve: { method: "build" } }]);
  const bag = JSON.stringify({ items: Array(20).fill("pick"), ore: 3 });
  await player.start([{ id: 1, call: { method: "dig" } }, { set: { variable: "bag", value: { json: bag } } }]);
  const page = await open(t, pageOf("calls"));
  await shows(page, "#variables .json", bag);
  assert.deepEqual(await page.locator("#methods dl div").allTextContents(), ["buildreferee", "digreferee"]);
  assert.deepEqual(await taskRows(page), [
    '0|serve|#1|calls of "dig"; it has 1 to answer|0.0s',
    '0|serve|#2|calls of "build"|0.0s',
    '0|call|#1|referee|a reply to "dig" from owner 1|0.0s',
  ]);
  assert.ok(await page.locator("#turns").isHidden());
  assert.ok(await page.locator("#settings-panel").isHidden());
  await page.locator("tr.task").getByRole("button", { name: "referee" }).click();
  await page.locator("tr.owner", { hasText: "player" }).waitFor({ state: "detached" });
  await shows(page, "tr.owner", "referee");
  referee.close();
  await page.locator("#methods-panel").waitFor({ state: "hidden" });
});

test("says whose turn a step waits for, and who acted out of turn", async (t) => {
  const ada = await server.join({ world: "turns", clientName: "ada", takesTurns: true, create: { manual: true, lockstep: { seed: "18446744073709551615" } } });
  const page = await open(t, pageOf("turns"));
  await shows(page, "#title", "lockstep");
  await shows(page, "#worlds [aria-current]", "lockstep");
  await shows(page, "#turns", "No step is waiting.Turns are shuffled by seed 18446744073709551615.");
  const stepper = await server.join({ world: "turns" });
  stepper.send({ tasks: [{ step: { maxWait: "100s" } }] });
  await shows(page, "#turns", 'A step waits for "ada" to end a turn.');
  await shows(page, "tr.owner", "waits for its client to end its turn");
  ada.send({ tasks: [{ id: 1, promise: {} }], outOfTurn: true, turn: { after: 1 } });
  await showsFigure(page, "Frame", "1");
  await shows(page, "#turns", /No step is waiting.*Out of turn:ada/);
  await shows(page, "tr.owner", "1 out of turn");
});

test("disconnects an owner once that is confirmed, and says when the world has gone", async (t) => {
  const [first, second] = [await manual("kick", "first"), await manual("kick", "second")];
  const page = await open(t, pageOf("kick"));
  await click(page, "Disconnect first");
  await click(page, "Cancel");
  await click(page, "Disconnect second");
  await click(page, "Disconnect");
  assert.equal(await second.ended, "KICKED");
  await shows(page, "#figures", "of 1 owner");
  assert.equal((await first.run({ done: {} })).outcome, "OUTCOME_SUCCEEDED");
  first.close();
  await shows(page, "#absent", "No world of this name is running");
  await manual("kick", "third");
  await shows(page, "tr.owner", "third");
});

test("shows clients' markup as text", async (t) => {
  const text = "<img src=x onerror=alert(1)>";
  const client = await manual(text, text);
  await client.start([
    { name: text, scope: text, hold: { variable: text, value: { text } } },
    { name: text, fail: text },
    { id: 1, view: { radius: 1 } },
    { id: 2, serve: { method: text } },
    { call: { method: text } },
    { set: { variable: "object", value: { json: JSON.stringify({ text }) } } },
  ]);
  const page = await open(t, pageOf(text));
  for (const place of ["#methods dt", "#methods dd", "tr.task .owner-link", "#variables .json"]) await shows(page, place, text);
  const places = ["#worlds .name", "#title h1", "tr.owner", "tr.task .name", "tr.task .badge", "tr.task td:nth-child(2)", "#variables dt", "#variables dd"];
  for (const place of [...places, "#failures .name", "#failures p", "#map text", ".views button"]) await shows(page, place, text);
  await click(page, `Disconnect ${text}`);
  await shows(page, "#confirm h2", text);
  assert.equal(await page.locator("img").count(), 1, "the only image is the logo");
});

test("has a policy that refuses markup from a script", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(server.url);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>bold</b>")), /TrustedHTML|Sink type mismatch/);
});

test("maps chunks and views", async (t) => {
  const client = await manual("map", "camera");
  await client.start([{ id: 1, view: { position: { x: 1600, z: -160 }, radius: 1 } }, { step: { frames: 10 } }]);
  const page = await open(t, pageOf("map"));
  await shows(page, "#map-key", /resident 27loading 01 view/);
  const paintAt = (across, down) =>
    page.$eval("#map-tiles", (c, [x, y]) => c.getContext("2d").getImageData(x * c.width, y * c.height, 1, 1).data[3], [across, down]);
  const [x, y] = await page.$eval("#map circle", (dot) => ["cx", "cy"].map((name) => parseFloat(dot.getAttribute(name)) / 100));
  assert.ok((await paintAt(x, y)) > 0, "the view's own chunk is painted");
  assert.equal(await paintAt(0.02, 0.02), 0);
  await click(page, "Zoom in");
  await shows(page, ".extent", "x 97 to 104 across, z -13 to -6 down");
});

test("says who holds memory and who keeps the workers busy", async (t) => {
  const [idle, camera, hoarder] = [await manual("usage", "idle"), await manual("usage", "camera"), await manual("usage", "hoarder")];
  await idle.start([{ id: 1, promise: {} }]);
  await camera.start([{ id: 1, view: { radius: 1 } }, { step: { frames: 10 } }]);
  await hoarder.start(Array(10_000).fill({ delay: "3600s" }));
  const page = await open(t, pageOf("usage"));
  await shows(page, 'tr.owner:has-text("idle") .work', /^0 s work$/);
  await shows(page, 'tr.owner:has-text("camera") .work', /^[\d.]+ [µm]s work$/);
  await shows(page, 'tr.owner:has-text("hoarder") .held', /^[\d.]+ [KM]iB held$/);
  await showsFigure(page, "Memory held", "[\\d.]+ [KM]iB");
  await showsFigure(page, "Worker time", "[\\d.]+ [µm]s");
  await shows(page, "#figures", /\+ [\d.]+ [KM]iB cached/);
  await shows(page, '#worlds a:has-text("usage")', /[KM]iB held · [\d.]+ [µm]s work/);
  for (const [rank, first] of [["memory", "hoarder"], ["workerTime", "camera"], ["tasks", "idle"]]) {
    await page.selectOption("#rank", rank);
    await shows(page, "tbody:first-of-type tr.owner", first);
  }
});

// The wait is staged, since a real one lasts only as long as its overload.
test("says why an owner's work is put off", async (t) => {
  await manual("waits", "hero");
  const stage = async (route) => {
    // Firefox does not hand over a request's body.
    const json = await (await route.fetch({ postData: { world: "waits" } })).json();
    json.owners[0].waitingFor = "over its share of the frame budget";
    await answerWith(route, json);
  };
  const page = await open(t, pageOf("waits"), (page) => page.route("**/api/world", stage));
  await shows(page, "tr.owner .badge", "over its share of the frame budget");
  await page.unrouteAll({ behavior: "wait" });
  await page.locator("tr.owner .badge").waitFor({ state: "detached" });
});

test("draws a bounded page of a million tasks", async (t) => {
  const [crowd, quiet] = [await server.join({ world: "million", clientName: "crowd", create: {} }), await server.join({ world: "million", clientName: "quiet" })];
  t.after(() => crowd.close());
  const batch = Array(10_000).fill({ delay: "3600s" });
  for (let i = 0; i < 100; i++) await crowd.start(batch);
  await crowd.start([{ id: 1, name: "latest", promise: {} }]);
  await quiet.start([{ id: 1, name: "lonely", promise: {} }]);
  const page = await open(t, pageOf("million"));
  await showsFigure(page, "Tasks", "1,000,002");
  await shows(page, "tr.task", "lonely");
  await shows(page, "tr.rest", "999,985 more");
  await page.selectOption("#order", "newest");
  await shows(page, "tr.task", "latest");
  for (const left of ["999,885", "999,785", "999,685", "999,585", "999,485"]) {
    await click(page, "Show more");
    await shows(page, "tr.rest", `${left} more`);
  }
  assert.equal(await page.getByRole("button", { name: "Show more" }).count(), 0);
  assert.ok((await page.locator("*").count()) < 5000);
  await click(page, "crowd");
  await page.locator("tr.rest").waitFor({ state: "detached" });
  assert.equal((await taskRows(page)).length, 1);
  await page.fill("#owner-filter", "QUI");
  await page.locator("tr.owner", { hasText: "crowd" }).waitFor({ state: "detached" });
  await shows(page, "tr.owner", "quiet");
  await page.fill("#task-filter", "LATES");
  await shows(page, ".pager", /Searched \d+%/);
  await shows(page, "#found tr.task", "latest");
});

test("shows more of a wide group each time that is asked for", async (t) => {
  const client = await manual("wide", "hero");
  await client.start([{ whenAll: { tasks: Array(400).fill({ delay: "1s" }) } }]);
  const page = await open(t, pageOf("wide"));
  for (const left of [392, 342, 292, 242]) {
    await shows(page, "tr.rest", `${left} more`);
    await click(page, "Show more");
  }
  await page.locator("tr.rest").waitFor({ state: "detached" });
  assert.equal((await taskRows(page)).length, 401);
});

test("is not controlled or framed by another origin", async (t) => {
  const client = await manual("guarded", "hero");
  const other = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(`<iframe src="${server.url}"></iframe>`));
  await once(other.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => other.close()));
  await page.goto(`http://127.0.0.1:${other.address().port}/`);
  assert.equal(await page.frames()[1].locator("#world-filter").count(), 0);

  const step = (init) =>
    page.evaluate(
      ([url, init]) => fetch(url, { method: "POST", body: '{"world":"guarded","frames":1}', ...init }).then((r) => r.status, () => "blocked"),
      [`${server.url}inspector/api/step`, init],
    );
  const asJSON = { headers: { "Content-Type": "application/json" } };
  const frame = async () => (await client.run({ inspect: {} })).report.now.frame ?? "0";
  assert.equal(await step(asJSON), "blocked");
  await step({ mode: "no-cors" });
  assert.equal(await frame(), "0");
  await page.goto(server.url);
  assert.equal(await step(asJSON), 200);
  assert.equal(await frame(), "1");
});

test("asks for the admin's token, and says when the server has gone", async (t) => {
  const folder = mkdtempSync("tokens-");
  const [admin, player] = ["admin-0123456789abcdef", "player-0123456789abcdef"];
  writeFileSync(`${folder}/admin`, admin);
  writeFileSync(`${folder}/player`, player);
  const guarded = await startServer("--admin-token-file", `${folder}/admin`, "--player-token-file", `${folder}/player`);
  t.after(() => guarded.stop());
  await guarded.join({ clientName: "secret agent" }, player);
  const page = await open(t, guarded.url);
  for (const [token, refusal] of [["wrong-0123456789abcdef", "does not know this token"], [player, "a player's"], ["clé", "ASCII"]]) {
    await signIn(page, token);
    await shows(page, "#sign-in[open] .problem", refusal);
  }
  assert.doesNotMatch(await page.textContent("body"), /secret agent/);
  await signIn(page, ` ${admin} `);
  await shows(page, "tr.owner", "secret agent");
  await page.reload();
  await shows(page, "tr.owner", "secret agent");
  await guarded.stop();
  await shows(page, ".notice", "the server does not answer");
});

test("shows players, the world's own tasks, what is saved, and the settings", async (t) => {
  const folder = mkdtempSync("realm-");
  const [admin, markup] = ["admin-0123456789abcdef", "<img src=x onerror=alert(1)>"];
  const files = {
    admin,
    key: "a secret of thirty-two bytes or more",
    rules: JSON.stringify({ allowed: ["007", markup], maxPlayers: 4, read: ["bag/{player}/", markup], presencePrefix: "online/" }),
    materials: JSON.stringify([{ id: 100, name: markup, color: "#4689c480", transparent: true }]),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(`${folder}/${name}`, text);
  // No chunk is loaded, so the generator is never called.
  const generator = `isles=${server.address}`;
  const realm = await startServer("--data", `${folder}/data`, "--admin-token-file", `${folder}/admin`, "--jwt-key-file", `${folder}/key`, "--generator", generator);
  t.after(() => realm.stop());
  const worlds = (...args) => realm.command(["worlds", ...args, "realm", "--token-file", `${folder}/admin`]);
  worlds("create", "--manual", "--saved=bag/,online/", "--generator=isles", `--rules=${folder}/rules`, `--materials=${folder}/materials`);
  const play = (id, clientName) => realm.join({ world: "realm", clientName, grace: "200s" }, frametide(["token", id, "--jwt-key-file", `${folder}/key`]));
  const [bond, referee] = [await play("007", "phone"), await realm.join({ world: "realm", clientName: "referee" }, admin)];
  await play(markup, "tablet");
  await referee.start([
    { set: { variable: "bag/007/ore", value: { number: 3 } } },
    { set: { variable: "weather", value: { text: "rain" } } },
    { spawn: { key: "craft/007", saved: true, task: { delay: "600s" } } },
    { spawn: { key: markup, task: { delay: "1s" } } },
    { spawn: { key: "doomed", task: { fail: "out of ore" } } },
  ]);
  const page = await open(t, `${realm.url}#world=realm`);
  await signIn(page, admin);
  await shows(page, "#failures li", /doomed of the world.*out of ore/);
  assert.deepEqual(await taskRows(page), ["0|delay|craft/007|saved|600s of scaled time|0.0s", `0|delay|${markup}|1s of scaled time|0.0s`]);
  assert.equal(await page.locator("tr.owner", { hasText: "the world" }).getByRole("button", { name: "Disconnect" }).count(), 0);
  assert.deepEqual(await page.locator("#variables dt:has(.badge) bdi").allTextContents(), ["bag/007/ore"], "presence is held, and so not saved");
  await shows(page, 'tr.owner:has-text("tablet") .player', markup);
  assert.equal(await page.locator(".away").count(), 0);
  bond.cut();
  await shows(page, "tr.owner", /phone.*player 007away/);

  for (const row of ["Generatorisles", /Stored[1-9][\d.]* K?i?B/, "Saved variablesbag/online/", `Who may join007${markup}`, "Most players4"]) await shows(page, "#settings div", row);
  for (const row of [`Players readbag/{player}/${markup}`, "Players writenone", `100 ${markup} #4689c480 · transparent`]) await shows(page, "#settings div", row);
  assert.equal(await page.$eval(".material i", (swatch) => getComputedStyle(swatch).backgroundColor), "rgba(70, 137, 196, 0.5)");
  assert.equal(await page.locator("img").count(), 1, "the only image is the logo");

  worlds("update", "--saved=weather");
  await shows(page, "#settings div", "Saved variablesweather");
  await shows(page, "#variables dt", "weathersaved");
  await page.fill("#owner-filter", "007");
  await page.locator("tr.owner", { hasText: "referee" }).waitFor({ state: "detached" });
  await click(page, "Disconnect phone");
  await click(page, "Disconnect");
  await shows(page, "#owners", "No owner has such a name or id");
});

// The list is staged, for what a sound cluster never has.
test("links to the server of a world that runs elsewhere", async (t) => {
  const world = { here: false, answered: true, address: "", httpAddress: "", manual: false, frameRate: 60, owners: 2, tasks: 3, heldBytes: 3 << 19, workerSeconds: 90 };
  const json = {
    worlds: [
      { ...world, name: "far & away", address: "127.0.0.2:7700", httpAddress: "127.0.0.2:7701" },
      { ...world, name: "odd", address: "127.0.0.3:7700", httpAddress: "javascript:alert(1)" },
      { ...world, name: "shelved", answered: false },
    ],
    servers: [{ address: "127.0.0.2:7700", httpAddress: "127.0.0.2:7701", worlds: 1, sessions: 2 }],
    warnings: ["127.0.0.4:7700 is down"],
  };
  const page = await open(t, pageOf("far & away"), (page) => page.route("**/api/worlds", (route) => answerWith(route, json)));
  await shows(page, "#absent", "It runs on 127.0.0.2:7700.");
  const there = "http://127.0.0.2:7701/#world=far+%26+away";
  assert.equal(await page.getAttribute("#absent a", "href"), there);
  const links = await page.$$eval("#worlds a", (all) => all.map((a) => a.getAttribute("href")));
  assert.deepEqual(links, [there, "#world=odd", "#world=shelved", "http://127.0.0.2:7701/"]);
  await shows(page, "#worlds a", "1.5 MiB held · 1m 30s work");
  await shows(page, "#worlds", /saved, and not open.*127.0.0.4:7700 is down/);
});
