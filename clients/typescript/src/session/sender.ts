import type { Sender as WireSender } from "../gen/frametide/v1/event_pb.js";
import { serialisable } from "../serialisable.js";

/** Who made a call or emitted a signal. The server fills it in, so it can be trusted. */
export interface Sender {
  /** The `info.ownerId` of its session, or 0n for a task that was spawned. */
  readonly ownerId: bigint;
  /** The id in its signed token, or "" if it has none. */
  readonly player: string;
  readonly admin: boolean;
}

export function decodeSender(sender: WireSender | undefined): Sender {
  return serialisable({ ownerId: sender?.ownerId ?? 0n, player: sender?.player ?? "", admin: sender?.admin ?? false });
}
