import { create } from "@bufbuild/protobuf";
import { SessionError } from "../errors.js";
import { HelloSchema, type SessionResponse, type Welcome } from "../gen/frametide/v1/kernel_pb.js";
import { decodeDuration } from "../time.js";
import type { Endpoint } from "../transport/endpoint.js";
import { isLoss, type Dial, type Link, type Listener } from "../transport/link.js";
import type { DialOptions } from "../transport/options.js";
import { shakeHands, type Accepted } from "./handshake.js";
import { answersNoPings, Pings } from "./pings.js";
import { Receipts } from "./receipts.js";
import { ATTEMPT_MS, Retry } from "./retry.js";
import { stamp } from "./stamp.js";
import { Unconfirmed } from "./unconfirmed.js";
import { Watchdog } from "./watchdog.js";

/** Only a session with a grace is ever `reconnecting`. */
export type SessionState = "connected" | "reconnecting" | "closed";

/** How to reach a session's world again. */
export interface Route {
  readonly dial: Dial;
  readonly options: DialOptions;
  /** The address that the caller gave, before any redirect. */
  readonly given: Endpoint;
}

/** The session above a connection. */
export interface Receiver {
  /** Gets each numbered response once, and in order. */
  receive(response: SessionResponse): void;
  pong(response: SessionResponse, sentAt: number): void;
  lost(cause: SessionError): void;
  resumed(): void;
  end(error: SessionError): void;
}

/** The silence that counts as a loss. Without a grace a loss is final, so it outlasts TCP's retransmissions. */
const PATIENCE_MS = 15_000;
const PATIENCE_WITH_GRACE_MS = 8000;

/** A ping follows this much. Its pong releases the kept requests, and shows that a long upload is being read. */
const PING_BYTES = 256 << 10;
const PING_REQUESTS = 256;

const NOTHING = new Uint8Array();

/**
 * Carries one session's requests and responses. With a grace it replaces a link that is lost, so that the server takes
 * each request once and the session gets each response once.
 */
export class Connection {
  readonly graceMs: number;
  /** The server predates `ping` and `leave`, and ignores both. */
  readonly isOldServer: boolean;
  readonly #route: Route;
  readonly #receiver: Receiver;
  readonly #world: string;
  readonly #unconfirmed = new Unconfirmed();
  readonly #receipts = new Receipts(this.#transmit.bind(this, NOTHING));
  readonly #pings = new Pings();
  readonly #retry = new Retry();
  readonly #closing = new AbortController();
  /** Unset while it is reconnecting, and once it is closed. */
  #current: { readonly link: Link; readonly watchdog: Watchdog } | undefined;
  #endpoint: Endpoint;
  #resumeToken: Uint8Array;
  #ack = 0n;
  #unpingedBytes = 0;
  #unpingedRequests = 0;

  /** It can send once {@link attach} has given it the first link. */
  constructor(route: Route, welcome: Welcome, receiver: Receiver) {
    this.graceMs = welcome.resumeToken.length > 0 ? decodeDuration(welcome.grace).ms : 0;
    this.isOldServer = !("max-grace-seconds" in welcome.limits);
    this.#route = route;
    this.#receiver = receiver;
    this.#world = welcome.world;
    this.#endpoint = route.given;
    this.#resumeToken = welcome.resumeToken;
  }

  /** Of the server that runs the world. */
  get endpoint(): Endpoint {
    return this.#endpoint;
  }

  /** The memory of the requests that wait for the network or, with a grace, for the server's confirmation. */
  get pendingBytes(): number {
    return this.graceMs > 0 ? this.#unconfirmed.bytes : (this.#current?.link.unsentBytes ?? 0);
  }

  /** Takes over a link, and returns its listener. */
  attach({ link, endpoint, welcome }: Accepted): Listener {
    const watched = {
      probe: this.ping.bind(this),
      sendHeartbeat: this.#transmit.bind(this, NOTHING, 0n, 0n),
      lose: (silentMs: number): void => {
        this.#lose(new SessionError("DISCONNECTED", `${endpoint.host} has been silent for ${silentMs / 1000} seconds`));
      },
    };
    // An old server sends an idle gRPC session nothing, so there only HTTP/2's own pings can tell.
    const mayBeSilent = this.isOldServer && endpoint.path === undefined;
    const patienceMs = mayBeSilent ? Infinity : this.graceMs > 0 ? PATIENCE_WITH_GRACE_MS : PATIENCE_MS;
    const current = { link, watchdog: new Watchdog(watched, patienceMs, decodeDuration(welcome.heartbeat).ms) };
    this.#current = current;
    this.#endpoint = endpoint;
    return {
      receive: (response, bytes) => {
        current.watchdog.heard();
        this.#receive(response, bytes);
      },
      end: (error) => {
        if (this.#current === current) this.#lose(error);
      },
    };
  }

  /** Sends a request, with an ack unless that is 0n. The request must be empty, or one that the server counts. */
  send(request: Uint8Array, ack: bigint): void {
    if (ack !== 0n) this.#ack = ack;
    if (request.length > 0 && this.graceMs > 0) this.#unconfirmed.add(request);
    this.#sendAndCount(request, ack);
  }

  /** Asks for a pong, unless the link is down. */
  ping(): void {
    if (!this.#current || this.isOldServer) return;
    this.#unpingedBytes = this.#unpingedRequests = 0;
    this.#transmit(NOTHING, 0n, this.#pings.next());
  }

  /** Resolves after a round trip, which waits for a resume if it must. */
  async pingAndWait(): Promise<void> {
    this.#closing.signal.throwIfAborted();
    if (this.isOldServer) throw answersNoPings();
    const answered = this.#pings.wait();
    this.ping();
    await answered;
  }

  /** Drops the link as a network would, and makes no attempt to resume before `restored` resolves. */
  cut(restored: Promise<void>): void {
    if (this.#current) this.#lose(new SessionError("DISCONNECTED", "the test cut the connection"), restored);
  }

  /** Disconnects for good. The receiver hears no more. */
  close(error: SessionError): void {
    this.#closing.abort(error);
    this.#detach();
    this.#unconfirmed.clear();
    this.#pings.fail(error);
  }

  #sendAndCount(request: Uint8Array, ack: bigint): void {
    this.#transmit(request, ack);
    this.#unpingedBytes += request.length;
    if (request.length > 0 && this.graceMs > 0) this.#unpingedRequests++;
    if (this.#unpingedBytes >= PING_BYTES || this.#unpingedRequests >= PING_REQUESTS) this.ping();
  }

  #transmit(request: Uint8Array, ack = 0n, ping = 0n): void {
    if (!this.#current) return;
    this.#current.watchdog.sent();
    this.#current.link.send(stamp(request, ack, this.#receipts.take(), ping));
  }

  #receive(response: SessionResponse, bytes: number): void {
    if (!response.welcome) this.#retry.reset();
    if (response.sequence !== 0n) {
      if (this.graceMs > 0) this.#receipts.add(response.sequence, bytes);
      this.#receiver.receive(response);
    } else if (response.pong !== 0n) {
      this.#unconfirmed.confirm(response.requests);
      const sentAt = this.#pings.answer(response.pong);
      if (sentAt !== undefined) this.#receiver.pong(response, sentAt);
    }
  }

  #detach(): void {
    this.#current?.watchdog.stop();
    this.#current?.link.close();
    this.#current = undefined;
    this.#pings.lose();
  }

  #lose(error: SessionError, restored?: Promise<void>): void {
    this.#detach();
    if (this.graceMs > 0 && isLoss(error)) {
      this.#receiver.lost(error);
      void this.#resume(restored);
    } else {
      this.#receiver.end(error);
    }
  }

  async #resume(restored: Promise<void> | undefined): Promise<void> {
    await restored;
    const { signal } = this.#closing;
    const { dial, options, given } = this.#route;
    const resume = { token: this.#resumeToken, received: this.#receipts.received };
    const hello = create(HelloSchema, { world: this.#world, resume, heartbeats: true });
    const handshake = { dial, options, hello, timeoutMs: ATTEMPT_MS, signal, accept: this.#carryOn.bind(this) };
    // The world's last server may be gone, and then the first address knows what became of the world.
    const last = this.#endpoint;
    let attempts = 0;
    const attempt = (): Promise<void> => shakeHands(attempts++ % 2 === 0 ? last : given, handshake);
    const failure = await this.#retry.run(this.graceMs, signal, attempt);
    if (failure && !signal.aborted) this.#receiver.end(failure);
  }

  /** Takes the link of a resume, and sends what the server lacks. */
  #carryOn(accepted: Accepted): Listener {
    const listener = this.attach(accepted);
    this.#resumeToken = accepted.welcome.resumeToken;
    this.#unconfirmed.confirm(accepted.welcome.requests);
    this.#transmit(NOTHING, this.#ack); // Even if it is empty, it spends the old token.
    for (const request of this.#unconfirmed.requests) this.#sendAndCount(request, 0n);
    this.ping();
    this.#receiver.resumed();
    return listener;
  }
}
