import type { Count } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import type { Handle } from "./handle.js";
import { RUN_KEYS, type RunOptions } from "./run.js";

export interface AssetOptions extends RunOptions {
  /** Skips this many bytes, to resume. */
  readonly offset?: Count;
}

const ASSET_KEYS: Keys<AssetOptions> = { ...RUN_KEYS, offset: true };

/** Checks an asset's options, and returns those that its task is started with. */
export function runOptionsOf(options: AssetOptions): RunOptions {
  checkOptions("an asset's options object", options, ASSET_KEYS);
  return { signal: options.signal, onProgress: options.onProgress };
}

/** The bytes of a file, piece by piece. A real-time world stays at most `windowBytes` ahead of the reader. */
export class AssetReader implements AsyncIterable<Uint8Array> {
  /** Of the whole file, whatever the offset. */
  readonly size: bigint;
  readonly #load: Handle;

  private constructor(load: Handle, size: bigint) {
    this.#load = load;
    this.size = size;
  }

  /** @internal */
  static async open(load: Handle): Promise<AssetReader> {
    for await (const { total } of load.progress()) return new AssetReader(load, total);
    return new AssetReader(load, BigInt((await load.result).value as number));
  }

  /** Leaving the loop early closes the reader. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array, void> {
    try {
      for await (const { bytes } of this.#load.assets()) yield bytes;
    } finally {
      this.close();
    }
  }

  /** Stops the load. It is needed only for a reader that is not read to its end. */
  close(): void {
    this.#load.cancel();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
