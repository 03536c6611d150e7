import { create } from "@bufbuild/protobuf";
import { DurationSchema, type Duration as WireDuration } from "@bufbuild/protobuf/wkt";
import { refuse } from "./arguments.js";
import type { Now } from "./gen/frametide/v1/world_pb.js";
import { serialisable } from "./serialisable.js";

/** Milliseconds, which may have a fraction, or an exact number of nanoseconds. */
export type Duration = number | { readonly nanos: bigint };

/** A length of time from the server. It is also a {@link Duration}. */
export interface Elapsed {
  readonly ms: number;
  readonly nanos: bigint;
}

/** A world's clocks at one moment. */
export interface Time {
  readonly frame: bigint;
  readonly scaled: Elapsed;
  readonly unscaled: Elapsed;
  readonly timeScale: number;
}

export const CLOCKS = ["scaled", "unscaled", "real"] as const;

/** `scaled` follows the time scale, `unscaled` does not, and `real` is wall time. */
export type Clock = (typeof CLOCKS)[number];

export const TIMINGS = [
  "timeUpdate",
  "lastTimeUpdate",
  "initialization",
  "lastInitialization",
  "earlyUpdate",
  "lastEarlyUpdate",
  "fixedUpdate",
  "lastFixedUpdate",
  "preUpdate",
  "lastPreUpdate",
  "update",
  "lastUpdate",
  "preLateUpdate",
  "lastPreLateUpdate",
  "postLateUpdate",
  "lastPostLateUpdate",
] as const;

/** A point in the frame. */
export type Timing = (typeof TIMINGS)[number];

const SECOND = 1_000_000_000n;
const MOST_NANOS = 315_576_000_000n * SECOND; // of a protobuf Duration

function nanosOf(duration: unknown): bigint | undefined {
  if (typeof duration === "number" && Number.isFinite(duration)) {
    const whole = Math.floor(duration);
    return BigInt(whole) * 1_000_000n + BigInt(Math.round((duration - whole) * 1e6));
  }
  const nanos = (duration as { nanos?: unknown } | null | undefined)?.nanos;
  return typeof nanos === "bigint" ? nanos : undefined;
}

export function encodeDuration(what: string, duration: Duration): WireDuration {
  const nanos = nanosOf(duration);
  if (nanos === undefined || nanos < 0n || nanos > MOST_NANOS) {
    refuse(what, duration, "milliseconds, or { nanos: bigint }, from 0 to 10,000 years");
  }
  return create(DurationSchema, { seconds: nanos / SECOND, nanos: Number(nanos % SECOND) });
}

export function decodeDuration(duration: WireDuration | undefined): Elapsed {
  const { seconds = 0n, nanos = 0 } = duration ?? {};
  return serialisable({ ms: Number(seconds) * 1e3 + nanos / 1e6, nanos: seconds * SECOND + BigInt(nanos) });
}

export function elapsedOf(ms: number): Elapsed {
  return serialisable({ ms, nanos: nanosOf(ms) ?? 0n });
}

export function decodeTime(now: Now | undefined): Time {
  return serialisable({
    frame: now?.frame ?? 0n,
    scaled: decodeDuration(now?.scaled),
    unscaled: decodeDuration(now?.unscaled),
    timeScale: now?.timeScale ?? 0,
  });
}
