import { SessionError } from "../errors.js";
import { performance } from "../timers.js";

/** Of more pings than this in flight, the later ones are not timed. */
const MOST_TIMED = 16;

const UNIMPLEMENTED = 12;

interface Waiter {
  readonly id: bigint;
  resolve(): void;
  reject(error: SessionError): void;
}

export function answersNoPings(): SessionError {
  return new SessionError("WRONG_STATE", "this server is too old to answer pings", { code: UNIMPLEMENTED });
}

/** Matches pongs to pings. A pong also stands for every earlier ping, which the server may skip. */
export class Pings {
  readonly #sentAt = new Map<bigint, number>();
  #waiters: Waiter[] = [];
  #lastId = 0n;

  /** Returns the id of a ping that is being sent. */
  next(): bigint {
    this.#lastId++;
    if (this.#sentAt.size < MOST_TIMED) this.#sentAt.set(this.#lastId, performance.now());
    return this.#lastId;
  }

  /** Resolves once the next ping has been answered. */
  wait(): Promise<void> {
    return new Promise((resolve, reject) => this.#waiters.push({ id: this.#lastId + 1n, resolve, reject }));
  }

  /** Takes a pong, and returns when its ping was sent, if that was timed. */
  answer(pong: bigint): number | undefined {
    const sentAt = this.#sentAt.get(pong);
    for (const id of this.#sentAt.keys()) if (id <= pong) this.#sentAt.delete(id);
    const unanswered = this.#waiters.findIndex(({ id }) => id > pong);
    for (const waiter of this.#waiters.splice(0, unanswered < 0 ? Infinity : unanswered)) waiter.resolve();
    return sentAt;
  }

  /** Forgets the pings of a link that was lost. Their waiters go on waiting. */
  lose(): void {
    this.#sentAt.clear();
  }

  fail(error: SessionError): void {
    for (const waiter of this.#waiters.splice(0)) waiter.reject(error);
  }
}
