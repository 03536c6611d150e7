// The platform's own timers. A test's fake ones must neither stop a session nor make its server seem silent.

/**
 * Returns a global as it is when the package loads, or the original if it is a fake by then. The fakes of Jest, Vitest
 * and Sinon have a `clock`, which keeps each original under its name with an underscore.
 */
export function unfaked<K extends keyof typeof globalThis>(name: K): (typeof globalThis)[K] {
  const { clock } = globalThis.setTimeout as { clock?: Record<string, (typeof globalThis)[K] | undefined> };
  return clock?.[`_${name}`] ?? globalThis[name];
}

export type Timer = ReturnType<typeof globalThis.setTimeout>;

export const setTimeout: (callback: () => void, ms: number) => Timer = unfaked("setTimeout");
export const setInterval: (callback: () => void, ms: number) => Timer = unfaked("setInterval");
export const clearTimeout: (timer: Timer | undefined) => void = unfaked("clearTimeout");
export const clearInterval: (timer: Timer | undefined) => void = unfaked("clearInterval");
export const queueMicrotask: (callback: () => void) => void = unfaked("queueMicrotask");
export const performance: { readonly timeOrigin: number; now(): number } = unfaked("performance");

/** Keeps a timer from holding a Node process open, and from counting as a lockstep participant's thinking. */
export function inBackground(timer: Timer): Timer {
  (timer as { unref?(): void }).unref?.(); // A browser's is a number.
  return timer;
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
