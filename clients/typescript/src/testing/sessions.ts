import { setImmediate } from "node:timers/promises";
import { Admin } from "../admin.js";
import { isSessionError } from "../errors.js";
import { connect } from "../node.js";
import type { SessionOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import type { Report } from "../world.js";

/** Bounds the round trips that handlers and callers may make between two frames. */
const MOST_ROUND_TRIPS = 10_000;

/** The test kit's own sessions in one world, which take no turns, and its admin's view of that world. */
export class Sessions {
  readonly world: string;
  readonly #first: Session;
  readonly #address: string;
  readonly #options: SessionOptions;
  readonly #admin: Admin;
  /** Those not yet known to have left, oldest first. */
  readonly #sessions: Set<Session>;

  constructor(first: Session, address: string, options: SessionOptions) {
    this.world = first.info.world;
    this.#first = first;
    this.#address = address;
    this.#options = { ...options, world: this.world };
    this.#admin = new Admin(address, options);
    this.#sessions = new Set([first]);
  }

  get all(): Session[] {
    return [...this.#sessions];
  }

  get stepper(): Session {
    return this.all[0] ?? this.#first;
  }

  get isServing(): boolean {
    return this.all.some(({ owner }) => owner.serves > 0);
  }

  async join(clientName: string): Promise<Session> {
    const session = await connect(this.#address, { ...this.#options, clientName, takesTurns: false });
    this.#sessions.add(session);
    return session;
  }

  /** Connects a participant, which is the caller's to close. */
  joinInTurns(clientName: string): Promise<Session> {
    return connect(this.#address, { ...this.#options, clientName, takesTurns: true });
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
    else for (const session of this.#sessions) await this.#sync(session);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((session) => session.close()));
    this.#admin.close();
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
      await setImmediate(); // Lets the code that was woken run on.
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
