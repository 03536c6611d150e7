export type Timer = ReturnType<typeof setTimeout>;

/** Keeps a timer from holding a Node process open, and from counting as a lockstep participant's thinking. */
export function inBackground(timer: Timer): Timer {
  (timer as { unref?(): void }).unref?.(); // A browser's is a number.
  return timer;
}
