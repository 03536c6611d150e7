import { Client, credentials, Metadata, type ClientDuplexStream, type StatusObject } from "@grpc/grpc-js";
import { isLoopback, type Endpoint } from "./endpoint.js";
import { grpcError } from "./grpc-status.js";
import { deliver, type Dial } from "./link.js";
import type { SecurityOptions } from "./options.js";

function pem(text: string | Uint8Array | undefined): Buffer | null {
  return text === undefined ? null : Buffer.from(text);
}

export function openChannel(endpoint: Endpoint, { tls }: SecurityOptions): Client {
  const { ca, key, cert, serverName } = typeof tls === "object" ? tls : {};
  const security = endpoint.secure ? credentials.createSsl(pem(ca), pem(key), pem(cert)) : credentials.createInsecure();
  return new Client(`dns:${endpoint.host}`, security, {
    // Together they notice a dead server within 15 seconds, and outlast as long a stall as the server does.
    "grpc.keepalive_time_ms": 7000,
    "grpc.keepalive_timeout_ms": 8000,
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
  const channel = openChannel(endpoint, options);
  const call = openCall(channel, "KernelService/Session", token);
  let unsentBytes = 0;
  let closed = false;
  call.on("data", (message: Uint8Array) => {
    if (!closed) deliver(listener, message);
  });
  call.on("status", (status: StatusObject) => {
    // The stream may still hold the last responses, which come first.
    setImmediate(() => {
      if (!closed) listener.end(grpcError(status));
    });
  });
  return {
    get unsentBytes() {
      return unsentBytes;
    },
    send(request) {
      unsentBytes += request.length;
      call.write(request, () => (unsentBytes -= request.length));
    },
    close() {
      closed = true;
      call.cancel();
      channel.close();
    },
  };
};
