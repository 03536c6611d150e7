// A modified client can send anything, so each rule reads its request through these.
import { jsonOf, type Vec3 } from "frametide";
import { isInBounds } from "../shared/world.js";
import { refuse } from "./table.js";

export function malformed(what: string): never {
  refuse(`The request has no valid ${what}.`);
}

export function parseNumber(what: string, value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) ? value : malformed(what);
}

export function parseInteger(what: string, value: unknown, least: number, most: number): number {
  const number = parseNumber(what, value);
  return Number.isInteger(number) && number >= least && number <= most ? number : malformed(what);
}

export function parseChoice<T extends string>(what: string, value: unknown, choices: readonly T[]): T {
  return choices.find((choice) => choice === value) ?? malformed(what);
}

export function parsePoint(value: unknown): Vec3 {
  const { x, y, z } = jsonOf(value) ?? malformed("place");
  const point = { x: parseNumber("place", x), y: parseNumber("place", y), z: parseNumber("place", z) };
  return isInBounds(point) ? point : refuse("That is outside the bay.");
}

export function parseCube(value: unknown): Vec3 {
  const cube = parsePoint(value);
  return Object.values(cube).every(Number.isInteger) ? cube : malformed("cube");
}
