import { shareClass } from "./realms.js";

/** Why a session ended, or a call was refused. A newer server may give others. */
export type EndReason =
  | "CLOSED"
  | "DISCONNECTED"
  | "BAD_REQUEST"
  | "UNAUTHENTICATED"
  | "TOKEN_REVOKED"
  | "DENIED"
  | "UNKNOWN_WORLD"
  | "UNKNOWN_OWNER"
  | "WORLD_EXISTS"
  | "OTHER_CONFIG"
  | "WRONG_STATE"
  | "LIMIT"
  | "RATE_LIMITED"
  | "SLOW_READER"
  | "KICKED"
  | "WORLD_DELETED"
  | "WORLD_ELSEWHERE"
  | "WORLD_FAILED"
  | "SHUTDOWN"
  | "INTERNAL"
  | "STORAGE"
  | "CLUSTER"
  | "ISSUER_UNAVAILABLE"
  | "RESUME_FAILED"
  | "REPLACED"
  | "WORLD_FULL";

/** Formats a reason and its detail for an error's message. */
export function inWords(reason: string, detail: string): string {
  return `(${reason.toLowerCase().replaceAll("_", " ")})${detail && `: ${detail}`}`;
}

interface SessionErrorFacts {
  code?: number;
  metadata?: Readonly<Record<string, string>>;
  cause?: unknown;
}

const UNAVAILABLE = 14;

/** Returns what `JSON.stringify` writes of an error. By itself it would leave out the message. */
export function errorToJson(error: Error): object {
  return { ...Object.fromEntries(Object.entries(error)), message: error.message };
}

/** A session ended, or the server refused a session or an admin's call. */
export class SessionError extends Error {
  override readonly name = "SessionError";
  readonly reason: EndReason;
  readonly detail: string;
  /** The gRPC status code, over either transport. */
  readonly code: number;
  readonly metadata: Readonly<Record<string, string>>;

  constructor(reason: EndReason, detail: string, facts: SessionErrorFacts = {}) {
    const { code = UNAVAILABLE, metadata = {}, cause } = facts;
    super(`frametide: no session ${inWords(reason, detail)}`, cause === undefined ? undefined : { cause });
    this.reason = reason;
    this.detail = detail;
    this.code = code;
    this.metadata = metadata;
  }

  /** @internal */
  toJSON(): object {
    return errorToJson(this);
  }
}
shareClass(SessionError, "SessionError");

/** An iterator's unread items outgrew `backlogBytes`, and were discarded. The task itself goes on. */
export class OverflowError extends Error {
  override readonly name = "OverflowError";

  constructor() {
    super("frametide: unread deliveries outgrew backlogBytes and were discarded");
  }

  /** @internal */
  toJSON(): object {
    return errorToJson(this);
  }
}
shareClass(OverflowError, "OverflowError");

/** Tests for a {@link SessionError} with one of the reasons, or with any if none is given. */
export function isSessionError<R extends EndReason>(
  error: unknown,
  ...reasons: R[]
): error is SessionError & { reason: R } {
  return error instanceof SessionError && (reasons.length === 0 || reasons.includes(error.reason as R));
}
