import { inBackground, performance, setTimeout } from "../timers.js";

const DUE_MS = 50;
const DUE_BYTES = 256 << 10;

/** Decides when to tell the server which responses have arrived, so that it can stop keeping them. */
export class Receipts {
  /** The sequence of the latest response. */
  received = 0n;
  readonly #sendReceipt: () => void;
  #reported = 0n;
  #bytes = 0;
  #dueAt = 0;
  #hasTimer = false;

  constructor(sendReceipt: () => void) {
    this.#sendReceipt = sendReceipt;
  }

  add(sequence: bigint, bytes: number): void {
    const now = performance.now();
    if (this.received === this.#reported) this.#dueAt = now + DUE_MS;
    this.received = sequence;
    this.#bytes += bytes;
    // A background tab's timers may be a minute late, so only the last responses of a burst are left to one.
    if (this.#bytes >= DUE_BYTES || now >= this.#dueAt) {
      this.#sendReceipt();
    } else if (!this.#hasTimer) {
      this.#hasTimer = true;
      inBackground(setTimeout(this.#onTimer.bind(this), DUE_MS));
    }
  }

  /** Returns the sequence to report, or 0n if the server has been told. */
  take(): bigint {
    if (this.received === this.#reported) return 0n;
    this.#bytes = 0;
    this.#reported = this.received;
    return this.received;
  }

  #onTimer(): void {
    this.#hasTimer = false;
    if (this.received !== this.#reported) this.#sendReceipt();
  }
}
