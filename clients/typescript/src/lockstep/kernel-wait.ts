/** Counts the flows of control that are running, as opposed to waiting on the kernel. */
export interface Flows {
  resumed(): void;
  /** The flow waits on the kernel, or has finished. */
  suspended(): void;
}

/**
 * A promise of something from the kernel, which tells when code awaits it and when that code goes on. It is a subclass
 * because `await` does not call the `then` of a plain promise.
 */
class KernelWait<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  flows: Flows | undefined;

  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const { flows } = this;
    if (!flows || !onValue) return super.then(onValue, onError); // A lone `catch` does not wait.
    flows.suspended();
    return super.then(
      (value) => {
        flows.resumed();
        return onValue(value);
      },
      (error: unknown) => {
        flows.resumed();
        if (!onError) throw error;
        return onError(error);
      },
    );
  }
}

/** Returns a promise whose awaits are counted in `flows`, or the same promise if there are none. */
export function kernelWait<T>(flows: Flows | undefined, promise: Promise<T>): Promise<T> {
  if (!flows) return promise;
  const wait = new KernelWait<T>((resolve, reject) => void promise.then(resolve, reject));
  wait.flows = flows;
  return wait;
}
