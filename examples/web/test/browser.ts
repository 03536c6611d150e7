import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { pipeline } from "node:stream";
import type { TestContext } from "node:test";
import * as ft from "frametide";
import { launchChromium } from "../../../clients/typescript/test/chromium.js";
import { place, type Bag } from "./bay.js";

type Browser = Awaited<ReturnType<typeof launchChromium>>;
export type Page = Awaited<ReturnType<Browser["newPage"]>>;

export const CHEAP = "plain&far=2";

/** Software WebGL is slow, so a page plays every frame but draws only when `drawNow` is called. */
const DRAW_ON_DEMAND = `{
  let game, draw;
  Object.defineProperty(window, "game", {
    get: () => game,
    set(next) {
      const { stage } = (game = next).page;
      draw ??= stage.draw.bind(stage);
      stage.draw = (...args) => (window.drawNow = () => draw(...args));
    },
  });
}`;

declare global {
  interface Window {
    drawNow(): void;
  }
}

/** Returns a function that opens a page, in a browser profile of its own. `problems` gathers all pages' exceptions. */
export async function startBrowser(t: TestContext, problems: string[]) {
  const browser = await launchChromium(
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
  );
  t.after(() => browser.close());
  return async (options: Parameters<Browser["newPage"]>[0] = { viewport: { width: 680, height: 420 } }) => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => /THREE\.|Content.Security/.test(message.text()) && problems.push(message.text()));
    await page.addInitScript(DRAW_ON_DEMAND);
    return page;
  };
}

/** Passes connections on to a local port, and can cut them as a tunnel would. */
export async function startTunnel(t: TestContext, url: string) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const server = createServer((socket) => {
    if (isCut) return void socket.destroy();
    sockets.add(socket);
    pipeline(socket, connect(Number(new URL(url).port), "127.0.0.1"), socket, () => sockets.delete(socket));
  });
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    cut();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, cut, restore: () => (isCut = false) };
}

export const shows = (page: Page, selector: string, hasText: string) => page.locator(selector, { hasText }).waitFor();
export const hides = (page: Page, selector: string) => page.locator(selector).waitFor({ state: "hidden" });
export const playerOf = (page: Page) => page.evaluate(() => window.game!.session.player);
export const feetOf = (page: Page) => page.evaluate(() => window.game!.walker.body.feet);

/** Waits until the page is in the game, has all of its view, and has run a frame since. */
export async function settle(page: Page) {
  await page.waitForFunction(() => window.game?.session.state === "connected");
  await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    await window.game!.view.wait();
    do await new Promise(requestAnimationFrame);
    while (window.game!.view.pendingChanges > 0);
  });
}

/** Puts a page's player in a cube, with the camera to the south of it, looking north and down. */
export async function stand(admin: ft.Session, page: Page, cube: ft.Vec3, bag?: Bag) {
  const pose = await place(admin, await playerOf(page), cube, bag);
  await page.waitForFunction(({ x, z }) => {
    const { walker, page } = window.game!;
    Object.assign(page.stage.orbit, { yaw: 0, pitch: -0.5 });
    return walker.body.feet.x === x && walker.body.feet.z === z;
  }, pose);
  await settle(page);
}

/** Returns the pixel of a point of the world, once the camera has come to rest. */
export async function pixelOf(page: Page, point: ft.Vec3): Promise<[number, number]> {
  return page.evaluate(async (point) => {
    const { camera } = window.game!.page.stage;
    for (const last = camera.position.clone().setY(1e9); last.distanceTo(camera.position) > 0.001;) {
      last.copy(camera.position);
      await new Promise(requestAnimationFrame);
    }
    const { x, y } = camera.position.clone().copy(point).project(camera);
    return [((1 + x) * innerWidth) / 2, ((1 - y) * innerHeight) / 2];
  }, point);
}

/** Draws the scene, and returns the colours in which it shows points of the world. */
export async function colorsAt(page: Page, ...points: ft.Vec3[]) {
  await settle(page);
  const pixels = [];
  for (const point of points) pixels.push(await pixelOf(page, point));
  return page.evaluate((pixels) => {
    window.drawNow();
    const copy = new OffscreenCanvas(innerWidth, innerHeight).getContext("2d")!;
    copy.drawImage(window.game!.page.stage.renderer.domElement, 0, 0);
    return pixels.map(([x, y]) => {
      const [r = 0, g = 0, b = 0] = copy.getImageData(x, y, 1, 1).data;
      return { r, g, b };
    });
  }, pixels);
}

export const until = (admin: ft.Session, name: string, value: ft.ValueInput) =>
  admin.run(ft.waitUntil(ft.variable(name).equals(value)));
