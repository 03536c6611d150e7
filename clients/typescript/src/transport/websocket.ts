import { base64Encode } from "@bufbuild/protobuf/wire";
import { SessionError } from "../errors.js";
import { deliver, ProtocolError, type Dial } from "./link.js";
import type { WebSocketLike } from "./options.js";

function openGlobal(url: string, protocols: string[]): WebSocketLike {
  if (typeof WebSocket === "undefined") {
    throw new TypeError(
      "frametide: there is no global WebSocket; use gRPC's HOST:PORT with no scheme, or the webSocket option",
    );
  }
  return new WebSocket(url, protocols);
}

export const dialWebSocket: Dial = (endpoint, token, options, listener) => {
  if (typeof options.tls === "object" && !options.webSocket) {
    throw new TypeError("frametide: a WebSocket takes its certificates from the browser, or from the webSocket option");
  }
  const url = `${endpoint.secure ? "wss" : "ws"}://${endpoint.host}${endpoint.path ?? ""}`;
  const protocols = ["frametide.v1.proto"];
  if (token) protocols.push(`frametide.bearer.${base64Encode(new TextEncoder().encode(token), "url")}`);
  const socket = (options.webSocket ?? openGlobal)(url, protocols);
  socket.binaryType = "arraybuffer";

  /** What was sent before the socket opened. */
  let early: Uint8Array[] | undefined = [];
  let closed = false;
  let problem = "";
  const lose = (detail: string): void => {
    if (!closed) listener.end(new SessionError("DISCONNECTED", detail));
  };

  socket.addEventListener("open", () => {
    for (const request of early ?? []) socket.send(request);
    early = undefined;
  });
  socket.addEventListener("message", ({ data }) => {
    if (closed) return;
    if (typeof data !== "string") deliver(listener, new Uint8Array(data as ArrayBuffer));
    else listener.end(new ProtocolError("the server sent text where protobuf was agreed"));
  });
  socket.addEventListener("error", (event) => {
    if ("message" in event && typeof event.message === "string" && event.message) problem = ` (${event.message})`;
  });
  socket.addEventListener("close", ({ code, reason }) => {
    // A browser tells a page nothing of why a handshake failed.
    const advice =
      "is that the server's --http address (port 7701 by default) and not its gRPC port, and does its --allow-origin admit this page?";
    if (early) lose(`cannot open ${url}${problem}; ${advice}`);
    else lose(`the WebSocket closed with code ${code}${reason && `: ${reason}`}${problem}`);
  });

  return {
    get unsentBytes() {
      return socket.bufferedAmount;
    },
    send(request) {
      if (early) early.push(request);
      else socket.send(request);
    },
    close() {
      if (closed) return;
      closed = true;
      socket.close();
    },
  };
};
