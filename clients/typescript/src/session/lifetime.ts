import type { SessionState } from "../connection/connection.js";
import type { SessionError } from "../errors.js";
import { queueMicrotask } from "../timers.js";
import type { SessionOptions } from "./options.js";

/** A session's state, and the announcing of its changes. */
export class Lifetime {
  state: SessionState = "connected";
  /** Why the session ended. */
  error: SessionError | undefined;
  readonly closed: Promise<SessionError>;
  readonly #onStateChange: SessionOptions["onStateChange"];
  #announceEnd: ((error: SessionError) => void) | undefined;

  constructor(onStateChange: SessionOptions["onStateChange"]) {
    this.closed = new Promise((resolve) => (this.#announceEnd = resolve));
    this.#onStateChange = onStateChange;
  }

  /** It ignores what follows the end: a session that is closing may yet resume, to deliver its last requests. */
  change(state: SessionState, cause?: SessionError): void {
    if (this.state === "closed") return;
    this.state = state;
    // Queued, so that what the callback throws is the application's error and not the session's.
    if (this.#onStateChange) queueMicrotask(this.#onStateChange.bind(undefined, state, cause));
  }

  end(error: SessionError): void {
    this.error = error;
    this.change("closed", error);
    this.#announceEnd?.(error);
  }
}
