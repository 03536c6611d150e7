import type { SessionError } from "../errors.js";
import { clearTimeout, setTimeout } from "../timers.js";

/** How long an orderly close waits for the server to end the stream, a resume included. */
const LEAVE_MS = 5000;

const OK = 0;

/** The wait between sending `leave` and the end of the stream. */
export class Departure {
  /** Resolves with true if the server ended the stream in order, and so has every request. */
  readonly ended: Promise<boolean>;
  #resolve: ((isConfirmed: boolean) => void) | undefined;
  readonly #timer = setTimeout(() => this.#resolve?.(false), LEAVE_MS);

  constructor() {
    this.ended = new Promise((resolve) => (this.#resolve = resolve));
  }

  end({ code }: SessionError): void {
    clearTimeout(this.#timer);
    this.#resolve?.(code === OK);
  }
}
