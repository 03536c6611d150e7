// Passes players' WebSockets on to the server, which stays on loopback. So the game needs one port and one origin.
import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import { pipeline, type Duplex } from "node:stream";
import type { Tokens } from "./tokens.js";

const SESSION_PATH = "/v1/session";
const HEADERS = ["connection", "upgrade", "sec-websocket-key", "sec-websocket-version", "sec-websocket-protocol"];

function ticketOf({ headers }: IncomingMessage): string {
  const [, encoded = ""] = /frametide\.bearer\.([\w-]+)/.exec(headers["sec-websocket-protocol"] ?? "") ?? [];
  return Buffer.from(encoded, "base64url").toString();
}

function turnAway(socket: Duplex, status: string): void {
  socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`, () => socket.destroy());
}

/** `server` is the HOST:PORT of the server's WebSockets, once the world is ready. */
export async function relay(request: IncomingMessage, socket: Duplex, tokens: Tokens, server?: string): Promise<void> {
  socket.on("error", () => socket.destroy());
  // The server checks tickets too, but all come to it from one address, which a stranger's wrong ones would get barred.
  const player = await tokens.verify("ticket", ticketOf(request));
  if (request.url !== SESSION_PATH || !player || !server) {
    turnAway(socket, server ? "403 Forbidden" : "503 Service Unavailable");
    return;
  }
  const { hostname, port } = new URL(`http://${server}`);
  const upstream = connect({ host: hostname, port: Number(port), noDelay: true });
  const headers = HEADERS.map((name) => `${name}: ${String(request.headers[name] ?? "")}\r\n`).join("");
  upstream.write(`GET ${SESSION_PATH} HTTP/1.1\r\nhost: ${server}\r\n${headers}\r\n`);
  // After a failed handshake the connection would still be HTTP, and reach the server's other routes.
  upstream.once("data", (response: Buffer) => {
    if (response.toString("latin1").startsWith("HTTP/1.1 101")) pipeline(socket, upstream, () => upstream.destroy());
    else upstream.end();
  });
  pipeline(upstream, socket, () => socket.destroy());
}
