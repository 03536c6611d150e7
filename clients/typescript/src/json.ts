import { double, mayBeRounded, refuse, show, text } from "./arguments.js";
import { isBytes, isObject, tagOf } from "./realms.js";

/** Bounds the recursion, well inside any engine's stack. */
const MOST_LEVELS = 1000;
/** Bounds the work, since shared parts make an object of any size cheap to build. */
const MOST_CHARACTERS = 16 << 20;
/** How many steps of a path an error shows. */
const SHOWN_STEPS = 16;

const WANTED = "null, a boolean, a finite number, a bigint, a string, an array or a plain object";

/**
 * Writes an object or array as compact JSON with sorted keys, since the kernel compares the text. It refuses what
 * `JSON.stringify` would silently change, such as NaN or a Map, but like it calls `toJSON` and omits undefined members.
 */
export function writeJson(what: string, root: object): string {
  const writer = new JsonWriter(what);
  writer.write(root);
  return /^[[{]/.test(writer.json)
    ? writer.json
    : refuse(what, root, "an object whose toJSON gives an object or array");
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;
const LONG_INTEGER = /^-?\d{16,}$/;

/** Like `JSON.parse`, but an integer is a bigint if a number would change its digits. */
export function readJson(json: string): unknown {
  const parsed: unknown = JSON.parse(json);
  if (!/\d{16}/.test(json)) return parsed;
  const quoted = json.replace(STRING_OR_NUMBER, (token) =>
    LONG_INTEGER.test(token) && String(Number(token)) !== token ? `"${token}"` : token,
  );
  // The two parses differ only at those integers, where the second has their digits.
  const pairs: [unknown, unknown][] = quoted === json ? [] : [[parsed, JSON.parse(quoted)]];
  for (const [rounded, exact] of pairs) {
    if (!isObject(rounded) || !isObject(exact)) continue;
    for (const [key, member] of Object.entries(exact)) {
      if (isObject(member)) pairs.push([rounded[key], member]);
      else if (typeof member === "string" && typeof rounded[key] === "number") rounded[key] = BigInt(member);
    }
  }
  return parsed;
}

class JsonWriter {
  json = "";
  readonly #what: string;
  /** The keys that lead to the value being written. */
  readonly #path: (string | number)[] = [];
  readonly #enclosing = new Set<object>();

  constructor(what: string) {
    this.#what = what;
  }

  write(given: unknown): void {
    const value = hasToJson(given) ? given.toJSON() : given;
    if (typeof value === "number" && mayBeRounded(value)) double(this.#place(), value);
    if (typeof value === "string") this.#writeString(value);
    else if (typeof value === "bigint") this.json += String(value);
    else if (value === null || typeof value === "boolean" || Number.isFinite(value)) this.json += JSON.stringify(value);
    else if (typeof value === "object") this.#writeContainer(value);
    else refuse(this.#place(), value, WANTED);
    if (this.json.length > MOST_CHARACTERS) throw new RangeError(`frametide: ${this.#what} is over 16 MiB of JSON`);
  }

  #writeString(value: string): void {
    const quoted = JSON.stringify(value);
    // A lone surrogate is escaped so, and only then is the place worth working out.
    if (quoted.includes("\\ud")) text(this.#place(), value);
    this.json += quoted;
  }

  #writeContainer(value: object): void {
    if (this.#enclosing.has(value)) throw new TypeError(`frametide: ${this.#place()} is a cycle: it contains itself`);
    if (this.#path.length >= MOST_LEVELS) {
      throw new RangeError(`frametide: ${this.#what} is more than ${MOST_LEVELS} levels deep`);
    }
    this.#enclosing.add(value);
    if (Array.isArray(value)) this.#writeArray(value);
    else this.#writeObject(value);
    this.#enclosing.delete(value);
  }

  #writeArray(items: readonly unknown[]): void {
    this.json += "[";
    for (const [index, item] of items.entries()) {
      if (index > 0) this.json += ",";
      this.#path.push(index);
      this.write(item);
      this.#path.pop();
    }
    this.json += "]";
  }

  #writeObject(value: object): void {
    const kind = tagOf(value);
    if (kind !== "Object") throw new TypeError(`frametide: ${this.#place()} is of type ${kind}; it must be ${WANTED}`);
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    members.sort(([a], [b]) => (a < b ? -1 : 1));
    this.json += "{";
    for (const [index, [key, member]] of members.entries()) {
      if (index > 0) this.json += ",";
      this.#path.push(key);
      this.#writeString(key);
      this.json += ":";
      this.write(member);
      this.#path.pop();
    }
    this.json += "}";
  }

  #place(): string {
    const steps = this.#path.slice(0, SHOWN_STEPS).map((key) => `[${show(key)}]`);
    if (this.#path.length > SHOWN_STEPS) steps.push("...");
    return steps.length > 0 ? `${this.#what} at ${steps.join("")}` : this.#what;
  }
}

/** A Buffer has a `toJSON` too, but would not come back as bytes. */
function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return isObject(value) && !isBytes(value) && typeof value.toJSON === "function";
}
