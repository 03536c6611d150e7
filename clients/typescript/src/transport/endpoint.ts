import { refuse } from "../arguments.js";
import type { SecurityOptions } from "./options.js";

/** Where a server is, and how to reach it. */
export interface Endpoint {
  /** With its port, unless that is the default of a URL. */
  readonly host: string;
  readonly secure: boolean;
  /** Of the WebSocket, or undefined for gRPC. */
  readonly path: string | undefined;
}

export const SESSION_PATH = "/v1/session";

const HOST_PORT = /^(?:[\w.-]+|\[[\da-f:.]+\]):\d{1,5}$/i;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** Returns a HOST:PORT as URLs spell it, so that what is checked is what is dialled; or undefined if it is not one. */
function parseHost(text: string): string | undefined {
  const url = HOST_PORT.test(text) ? parseUrl(`http://${text}`) : undefined;
  return url && `${url.hostname}:${url.port || 80}`;
}

/** A URL means a WebSocket, and a bare HOST:PORT means gRPC. */
export function parseEndpoint(address: string, { tls }: SecurityOptions): Endpoint {
  const trimmed = typeof address === "string" ? address.trim() : "";
  const host = parseHost(trimmed);
  if (host) return { host, secure: Boolean(tls), path: undefined };
  const url = /^(?:ws|http)s?:\/\//i.test(trimmed) ? parseUrl(trimmed) : undefined;
  if (!url) refuse("the address", address, 'HOST:PORT, such as "127.0.0.1:7700", or a ws:// or wss:// URL');
  if (url.username || url.password) throw new TypeError("frametide: a URL has no credentials; use the token option");
  const secure = url.protocol === "wss:" || url.protocol === "https:";
  if (tls && !secure) throw new TypeError("frametide: the tls option needs a wss:// address");
  return { host: url.host, secure, path: (url.pathname === "/" ? SESSION_PATH : url.pathname) + url.search };
}

/** Returns the same kind of endpoint on another server, or undefined if its address is not a HOST:PORT. */
export function redirect(from: Endpoint, address = ""): Endpoint | undefined {
  const host = parseHost(address);
  return host === undefined ? undefined : { host, secure: from.secure, path: from.path && SESSION_PATH };
}

/** It looks up nothing, since what a name resolves to can change. */
export function isLoopback({ host }: Endpoint): boolean {
  return LOOPBACK.test(new URL(`http://${host}`).hostname);
}

/** Returns the token to send to an endpoint, or "" for none. No error holds the token. */
export function tokenFor(endpoint: Endpoint, { token = "", plaintextToken }: SecurityOptions): string {
  const trimmed = token.trim();
  if (!/^[!-~]*$/.test(trimmed)) throw new TypeError("frametide: a token is printable ASCII, with no blanks");
  if (trimmed && !endpoint.secure && !plaintextToken && !isLoopback(endpoint)) {
    throw new TypeError(`frametide: a token goes to ${endpoint.host} only over TLS, or with plaintextToken`);
  }
  return trimmed;
}

/** Like {@link tokenFor}, but asks `getToken` if the options have it. */
export async function freshToken(endpoint: Endpoint, options: SecurityOptions): Promise<string> {
  if (!options.getToken) return tokenFor(endpoint, options);
  if (options.token !== undefined) throw new TypeError("frametide: give token or getToken, not both");
  const token: unknown = await options.getToken();
  if (typeof token !== "string") refuse("the result of getToken", token, "a string");
  return tokenFor(endpoint, { ...options, token });
}
