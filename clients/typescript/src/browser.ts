import "./text-encoding.js";
import { browserMonitor } from "./lockstep/monitor.js";
import { openSession } from "./session/connect.js";
import type { SessionOptions } from "./session/options.js";
import type { Session } from "./session/session.js";
import { parseEndpoint, SESSION_PATH } from "./transport/endpoint.js";
import { dialWebSocket } from "./transport/websocket.js";

export * from "./api.js";

/**
 * Joins a world over a WebSocket, at the server's HTTP port: `127.0.0.1:7701`, or a URL such as `wss://game.example`.
 * If another server runs the world, it goes there with the same options.
 */
export async function connect(address: string, options: SessionOptions = {}): Promise<Session> {
  const endpoint = parseEndpoint(address, options);
  const platform = { dial: dialWebSocket, monitor: browserMonitor };
  return openSession(platform, { ...endpoint, path: endpoint.path ?? SESSION_PATH }, options);
}
