// Tests of type that hold where `instanceof` does not: across realms, as in Jest, jsdom and frames, and across two
// copies of the package, as when a program both imports and requires it.

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}

/** Returns the name of a built-in type, such as "Map", or "Object" for an ordinary object. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value instanceof Uint8Array || tagOf(value) === "Uint8Array");
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || ["Error", "DOMException"].includes(tagOf(value));
}

/** Makes `instanceof` a class hold for the instances of that class in every copy of the package. */
export function shareClass(type: { readonly prototype: object }, name: string): void {
  const brand = Symbol.for(`frametide.${name}`);
  Object.defineProperty(type.prototype, brand, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: object, value: unknown): boolean {
      // A subclass inherits this method, and must not claim its parent's instances.
      if (this !== type) return Function.prototype[Symbol.hasInstance].call(this, value);
      return isObject(value) && brand in value;
    },
  });
}
