import { create } from "@bufbuild/protobuf";
import { choice, uint32, uint64, type Count } from "./arguments.js";
import * as wire from "./gen/frametide/v1/world_pb.js";
import { decodeDuration, decodeTime, encodeDuration, TIMINGS } from "./time.js";
import type { Duration, Elapsed, Time, Timing } from "./time.js";
import { decodeVariables, type Value } from "./value.js";

const TERRAINS = ["hills", "flat", "empty"] as const;

/** What a chunk holds until it is edited. */
export type Terrain = (typeof TERRAINS)[number];

/** Describes a world to create. Every field has a default. */
export interface WorldConfig {
  /** Frames run only when a `step` asks for them. */
  readonly manual?: boolean;
  /** Frames a second; 60. */
  readonly frameRate?: number;
  /** Fixed steps a second of scaled time; 50. */
  readonly fixedRate?: number;
  /** The most that one frame adds to scaled time, before scaling; a third of a second. */
  readonly maxDelta?: Duration;
  readonly terrain?: Terrain;
  readonly seed?: Count;
  /** The config and edited chunks are saved. */
  readonly persistent?: boolean;
  /** How long a world made by `connect` outlives its last session; 30 seconds, or none if it is manual. */
  readonly linger?: Duration;
}

/** A {@link WorldConfig} with every default filled in. */
export interface FullWorldConfig extends Required<WorldConfig> {
  readonly maxDelta: Elapsed;
  readonly seed: bigint;
  readonly linger: Elapsed;
}

/** The state of a world, and what is running in it. The client sets every field, the optional ones too. */
export interface Report {
  readonly world: string;
  readonly config: FullWorldConfig;
  readonly time: Time;
  readonly ownerCount: number;
  /** Running tasks of all owners, at every level of their trees. */
  readonly liveTasks: bigint;
  readonly pooledTasks: bigint;
  readonly residentChunks: bigint;
  readonly pinnedChunks: bigint;
  /** The caller; for an admin, everyone. */
  readonly owners: readonly OwnerReport[];
  readonly variables: ReadonlyMap<string, Value>;
  /** Some tasks or variables were left out to fit the size limit. */
  readonly truncated: boolean;
  /** Where the world runs, from the admin of a cluster; otherwise empty. */
  readonly address: string;
  readonly httpAddress: string;
  /** The memory charged to its owners, and that of edits that are only in memory. */
  readonly heldBytes?: bigint;
  /** What workers have spent for it since it opened. */
  readonly workerTime?: Elapsed;
  /** The memory of its cached chunks, which the server can take back. */
  readonly cacheBytes?: bigint;
}

/** One session in a {@link Report}. */
export interface OwnerReport {
  readonly ownerId: bigint;
  readonly clientName: string;
  readonly liveTasks: bigint;
  /** Its roots, oldest first. */
  readonly tasks: readonly TaskReport[];
  /** The memory charged to it: its tasks, their reservations and its unsent events. */
  readonly heldBytes?: bigint;
  /** What workers have spent for it. */
  readonly workerTime?: Elapsed;
  /** Why the server is putting off its work, or "". */
  readonly waitingFor?: string;
}

export interface TaskReport {
  readonly id: bigint;
  readonly name: string;
  readonly scope: string;
  /** As the contract names it, such as `when_all`. */
  readonly kind: string;
  readonly timing: Timing | undefined;
  readonly startedFrame: bigint;
  readonly waitingFor: string;
  readonly children: readonly TaskReport[];
}

export function encodeConfig(config: WorldConfig): wire.WorldConfig {
  const { manual, frameRate = 0, fixedRate = 0, maxDelta, terrain = "hills", seed = 0, persistent, linger } = config;
  return create(wire.WorldConfigSchema, {
    manual,
    frameRate: uint32("frameRate", frameRate),
    fixedRate: uint32("fixedRate", fixedRate),
    maxDelta: maxDelta === undefined ? undefined : encodeDuration("maxDelta", maxDelta),
    terrain: choice("terrain", terrain, TERRAINS),
    seed: uint64("seed", seed),
    persistent,
    linger: linger === undefined ? undefined : encodeDuration("linger", linger),
  });
}

export function decodeConfig(config = create(wire.WorldConfigSchema)): FullWorldConfig {
  const { manual, frameRate, fixedRate, seed, persistent } = config;
  return {
    manual,
    frameRate,
    fixedRate,
    maxDelta: decodeDuration(config.maxDelta),
    terrain: TERRAINS[config.terrain - 1] ?? "hills",
    seed,
    persistent,
    linger: decodeDuration(config.linger),
  };
}

function decodeTask(task: wire.TaskReport): TaskReport {
  const { id, name, scope, kind, startedFrame, waitingFor } = task;
  const timing = TIMINGS[task.timing - 1];
  return { id, name, scope, kind, timing, startedFrame, waitingFor, children: task.children.map(decodeTask) };
}

function decodeOwner(owner: wire.OwnerReport): OwnerReport {
  const { ownerId, clientName, liveTasks, heldBytes, waitingFor } = owner;
  const workerTime = decodeDuration(owner.workerTime);
  return { ownerId, clientName, liveTasks, tasks: owner.tasks.map(decodeTask), heldBytes, workerTime, waitingFor };
}

export function decodeReport(report = create(wire.ReportSchema)): Report {
  const { world, ownerCount, liveTasks, pooledTasks, residentChunks, pinnedChunks, truncated } = report;
  return {
    world,
    config: decodeConfig(report.config),
    time: decodeTime(report.now),
    ownerCount,
    liveTasks,
    pooledTasks,
    residentChunks,
    pinnedChunks,
    owners: report.owners.map(decodeOwner),
    variables: decodeVariables(report.variables),
    truncated,
    address: report.address,
    httpAddress: report.httpAddress,
    heldBytes: report.heldBytes,
    workerTime: decodeDuration(report.workerTime),
    cacheBytes: report.cacheBytes,
  };
}
