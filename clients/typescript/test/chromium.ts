import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

/** For a test's options. CI never skips. */
export const skip = !executablePath && !process.env.CI && "no chromium on PATH, and CHROMIUM is not set";

export function launchChromium(...args: string[]) {
  // Users' browsers have that cache, which Playwright would turn off.
  const ignoreDefaultArgs = ["--disable-back-forward-cache"];
  return chromium.launch({ executablePath, ignoreDefaultArgs, args: ["--disable-quic", ...args] });
}
