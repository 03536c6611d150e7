import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import * as node from "frametide";
import { caseFiles } from "./cases.js";
import { launchChromium, skip } from "./chromium.js";
import { startProxy } from "./proxy.js";
import { open, scratchFolder, serve } from "./support.js";

test("in Chromium", { skip }, async (t) => {
  const entryPoints = [fileURLToPath(new URL("page.ts", import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, platform: "browser" });
  const site = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<title>test</title>"),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close());
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  const token = "admin-0123456789-???>>>";
  const tokens = join(scratchFolder(), "tokens");
  writeFileSync(tokens, token);
  const server = await serve(["--allow-origin", origin, "--admin-token-file", tokens], t);
  const address = server.httpAddress;

  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin);
  await page.addScriptTag({ content: outputFiles[0].text });

  await t.test("the conformance cases pass", async () => {
    const given = [`ws://${address}`, token, caseFiles] as const;
    const outcomes = await page.evaluate((args) => window.playAll(...args), given);
    assert.ok(outcomes.length > 0);
    for (const { name, got, want } of outcomes) assert.deepEqual({ name, events: got }, { name, events: want });
  });

  await t.test("tasks run, abort and deliver meshes", async () => {
    const seen = await page.evaluate(
      async ([address, token]) => {
        const { ft } = window;
        const session = await ft.connect(address, { token, create: { seed: 2n ** 63n + 1n }, windowBytes: 4096 });
        const { index } = await session.run(ft.whenAny(ft.delay(3_600_000), ft.delay(50)));
        const aborted = await session.run(ft.promise(), { signal: AbortSignal.timeout(10) }).then(String, String);
        const { view } = session.start(ft.openView({ radius: 1, content: "both" }));
        await view.wait();
        const meshed = view.takeChanges().changed.some((chunk) => chunk.expand().indices.length > 0);
        const { liveTasks } = (await session.run(ft.inspect())).report;
        await session.close();
        return [session.info.config.seed, index, aborted.split(":")[0], view.chunks.size, meshed, liveTasks];
      },
      [address, token],
    );
    assert.deepEqual(seen, [2n ** 63n + 1n, 1, "TimeoutError", 27, true, 1n]);
  });

  await t.test("a page serves, calls and listens", async () => {
    const seen = await page.evaluate(
      async ([address, token]) => {
        const { ft } = window;
        const session = await ft.connect(address, { token, create: {} });
        const news = await session.listen("dug");
        await session.serve<{ y: number }>("dig", async (at, { signal }) => {
          if (at.y < 0) throw new Error("bedrock");
          await session.run(ft.emit("dug", at), { signal });
          return { ore: 1 };
        });
        const { results } = await session.run(ft.whenAllSettled(ft.call("dig", { y: -1 }), ft.call("dig", { y: 2 })));
        const heard = await news[Symbol.asyncIterator]().next();
        await session.close();
        return [results[0].error?.detail, results[1].value, heard.value?.value];
      },
      [address, token],
    );
    assert.deepEqual(seen, ["bedrock", { ore: 1 }, { y: 2 }]);
  });

  await t.test("a page takes turns, with two flows that think", async () => {
    const create = { manual: true, lockstep: { patience: 1000 } };
    const stepper = await open(t, server.address, { token, create, takesTurns: false });
    const playing = page.evaluate(
      async ([address, token, world]) => {
        const { ft } = window;
        const session = await ft.connect(address, { token, world, clientName: "page" });
        const flows = [30, 1].map(async (ms) => {
          await new Promise((resolve) => setTimeout(resolve, ms));
          await session.run(ft.delay(ms > 1 ? 100 : 200));
          await new Promise((resolve) => setTimeout(resolve, ms));
          const { frame, value } = await session.run(ft.add("n", 1));
          return [frame, value];
        });
        const seen = await Promise.all(flows);
        await session.close();
        return seen.flat();
      },
      [address, token, stepper.info.world],
    );
    await stepper.run(node.stepUntilDone("page"));
    assert.deepEqual(await playing, [6n, 1, 12n, 2]);
    assert.deepEqual((await stepper.run(node.inspect())).report.outOfTurn, []);
  });

  await t.test("a page that is dropped while it shows a dialog resumes, and has missed nothing", async (t) => {
    const proxy = await startProxy(t, address);
    const writer = await open(t, server.address, { token, create: {} });
    const dialog = page.waitForEvent("dialog");
    const reading = page.evaluate(
      async ([address, token, world]) => {
        const states: string[] = [];
        const options: node.SessionOptions = {
          token,
          world,
          grace: 60_000,
          onStateChange(state) {
            states.push(state);
          },
        };
        const session = await window.ft.connect(address, options);
        const seen: number[] = [];
        const news = await session.listen<number>("news");
        const watching = session.start(window.ft.watch("n"));
        await session.sync();
        alert("paused");
        for await (const { value } of news) if (seen.push(value) === 500) break;
        for await (const { variables } of watching.changes()) if (variables.get("n") === 500) break;
        await session.close();
        return { seen, states };
      },
      [proxy.address, token, writer.info.world],
    );
    const shown = await dialog;
    const numbers = Array.from({ length: 500 }, (_, i) => i);
    const write = (some: number[]) =>
      writer.run(node.sequence(...some.flatMap((i) => [node.emit("news", i), node.add("n", 1)]), node.nextFrame()));
    await write(numbers.slice(0, 250));
    // It stands in for the server, which drops such a page after 14.5 seconds.
    await proxy.tell("cut");
    await write(numbers.slice(250));
    await shown.dismiss();
    assert.deepEqual(await reading, { seen: numbers, states: ["reconnecting", "connected", "closed"] });
  });

  await t.test("refusals say what is wrong", async () => {
    const refusal = (to: string) => page.evaluate((to) => window.ft.connect(to).then(String, String), to);
    assert.match(await refusal(address), /SessionError.*unauthenticated/);
    assert.match(await refusal((await serve([], t)).httpAddress), /--allow-origin/);
  });

  await t.test("closing the page ends its tasks", async () => {
    const witness = await open(t, server.address, { token });
    await page.evaluate(
      async ([address, token]) => {
        const session = await window.ft.connect(address, { token });
        session.forget(window.ft.hold("tab", true));
        await session.sync();
      },
      [address, token],
    );
    assert.equal((await witness.run(node.get("tab"))).value, true);
    await page.close();
    await witness.run(node.waitWhile(node.variable("tab")));
  });
});
