import type { Keys } from "../known-options.js";

/** PEM text, for gRPC. A browser trusts what its user does. */
export interface TlsOptions {
  /** The authorities to trust, instead of Node's. */
  readonly ca?: string | Uint8Array;
  /** The client's own certificate and its key, for a server that asks for one. */
  readonly cert?: string | Uint8Array;
  readonly key?: string | Uint8Array;
  /** The name that the server's certificate must have, if it is not that of the address. */
  readonly serverName?: string;
}

export const TLS_KEYS: Keys<TlsOptions> = { ca: true, cert: true, key: true, serverName: true };

export interface SecurityOptions {
  /** A bearer token. Beyond loopback it needs TLS or {@link plaintextToken}. */
  readonly token?: string | undefined;
  /** In place of {@link token}, for one that expires. It is asked at every connect, resume and call of an admin. */
  readonly getToken?: (() => string | PromiseLike<string>) | undefined;
  /** Connects over TLS, as a `wss://` address does. */
  readonly tls?: boolean | TlsOptions | undefined;
  /** Lets the token go beyond loopback without TLS, for a network that is trusted or encrypted by other means. */
  readonly plaintextToken?: boolean;
}

/** What the client uses of a WebSocket. A browser's will do, and so will that of the package `ws`. */
export interface WebSocketLike {
  binaryType: string;
  readonly bufferedAmount: number;
  send(data: Uint8Array): void;
  close(): void;
  addEventListener(type: "open" | "error", listener: (event: object) => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number; reason: string }) => void): void;
}

export type WebSocketFactory = (url: string, protocols: string[]) => WebSocketLike;

/** The part of a session's options that a transport reads. */
export interface DialOptions extends SecurityOptions {
  readonly webSocket?: WebSocketFactory;
}
