// The server and the browser that the tests share, and what they ask of a page.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { launchBrowser, startServer } from "./harness.js";

export let server, browser;
before(async () => ([server, browser] = await Promise.all([startServer(), launchBrowser()])));
after(() => Promise.all([browser?.close(), server?.stop()]));

/** Opens a page, which must throw nothing, break no policy and ask no other server. */
export async function open(t, url, prepare, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(30_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`));
  page.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load") && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await prepare?.(page);
  await page.goto(url);
  return page;
}

export const pageOf = (world) => `${server.url}#${new URLSearchParams({ world })}`;
export const manual = (world, clientName) => server.join({ world, clientName, create: { manual: true, terrain: "TERRAIN_KIND_FLAT" } });
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const showsFigure = (page, name, value) => shows(page, `#figures div:has(dt:text-is("${name}")) .value`, new RegExp(`^${value}$`));
export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const taskRows = (page) =>
  page.$$eval("tr.task", (rows) =>
    rows.map((row) => [row.style.getPropertyValue("--depth"), ...[...row.cells[0].children, row.cells[1], row.cells[2]].map((e) => e.textContent)].join("|")),
  );
export const gone = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: "detached" });
export const hasFocus = (page, selector) => page.waitForFunction((selector) => document.activeElement.matches(selector), selector);
export const now = async (client) => (await client.run({ inspect: {} })).report.now;

/** Types a number over a box's own, and sends it. In Firefox, fill would add to what is there. */
export async function enter(page, selector, number) {
  await page.press(selector, "ControlOrMeta+a");
  await page.keyboard.type(number);
  await page.keyboard.press("Enter");
}

export async function signIn(page, token) {
  await page.getByLabel("Admin token").fill(token);
  await click(page, "Sign in");
}
