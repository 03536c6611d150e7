import { base64Encode } from "@bufbuild/protobuf/wire";
import { isBytes, isObject } from "./realms.js";

/** Returns what `JSON.stringify` can write whole: bigints as digits, bytes in base64, and maps as objects. */
function plain(value: unknown): unknown {
  // A program that has given bigints a `toJSON` has chosen their form.
  if (typeof value === "bigint") return "toJSON" in BigInt.prototype ? value : String(value);
  if (!isObject(value) || typeof value.toJSON === "function") return value;
  if (isBytes(value)) return base64Encode(value);
  if (Array.isArray(value)) return value.map(plain);
  if (!(value instanceof Map)) return plainMembers(Object.entries(value));
  // A removed variable is undefined, which JSON would leave out.
  return plainMembers([...(value as Map<string, unknown>)].map(([name, held]) => [name, held ?? null]));
}

function plainMembers(members: [string, unknown][]): object {
  return Object.fromEntries(members.map(([key, member]) => [key, plain(member)]));
}

const TO_JSON: PropertyDescriptor = {
  value(this: object): object {
    return plainMembers(Object.entries(this));
  },
  writable: true,
  configurable: true,
};

/** Lets `JSON.stringify` write an object that holds bigints. The method is not enumerable, so the object stays plain. */
export function serialisable<T extends object>(value: T): T {
  return Object.defineProperty(value, "toJSON", TO_JSON);
}
