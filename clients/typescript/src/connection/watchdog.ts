import { clearInterval, inBackground, setInterval, type Timer } from "../timers.js";

const TICK_MS = 1000;
const PROBE_MS = 4000;

/** What a watchdog does with its link. */
export interface Watched {
  /** Asks the server for a sign of life. */
  probe(): void;
  sendHeartbeat(): void;
  lose(silentMs: number): void;
}

/**
 * Notices that one link has gone silent, and sends its heartbeats. It counts ticks and reads no clock, so a process or
 * page that was frozen first reads what has arrived, and does not blame the server.
 */
export class Watchdog {
  readonly #timer: Timer;
  #silentMs = 0;
  #hasProbed = false;
  #hasSent = false;

  /** `heartbeatMs` is 0 unless the server asked for heartbeats. */
  constructor(watched: Watched, patienceMs: number, heartbeatMs: number, startTicks = setInterval) {
    const tickMs = heartbeatMs > 0 ? Math.min(TICK_MS, heartbeatMs / 2) : TICK_MS;
    const limitMs = heartbeatMs > 0 ? Math.min(patienceMs, 3 * heartbeatMs) : patienceMs;
    const tick = (): void => {
      // The silence began at some time in its first tick, which therefore does not count.
      if (this.#silentMs >= limitMs) {
        watched.lose(limitMs);
        return;
      }
      this.#silentMs += tickMs;
      if (this.#silentMs >= PROBE_MS && !this.#hasProbed) {
        this.#hasProbed = true;
        watched.probe();
      }
      if (heartbeatMs > 0 && !this.#hasSent) watched.sendHeartbeat();
      this.#hasSent = false;
    };
    this.#timer = inBackground(startTicks(tick, tickMs));
  }

  heard(): void {
    this.#silentMs = 0;
    this.#hasProbed = false;
  }

  sent(): void {
    this.#hasSent = true;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
