import { isSessionError, SessionError } from "../errors.js";
import { clearTimeout, performance, setTimeout } from "../timers.js";
import { isLoss } from "../transport/link.js";

/** How long a server has to answer a resume. */
export const ATTEMPT_MS = 8000;

const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;
const FAILED_PRECONDITION = 9;

/** An error that is no session's comes from `getToken`, which may well need the network that is down. */
function isTemporary(error: unknown): boolean {
  if (!(error instanceof SessionError) || isLoss(error)) return true;
  return isSessionError(error, "WORLD_ELSEWHERE", "CLUSTER", "RATE_LIMITED", "LIMIT", "ISSUER_UNAVAILABLE");
}

/** Ends early when the signal aborts, or a browser finds its network again. */
function pause(ms: number, signal: AbortSignal): Promise<void> {
  const page = globalThis as Partial<EventTarget>;
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      page.removeEventListener?.("online", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    page.addEventListener?.("online", wake);
  });
}

/** Paces a session's attempts to resume, with exponential backoff and jitter. */
export class Retry {
  /** It outlasts a resume, so that a link that is accepted and at once lost again causes no busy loop. */
  #attempts = 0;

  /** Notes that a link works. The first attempt after its loss waits for no timer, which a hidden tab would delay. */
  reset(): void {
    this.#attempts = 0;
  }

  /** Repeats an attempt until it succeeds, fails for good, or the grace has run out. It returns why it gave up. */
  async run(graceMs: number, signal: AbortSignal, attempt: () => Promise<void>): Promise<SessionError | undefined> {
    const deadline = performance.now() + graceMs;
    while (!signal.aborted) {
      const waitMs = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (this.#attempts - 1)) * (0.5 + Math.random() / 2);
      const isFirst = this.#attempts++ === 0;
      if (!isFirst) await pause(Math.max(0, Math.min(waitMs, deadline - performance.now())), signal);
      const began = performance.now();
      try {
        await attempt();
        break;
      } catch (cause) {
        if (!isTemporary(cause)) return cause as SessionError;
        const now = performance.now();
        // An attempt that timed out because this process was frozen says nothing of the server.
        const wasFrozen = now - began > 2 * ATTEMPT_MS && began < deadline;
        if (now >= deadline && !wasFrozen) return graceRanOut(graceMs, cause);
      }
    }
    return undefined;
  }
}

function graceRanOut(graceMs: number, cause: unknown): SessionError {
  const last = cause instanceof SessionError ? cause.detail : String(cause);
  const detail = `the grace of ${graceMs / 1000} s ran out; the last attempt to resume failed with: ${last}`;
  return new SessionError("RESUME_FAILED", detail, { code: FAILED_PRECONDITION, cause });
}
