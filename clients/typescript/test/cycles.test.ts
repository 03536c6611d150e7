import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

test("the lint finds an import cycle, even one of types", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "frametide-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a.ts"), 'import { b } from "./b.js";');
  writeFileSync(join(folder, "b.ts"), 'export * from "./c.js";');
  writeFileSync(join(folder, "c.ts"), 'import type { A } from "./a.js";');
  const { status, stderr } = spawnSync(process.execPath, ["scripts/cycles.mjs", folder], { encoding: "utf8" });
  assert.equal(stderr, "import cycle: a.ts -> b.ts -> c.ts -> a.ts\n");
  assert.equal(status, 1);
});
