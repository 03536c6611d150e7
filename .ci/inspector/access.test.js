// The page can be read and used on any screen, and without a mouse.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gone, hasFocus, manual, open, pageOf, shows } from "./fixture.js";

/** Runs in the page. It returns each text that is cut off, or has a contrast under the 4.5 of WCAG AA. */
function unreadableTexts() {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminanceOfLayers = (colours) => {
    for (const colour of colours) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const faults = [];
  for (const element of document.querySelectorAll("body *:not(svg *, option, :disabled)")) {
    const text = [...element.childNodes].find((node) => node instanceof Text && node.data.trim());
    if (!text || !element.checkVisibility()) continue;
    const layers = [];
    for (let e = element; e; e = e.parentElement) layers.unshift(e);
    const behind = layers.map((e) => getComputedStyle(e).backgroundColor);
    const [dark, light] = [behind, [...behind, getComputedStyle(element).color]].map(luminanceOfLayers).sort((a, b) => a - b);
    if ((light + 0.05) / (dark + 0.05) < 4.5) faults.push(`faint: ${text.data}`);
    const range = new Range();
    range.selectNode(text);
    const { right } = range.getBoundingClientRect();
    if (layers.some((e) => right > e.getBoundingClientRect().right + 1)) faults.push(`cut: ${text.data}`);
  }
  return faults;
}

test("shows every text whole and in enough contrast, at any width and in both themes", async (t) => {
  const long = (word) => `${word}_with_a_name_that_is_far_too_long_for_any_column_of_a_table_to_hold_on_one_line`;
  const clients = [];
  for (const hue of [1, 2, 3, 4, 5, 6]) clients.push(await manual(long("world"), long(`owner${hue}`)));
  const deep = Array(10).fill().reduce((task) => ({ whenAll: { tasks: [task] } }), { name: long("leaf"), waitUntil: { variable: long("variable") } });
  await clients[0].start([
    { ...deep, name: long("task"), scope: long("scope"), key: long("key") },
    { id: 1, serve: { method: long("method") } },
    { call: { method: long("method") } },
    { id: 2, view: { radius: 1 } },
    { name: long("failure"), fail: long("message") },
    { set: { variable: long("text"), value: { text: long("value") } } },
    { setTimeScale: { scale: 0, hold: true } },
  ]);
  const page = await open(t, pageOf(long("world")));
  await page.fill("#task-filter", "leaf");
  for (const part of ["#found tr.task", ".views button", "#worlds [aria-current]"]) await shows(page, part, "too_long");
  await gone(page, ".notice");
  for (const [width, colorScheme] of [[400, "light"], [800, "dark"], [1100, "dark"], [1280, "light"]]) {
    await page.setViewportSize({ width, height: 800 });
    // Firefox cannot be told which theme its system has.
    await page.evaluate((scheme) => (document.documentElement.style.colorScheme = scheme), colorScheme);
    assert.deepEqual(await page.evaluate(unreadableTexts), [], `at ${width} px`);
  }
});

test("keeps the focus near what was used, and moves the map by keys", async (t) => {
  const [hero] = [await manual("keys", "hero"), await manual("keys", "guest")];
  await hero.start(Array(20).fill({ delay: "9s" }));
  const page = await open(t, pageOf("keys"));
  const press = (name) => page.getByRole("button", { name, exact: true }).press("Enter");
  await press("Show more");
  await gone(page, "tr.rest");
  await hasFocus(page, "#owners tbody:first-of-type");
  await press("Disconnect guest");
  await press("Disconnect");
  await gone(page, "tr.owner", "guest");
  await hasFocus(page, '[aria-labelledby="owners-heading"]');

  await shows(page, ".extent", "x -8 to 7 across, z -8 to 7 down");
  for (const [key, extent] of [["ArrowRight", "x -4 to 11"], ["ArrowUp", "z -12 to 3"], ["+", "x 0 to 7"], ["-", "x -4 to 11"], ["Home", "x -8 to 7"]]) {
    await page.press("#map", key);
    await shows(page, ".extent", extent);
  }
});
