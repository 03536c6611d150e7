import type { SessionState } from "../connection/connection.js";
import type { SessionError } from "../errors.js";
import { checkOptions, type Keys } from "../known-options.js";
import type { TaskError } from "../result.js";
import type { Duration } from "../time.js";
import { TLS_KEYS, type SecurityOptions, type WebSocketFactory } from "../transport/options.js";
import type { WorldConfig } from "../world.js";
import type { RecordedFrame } from "./recording.js";

export interface SessionOptions extends SecurityOptions {
  /** The world to join, instead of `default`. */
  readonly world?: string | undefined;
  /** Creates the world if it is missing. Without {@link world}, it gets a generated name. */
  readonly create?: WorldConfig | undefined;
  /** With {@link create}: the new world starts as a copy of this one's clocks, variables and cubes. Admins only. */
  readonly from?: string | undefined;
  /** As {@link from}, with a frame of a recording as the source. */
  readonly fromRecording?: RecordedFrame | undefined;
  /** Whether the frames of a lockstep world wait for this session; true. Only one that takes no turns can step. */
  readonly takesTurns?: boolean;
  /** Names the session in reports and in the server's log. */
  readonly clientName?: string;
  /** How long the session outlasts a lost connection, while the client resumes it. The server may grant less. */
  readonly grace?: Duration | undefined;
  /** Gets each change of `session.state`, with the cause of a loss or of the end. */
  readonly onStateChange?: ((state: SessionState, cause?: SessionError) => void) | undefined;
  /** Bounds only the connecting; the session lasts until it is closed. */
  readonly signal?: AbortSignal | undefined;
  /** How many bytes of chunks and assets the server may send ahead of the loops that read them; 1 MiB. */
  readonly windowBytes?: number;
  /** Roughly how many unread bytes each iterator of a handle keeps before it fails; 64 MiB. */
  readonly backlogBytes?: number;
  /** Gets the failures of `session.forget`, instead of `console.error`. */
  readonly onUnobservedError?: (error: TaskError) => void;
  /** Opens WebSockets, instead of the global `WebSocket`, which Node has only from version 22. */
  readonly webSocket?: WebSocketFactory;
}

const SESSION_KEYS: Keys<SessionOptions> = {
  world: true,
  create: true,
  from: true,
  fromRecording: true,
  takesTurns: true,
  clientName: true,
  grace: true,
  onStateChange: true,
  signal: true,
  windowBytes: true,
  backlogBytes: true,
  onUnobservedError: true,
  webSocket: true,
  token: true,
  getToken: true,
  tls: true,
  plaintextToken: true,
};

/** Also checks the options of an admin, which programs often share with a session. */
export function checkSessionOptions(what: string, options: SessionOptions | undefined): void {
  checkOptions(what, options, SESSION_KEYS);
  if (typeof options?.tls === "object") checkOptions("tls", options.tls, TLS_KEYS);
}
