import { Admin } from "../admin.js";
import { isSessionError, SessionError } from "../errors.js";
import { setImmediate } from "../node-timers.js";
import { connect } from "../node.js";
import type { SessionOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { sleep } from "../timers.js";
import type { Report } from "../world.js";

/** Bounds the round trips that handlers and callers may make between two frames. */
const MOST_ROUND_TRIPS = 10_000;
const AWAY_POLL_MS = 5;

/** The test kit's own sessions in one world, which take no turns, and its admin's view of that world. */
export class Sessions {
  readonly world: string;
  readonly first: Session;
  readonly #address: string;
  readonly #options: SessionOptions;
  readonly #admin: Admin;
  /** Those not yet known to have left, oldest first. */
  readonly #sessions: Set<Session>;
  /** Those whose connections the test has cut. */
  readonly #away = new Set<Session>();

  constructor(first: Session, address: string, options: SessionOptions) {
    this.world = first.info.world;
    this.first = first;
    this.#address = address;
    this.#options = { ...options, world: this.world };
    this.#admin = new Admin(address, options);
    this.#sessions = new Set([first]);
  }

  /** All but those that are away. */
  get all(): Session[] {
    return [...this.#sessions].filter((session) => !this.#away.has(session));
  }

  get stepper(): Session {
    return this.all[0] ?? this.first;
  }

  get isServing(): boolean {
    return this.all.some(({ owner }) => owner.serves > 0);
  }

  async join(options: SessionOptions): Promise<Session> {
    const session = await connect(this.#address, { ...this.#options, ...options, takesTurns: false });
    this.#sessions.add(session);
    return session;
  }

  /** Connects a participant, which is the caller's to close. */
  joinInTurns(options: SessionOptions): Promise<Session> {
    return connect(this.#address, { ...this.#options, ...options, takesTurns: true });
  }

  /** Returns nothing if every session has left, since the world may have gone with them. */
  async inspect(): Promise<Report | undefined> {
    return this.#sessions.size > 0 ? this.#admin.inspectWorld(this.world) : undefined;
  }

  /** Resolves once an owner is gone. The server would otherwise notice a disconnect in its own time. */
  async disconnect(ownerId: bigint): Promise<void> {
    await this.#admin.disconnectOwner(this.world, ownerId).catch((error: unknown) => {
      if (!isSessionError(error, "UNKNOWN_OWNER", "UNKNOWN_WORLD")) throw error;
    });
  }

  /** Waits until nothing is in flight between the kernel and any session. */
  async settle(): Promise<void> {
    if (this.isServing) await this.#syncUntilQuiet();
    else for (const session of this.all) await this.#sync(session);
  }

  async cut(session: Session, whileAway: (() => unknown) | undefined): Promise<void> {
    if (session.grace.ms === 0) {
      throw new TypeError(
        "frametide: only a session with a grace resumes; use joinPlayer, or the option session: { grace }",
      );
    }
    await this.settle();
    let restore = (): void => undefined;
    session.owner.connection.cut(new Promise((resolve) => (restore = resolve)));
    this.#away.add(session);
    try {
      await this.#awaitAway(session.info.ownerId);
      await whileAway?.();
    } finally {
      this.#away.delete(session);
      restore();
    }
    await session.owner.connection.pingAndWait();
    await this.settle();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions].map((session) => session.close()));
    this.#admin.close();
  }

  /** Ends the sessions of a server that has gone, which those with a grace would go on trying to reach. */
  async abandon(): Promise<void> {
    for (const { owner } of this.#sessions) owner.end(new SessionError("SHUTDOWN", "the test restarted the server"));
    await this.close();
  }

  /** Resolves once the server has noticed a cut, which on loopback it hears of at once. */
  async #awaitAway(ownerId: bigint): Promise<void> {
    for (;;) {
      const { owners } = await this.#admin.inspectWorld(this.world);
      if (!owners.some((owner) => owner.ownerId === ownerId && !owner.away)) return;
      await sleep(AWAY_POLL_MS);
    }
  }

  /** Makes round trips until no handler or caller sends any more. */
  async #syncUntilQuiet(): Promise<void> {
    // One quiet round trip brings all requests to the kernel, and the next brings back all that they caused.
    for (let trips = 0, quietTrips = 0; quietTrips < 2; trips++) {
      if (trips === MOST_ROUND_TRIPS) {
        throw new Error(`frametide: sessions were still sending tasks after ${trips} round trips with no frame`);
      }
      const sent = this.all.map(({ owner }) => ({ owner, before: owner.sentTasks }));
      await Promise.all(this.all.map((session) => this.#sync(session)));
      await new Promise<void>((resolve) => setImmediate(resolve)); // Lets the code that was woken run on.
      const onlySynced = sent.every(({ owner, before }) => !owner.error && owner.sentTasks === before + 1);
      quietTrips = onlySynced ? quietTrips + 1 : 0;
    }
  }

  /** Waits for a round trip of a session or, if it has ended, until the kernel knows that. */
  async #sync(session: Session): Promise<void> {
    await session.sync().catch((error: unknown) => {
      // Losing a session cancels its tasks, and the evidence of a leak with them.
      if (!isSessionError(error) || error.reason === "DISCONNECTED") throw error;
    });
    if (!session.error) return;
    await this.disconnect(session.info.ownerId);
    this.#sessions.delete(session);
  }
}
