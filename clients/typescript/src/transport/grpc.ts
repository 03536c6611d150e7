import { isIP, type Socket } from "node:net";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import type { ChannelCredentials, ClientDuplexStream, StatusObject } from "@grpc/grpc-js";
import type { SessionError } from "../errors.js";
import { setImmediate } from "../node-timers.js";
import { isLoopback, type Endpoint } from "./endpoint.js";
import { checkTicks, hasFakeTicks, hasFakeTimeouts, onHiddenFailure } from "./fake-timers.js";
import { grpcError } from "./grpc-status.js";
import { deliver, type Dial } from "./link.js";
import type { SecurityOptions } from "./options.js";

function pem(text: string | Uint8Array | undefined): Buffer | null {
  return text === undefined ? null : Buffer.from(text);
}

/** Reports each TCP socket of a channel. Its credentials are the only place where grpc-js shows them. */
function watchSockets(security: ChannelCredentials, onSocket: (socket: Socket) => void): void {
  const createConnector = security._createSecureConnector.bind(security);
  security._createSecureConnector = (...args) => {
    const connector = createConnector(...args);
    const connect = connector.connect.bind(connector);
    connector.connect = (socket) => {
      onSocket(socket);
      return connect(socket);
    };
    return connector;
  };
}

/** For an IP address, grpc-js's DNS resolver would wait for a `setImmediate`, which a test's fake timers hold back. */
function targetOf({ host }: Endpoint): string {
  const version = isIP(host.replace(/^\[|\]?:\d+$/g, ""));
  return version === 0 ? `dns:${host}` : `ipv${version}:${host}`;
}

export function openChannel(endpoint: Endpoint, { tls }: SecurityOptions, onSocket?: (socket: Socket) => void): Client {
  (globalThis as { setImmediate?: unknown }).setImmediate ??= setImmediate; // grpc-js uses the global.
  const { ca, key, cert, serverName } = typeof tls === "object" ? tls : {};
  const security = endpoint.secure ? credentials.createSsl(pem(ca), pem(key), pem(cert)) : credentials.createInsecure();
  if (onSocket) watchSockets(security, onSocket);
  return new Client(targetOf(endpoint), security, {
    // They are for an admin's calls, and for servers that answer no ping of a session. After 8 seconds of packet loss,
    // TCP may deliver only at 13.5. A test that advances fake timers would make them time out.
    "grpc.keepalive_time_ms": hasFakeTimeouts() ? -1 : 7000,
    "grpc.keepalive_timeout_ms": 15_000,
    "grpc.max_receive_message_length": -1,
    "grpc.enable_retries": 0,
    "grpc.service_config_disable_resolution": 1,
    // A shared pool would make a new session wait out the back-off of an earlier one's failure.
    "grpc.use_local_subchannel_pool": 1,
    // A proxy would take a plaintext token beyond loopback.
    "grpc.enable_http_proxy": isLoopback(endpoint) ? 0 : 1,
    "grpc-node.flow_control_window": 4 << 20,
    ...(serverName === undefined ? {} : { "grpc.ssl_target_name_override": serverName }),
  });
}

/** Opens a call whose messages are bytes. On the wire, every kind of call is a two-way stream. */
export function openCall(channel: Client, method: string, token: string): ClientDuplexStream<Uint8Array, Uint8Array> {
  const metadata = new Metadata();
  if (token) metadata.set("authorization", `Bearer ${token}`);
  const call = channel.makeBidiStreamRequest<Uint8Array, Uint8Array>(
    `/frametide.v1.${method}`,
    (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    (buffer) => new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length),
    metadata,
  );
  return call.on("error", () => undefined); // The status says the same.
}

export const dialGrpc: Dial = (endpoint, token, options, listener) => {
  const sockets: Socket[] = [];
  const channel = openChannel(endpoint, options, (socket) => sockets.push(socket));
  const call = openCall(channel, "KernelService/Session", token);
  let unsentBytes = 0;
  let closed = false;
  const end = (error: SessionError): void => {
    if (!closed) listener.end(error);
  };
  call.on("data", (message: Uint8Array) => {
    if (!closed) deliver(listener, message);
  });
  call.on("status", (status: StatusObject) => {
    // The stream may still hold the last responses, which come first.
    setImmediate(() => {
      end(grpcError(status));
    });
  });
  onHiddenFailure(channel, end);
  return {
    get unsentBytes() {
      return unsentBytes;
    },
    send(request) {
      if (hasFakeTicks()) checkTicks().catch(end);
      unsentBytes += request.length;
      call.write(request, () => (unsentBytes -= request.length));
    },
    close() {
      closed = true;
      // Node closes a stream's sending side before it resets it, and the server would take that for a half-close.
      for (const socket of sockets) socket.destroy();
      call.cancel();
      channel.close();
    },
  };
};
