// Fails if the modules in a folder import each other in a cycle. Imports of types count, which ESLint's rule skips.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import ts from "typescript";

const folder = resolve(process.argv[2] ?? "src");
/** @type {Set<string>} */
const visited = new Set();

/**
 * @param {string} file
 * @returns {string[]} The files that it imports by a relative path.
 */
function importsOf(file) {
  const names = ts.preProcessFile(readFileSync(file, "utf8")).importedFiles.map(({ fileName }) => fileName);
  return names.filter((name) => name.startsWith(".")).map((name) => resolve(file, "..", name.replace(/\.js$/, ".ts")));
}

/**
 * @param {string} file
 * @param {string[]} importers The chain of imports that led to the file.
 */
function visit(file, importers) {
  if (importers.includes(file)) {
    const cycle = [...importers.slice(importers.indexOf(file)), file];
    console.error(`import cycle: ${cycle.map((each) => relative(folder, each)).join(" -> ")}`);
    process.exitCode = 1;
  } else if (!visited.has(file)) {
    visited.add(file);
    for (const imported of importsOf(file)) visit(imported, [...importers, file]);
  }
}

for (const file of ts.sys.readDirectory(folder, [".ts"])) visit(resolve(file), []);
if (visited.size === 0) throw new Error(`${folder} has no TypeScript`);
