// Any task, owner or variable can be found.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, gone, hasFocus, manual, open, pageOf, shows } from "./fixture.js";

test("finds a task among 20,000, and owners and variables by any part", async (t) => {
  const [crowd, bystander] = [await manual("search", "crowd"), await manual("search", "bystander"), await manual("search")];
  const delays = Array(10_000).fill({ delay: "3600s" });
  const variable = `${"long/".repeat(20)}NorthDoor`;
  await crowd.start(delays);
  await crowd.start([{ name: "quest", whenAll: { tasks: [{ name: "Open Sesame", waitUntil: { variable, atLeast: 1e6 } }] } }]);
  await crowd.start(delays);
  await bystander.start([...Array(300).keys()].map((i) => ({ set: { variable: `players/${i}/HitPoints`, value: { number: i } } })));
  const page = await open(t, pageOf("search"));
  for (const text of ["n sesa", "northdoor"]) {
    await page.fill("#task-filter", text);
    await shows(page, "#found tr.task", `Open Sesamewait_untilin questof crowd"${variable}" to be at least 1000000`);
    await shows(page, ".pager", /^1 task/);
  }
  await page.fill("#task-filter", "no such");
  await shows(page, ".pager", "No task matches");
  await page.fill("#owner-filter", "Owner 3");
  await gone(page, "tr.owner", "crowd");
  await shows(page, "tr.owner", "owner 3");
  await page.fill("#variable-filter", "99/hitp");
  await shows(page, "#variables", /^players\/199\/HitPoints199players\/299\/HitPoints299players\/99\/HitPoints99$/);
});

test("pages through a group's tasks, and an owner's", async (t) => {
  const client = await manual("pages", "hero");
  const tasks = [...Array(250).keys()].map((i) => ({ name: `t${i}`, delay: "9s" }));
  await client.start([{ name: "swarm", whenAll: { tasks } }, { id: 1, name: "last", promise: {} }]);
  const page = await open(t, pageOf("pages"));
  await click(page, "and more beside it");
  const names = [];
  for (const range of ["1 to 100", "101 to 200", "201 to 250"]) {
    if (names.length > 0) await click(page, "Next");
    await shows(page, ".pager", `in swarm${range} of 250 tasks`);
    names.push(...(await page.locator("#found .name").allTextContents()));
  }
  assert.deepEqual(names, tasks.map(({ name }) => name));
  await hasFocus(page, "#finder");
  await click(page, "Previous");
  await shows(page, ".pager", "101 to 200");
  await click(page, "Page through all");
  await page.selectOption("#task-order", "newest");
  await shows(page, ".pager", "of hero1 to 100 of 252 tasks");
  await shows(page, "#found tr.task:first-child", "last");
  await click(page, "Close");
  await gone(page, ".pager");
});
