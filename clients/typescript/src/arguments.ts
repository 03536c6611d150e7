// Checks of what callers pass. JavaScript would otherwise round, wrap or replace it without a word.

import { warnOnce } from "./warn.js";

/** A whole number of up to 64 bits. Past 2^53 it must be a bigint. */
export type Count = number | bigint;

const UINT64_MAX = 2n ** 64n - 1n;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Writes a value for an error message. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 100));
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return "an array";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

export function refuse(what: string, value: unknown, wanted: string): never {
  const Kind = typeof value === "number" || typeof value === "bigint" ? RangeError : TypeError;
  throw new Kind(`frametide: ${what} is ${show(value)}; it must be ${wanted}`);
}

export function finite(what: string, value: number): number {
  return Number.isFinite(value) ? value : refuse(what, value, "a finite number");
}

/** Whether a number is what a 64-bit integer, such as an id, could have been rounded to. */
export function mayBeRounded(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 2 ** 64;
}

/** Checks a number that the kernel stores or compares. JavaScript rounds before any check, so this can only warn. */
export function double(what: string, value: number): number {
  if (mayBeRounded(finite(what, value))) {
    const advice = "keep an id as a string, or as a bigint inside an object or array";
    warnOnce("rounding", `${what} is ${value}, which is beyond 2^53 and may have been rounded; ${advice}`);
  }
  return value;
}

export function integer(what: string, value: number, least: number, most: number): number {
  return Number.isInteger(value) && value >= least && value <= most
    ? value
    : refuse(what, value, `a whole number from ${least} to ${most}`);
}

export function uint32(what: string, value: number): number {
  return integer(what, value, 0, 2 ** 32 - 1);
}

export function uint64(what: string, value: Count): bigint {
  const exact = typeof value === "bigint" ? value <= UINT64_MAX : Number.isSafeInteger(value);
  return exact && value >= 0
    ? BigInt(value)
    : refuse(what, value, "a whole number from 0 to 2^64-1, and a bigint from 2^53 on");
}

export function text(what: string, value: string): string {
  return typeof value === "string" && !LONE_SURROGATE.test(value)
    ? value
    : refuse(what, value, "a string with no lone surrogate");
}

export function list<T>(what: string, value: readonly T[]): readonly T[] {
  return Array.isArray(value) ? (value as readonly T[]) : refuse(what, value, "an array");
}

/** Returns the place of a name among those allowed, counted from 1 as the contract's enums are. */
export function choice<T extends string>(what: string, value: T, names: readonly T[]): number {
  return names.indexOf(value) + 1 || refuse(what, value, `one of ${names.join(", ")}`);
}
