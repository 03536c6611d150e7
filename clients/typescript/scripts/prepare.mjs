// Builds dist/, as ES modules and as CommonJS. npm runs this when the package is installed from a clone or a git URL,
// but installs none of this folder's dependencies. So this does that first.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const tsc = join(root, "node_modules/typescript/bin/tsc");
const stamp = join(root, "dist/sources.sha256");

/** @param {string[]} args */
function node(...args) {
  // Output goes to stderr, since scripts read the tarball's name from that of `npm pack`.
  execFileSync(process.execPath, args, { cwd: root, stdio: ["ignore", 2, 2] });
}

function hashSources() {
  const sources = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join("src", name));
  const settings = ["package.json", "scripts/prepare.mjs", "tsconfig.json", "tsconfig.build.json"];
  const hash = createHash("sha256");
  for (const file of [...settings, ...sources.sort()]) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

async function build() {
  rmSync(join(root, "dist"), { recursive: true, force: true });
  // `npm run check` checks the types. An install is faster without that.
  node(tsc, "--project", "tsconfig.build.json", "--noCheck", "--declarationDir", "dist/cjs");
  const { buildSync } = await import("esbuild");
  buildSync({ absWorkingDir: root, entryPoints: ["dist/**/*.js"], outdir: "dist/cjs", format: "cjs" });
  writeFileSync(join(root, "dist/cjs/package.json"), '{ "type": "commonjs" }\n');
  // Both forms share one set of declarations, so that a Task of one is a Task of the other.
  writeFileSync(join(root, "dist/browser.d.ts"), 'export * from "./cjs/browser.js";\n');
  writeFileSync(join(root, "dist/node.d.ts"), 'export * from "./cjs/node.js";\n');
  writeFileSync(join(root, "dist/testing/index.d.ts"), 'export * from "../cjs/testing/index.js";\n');
}

if (!existsSync(tsc)) {
  const npm = process.env.npm_execpath;
  if (npm === undefined) throw new Error(`run "npm install" in ${root}`);
  node(npm, "ci", "--ignore-scripts", "--prefer-offline", "--include=dev", "--global=false", "--prefix", root);
}
// An install from a git URL runs this script twice.
const sources = hashSources();
if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== sources) {
  await build();
  writeFileSync(stamp, sources);
}
