import type { Sender as WireSender } from "../gen/frametide/v1/event_pb.js";

/** Who made a call or emitted a signal. The server fills it in, so it can be trusted. */
export interface Sender {
  /** The `info.ownerId` of its session. */
  readonly ownerId: bigint;
  readonly admin: boolean;
}

export function decodeSender(sender: WireSender | undefined): Sender {
  return { ownerId: sender?.ownerId ?? 0n, admin: sender?.admin ?? false };
}
