import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { repository } from "./support.js";

function manifestIn(folder: string) {
  const json = readFileSync(join(repository, folder, "package.json"), "utf8");
  return JSON.parse(json.replaceAll("./clients/typescript/", "./")) as Record<string, unknown>;
}

test("the repository's package.json, which a git URL installs, describes this package", () => {
  const [root, own] = [manifestIn("."), manifestIn("clients/typescript")];
  for (const key of ["name", "version", "engines", "main", "types", "typesVersions", "exports", "dependencies"]) {
    assert.deepEqual(root[key], own[key], key);
  }
});
