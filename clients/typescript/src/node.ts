import "./text-encoding.js";
import { nodeMonitor } from "./lockstep/node-monitor.js";
import { openSession } from "./session/connect.js";
import type { SessionOptions } from "./session/options.js";
import type { Session } from "./session/session.js";
import { parseEndpoint } from "./transport/endpoint.js";
import { dialGrpc } from "./transport/grpc.js";
import { dialWebSocket } from "./transport/websocket.js";

export * from "./api.js";
export { Admin, type CallOptions, type ImportOptions, type WorldUpdate } from "./admin.js";

/**
 * Joins a world: over gRPC at a HOST:PORT such as `127.0.0.1:7700`, or over a WebSocket at a URL such as
 * `ws://127.0.0.1:7701`. If another server runs the world, it goes there with the same options.
 */
export async function connect(address: string, options: SessionOptions = {}): Promise<Session> {
  const endpoint = parseEndpoint(address, options);
  const dial = endpoint.path === undefined ? dialGrpc : dialWebSocket;
  return openSession({ dial, monitor: nodeMonitor }, endpoint, options);
}
