import { create } from "@bufbuild/protobuf";
import { integer, refuse, text } from "../arguments.js";
import { shakeHands, type Accepted } from "../connection/handshake.js";
import { HelloSchema, type Hello } from "../gen/frametide/v1/kernel_pb.js";
import type { MonitorFactory } from "../lockstep/monitor.js";
import { encodeDuration } from "../time.js";
import type { Endpoint } from "../transport/endpoint.js";
import { CONNECT_MS, type Dial, type Listener } from "../transport/link.js";
import { encodeConfig } from "../world.js";
import { checkSessionOptions, type SessionOptions } from "./options.js";
import { Owner } from "./owner.js";
import { encodeRecordedFrame, knowsRecordings, tooOldForRecordings } from "./recording.js";
import { Session } from "./session.js";

/** What differs between Node and browsers. */
export interface Platform {
  readonly dial: Dial;
  readonly monitor: MonitorFactory;
}

function helloOf(options: SessionOptions): Hello {
  const { world = "", from = "", clientName = "", takesTurns = true, windowBytes = 1 << 20 } = options;
  const { backlogBytes, fromRecording, grace, onStateChange } = options;
  if (backlogBytes !== undefined) integer("backlogBytes", backlogBytes, 0, Number.MAX_SAFE_INTEGER);
  if (onStateChange && typeof onStateChange !== "function") refuse("onStateChange", onStateChange, "a function");
  return create(HelloSchema, {
    world: text("the world", world),
    create: options.create && encodeConfig(options.create),
    from: text("the world to copy", from),
    fromRecording: fromRecording === undefined ? undefined : encodeRecordedFrame(fromRecording),
    takesTurns,
    clientName: text("the client's name", clientName),
    windowBytes: integer("windowBytes", windowBytes, 1, 2 ** 32 - 1),
    heartbeats: true,
    grace: grace === undefined ? undefined : encodeDuration("the grace", grace),
  });
}

/** Joins a world, on whichever server runs it. */
function join({ dial, monitor }: Platform, given: Endpoint, options: SessionOptions): Promise<Owner> {
  return new Promise((resolve, reject) => {
    const accept = (accepted: Accepted): Listener => {
      const owner = new Owner({ dial, options, given }, accepted.welcome, options, monitor);
      const listener = owner.connection.attach(accepted);
      if (owner.turns) owner.turns.begin(resolve.bind(undefined, owner));
      else resolve(owner);
      return listener;
    };
    const hello = helloOf(options);
    shakeHands(given, { dial, options, hello, timeoutMs: CONNECT_MS, signal: options.signal, accept }).catch(reject);
  });
}

export async function openSession(platform: Platform, endpoint: Endpoint, options: SessionOptions): Promise<Session> {
  checkSessionOptions("connect's options object", options);
  const owner = await join(platform, endpoint, options);
  if (options.fromRecording && !knowsRecordings(owner.info.limits)) {
    const error = tooOldForRecordings();
    void owner.close(error);
    throw error;
  }
  const onlyOnce = { create: undefined, from: undefined, fromRecording: undefined, onStateChange: undefined };
  const again = { ...options, ...onlyOnce, world: owner.info.world };
  return new Session(owner, (signal) => join(platform, owner.connection.endpoint, { ...again, signal }));
}
