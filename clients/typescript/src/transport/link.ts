import { fromBinary } from "@bufbuild/protobuf";
import { SessionError, type EndReason } from "../errors.js";
import { SessionResponseSchema, type SessionResponse } from "../gen/frametide/v1/kernel_pb.js";
import type { Endpoint } from "./endpoint.js";
import type { DialOptions } from "./options.js";

/** One session's connection. */
export interface Link {
  /** Bytes that were sent, but that the network has not taken. */
  readonly unsentBytes: number;
  send(request: Uint8Array): void;
  /** Disconnects. The listener hears no more. */
  close(): void;
}

export interface Listener {
  /** `bytes` is the size of the encoded response. */
  receive(response: SessionResponse, bytes: number): void;
  /** It may be called more than once, and the first call has the cause. */
  end(error: SessionError): void;
}

export type Dial = (endpoint: Endpoint, token: string, options: DialOptions, listener: Listener) => Link;

/** A final status, from either transport. */
export interface Status {
  readonly code: number;
  readonly message: string;
  readonly reason: string;
  readonly metadata: Record<string, string>;
}

export function statusError({ code, message, reason, metadata }: Status): SessionError {
  const detail = code === 0 ? "the server ended the stream" : message;
  return new SessionError((reason || "DISCONNECTED") as EndReason, detail, { code, metadata });
}

/** Keepalive begins only once a connection is made, so making one has a limit of its own. */
export const CONNECT_MS = 20_000;

export function noAnswer(waitedMs: number): SessionError {
  return new SessionError("DISCONNECTED", `the server did not answer in ${waitedMs / 1000} seconds`);
}

const INTERNAL = 13;

/** The server broke the protocol, and would do so again after a resume. */
export class ProtocolError extends SessionError {
  constructor(detail: string, cause?: unknown) {
    super("DISCONNECTED", detail, { code: INTERNAL, cause });
  }
}

/** Tells a failure of the transport, which a resume can mend, from an ending that the server chose. */
export function isLoss(error: SessionError): boolean {
  return error.reason === "DISCONNECTED" && error.code !== 0 && !(error instanceof ProtocolError);
}

/** Hands a message to the listener. One that is malformed ends the session, where a throw would end the process. */
export function deliver(listener: Listener, message: Uint8Array): void {
  try {
    const response = fromBinary(SessionResponseSchema, message);
    if (response.end) listener.end(statusError(response.end));
    else listener.receive(response, message.length);
  } catch (cause) {
    listener.end(new ProtocolError(`the server sent a malformed response: ${String(cause)}`, cause));
  }
}
