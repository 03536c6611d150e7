import type { Welcome } from "../gen/frametide/v1/kernel_pb.js";
import { serialisable } from "../serialisable.js";
import { decodeConfig, type FullWorldConfig } from "../world.js";

/** What the server said when a session began. */
export interface SessionInfo {
  readonly world: string;
  readonly config: FullWorldConfig;
  /** This session made the world. */
  readonly created: boolean;
  /** Identifies the session in reports and to an admin. */
  readonly ownerId: bigint;
  readonly serverVersion: string;
  /** By the names of the server's flags. */
  readonly limits: Readonly<Record<string, bigint>>;
}

export function decodeInfo({ world, config, ownerId, created, serverVersion, limits }: Welcome): SessionInfo {
  return serialisable({
    world,
    ownerId,
    created,
    serverVersion,
    limits: serialisable(limits),
    config: decodeConfig(config),
  });
}
