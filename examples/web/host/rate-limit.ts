const MAX_KEYS = 10_000;

/** Allows each key a burst of uses, and then one for each interval. It remembers only the latest keys. */
export class RateLimit {
  /** When each key will have its whole burst again, the least recently used first. */
  readonly #restedAtMs = new Map<string, number>();
  readonly #burst: number;
  readonly #intervalMs: number;

  constructor(burst: number, intervalMs: number) {
    this.#burst = burst;
    this.#intervalMs = intervalMs;
  }

  allows(key: string, nowMs = Date.now()): boolean {
    const restedAtMs = Math.max(this.#restedAtMs.get(key) ?? 0, nowMs) + this.#intervalMs;
    if (restedAtMs > nowMs + this.#burst * this.#intervalMs) return false;
    this.#restedAtMs.delete(key);
    this.#restedAtMs.set(key, restedAtMs);
    const [oldest = ""] = this.#restedAtMs.keys();
    if (this.#restedAtMs.size > MAX_KEYS) this.#restedAtMs.delete(oldest);
    return true;
  }
}
