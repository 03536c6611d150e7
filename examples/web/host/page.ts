import { readFile } from "node:fs/promises";
import { build } from "esbuild";
import { pathOf } from "./options.js";

export interface PageFile {
  readonly type: string;
  readonly content: Uint8Array;
}

/** Returns the page's files by their URLs. Nothing else is served, so no path can lead to a secret. */
export async function buildPage(minify: boolean): Promise<ReadonlyMap<string, PageFile>> {
  const entryPoints = [pathOf("src/main.ts")];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
    minify,
  });
  return new Map([
    ["/", { type: "text/html", content: await readFile(pathOf("public/index.html")) }],
    ["/style.css", { type: "text/css", content: await readFile(pathOf("public/style.css")) }],
    ["/main.js", { type: "text/javascript", content: outputFiles[0]?.contents ?? new Uint8Array() }],
  ]);
}
