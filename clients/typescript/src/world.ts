import { create } from "@bufbuild/protobuf";
import { choice, text, uint32, uint64, type Count } from "./arguments.js";
import { encodeMaterials, Materials, type Material } from "./chunks/materials.js";
import * as wire from "./gen/frametide/v1/world_pb.js";
import { checkOptions, type Keys } from "./known-options.js";
import { decodeRules, encodeRules, encodeSaved, type PlayerRules, type SavedState } from "./rules.js";
import { serialisable } from "./serialisable.js";
import { decodeDuration, decodeTime, encodeDuration, TIMINGS } from "./time.js";
import type { Duration, Elapsed, Time, Timing } from "./time.js";
import { decodeVariables, type Value } from "./value.js";

const TERRAINS = ["hills", "flat", "empty"] as const;

/** What a chunk holds until it is edited. */
export type Terrain = (typeof TERRAINS)[number];

/** Makes the frames of a manual world wait for its clients to finish reacting. */
export interface LockstepConfig {
  /** 0 takes clients in the order of their names. Any other seed shuffles them. */
  readonly seed?: Count;
  /** How long a client waits, in wall time, for code that it woke to await the kernel again; 250 ms. */
  readonly patience?: Duration;
}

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
  /** Manual worlds only. */
  readonly lockstep?: LockstepConfig | undefined;
  /** Admits signed players, and no others, and says what they may do. */
  readonly players?: PlayerRules | undefined;
  /** Persistent worlds only. */
  readonly saved?: SavedState | undefined;
  /** Added to the terrain's materials, or in place of those with the same ids. */
  readonly materials?: readonly Material[] | Materials | undefined;
  /** One of the server's generators, in place of {@link terrain}. */
  readonly generator?: string | undefined;
}

/** A {@link WorldConfig} with every default filled in. */
export interface FullWorldConfig extends Required<
  Omit<WorldConfig, "lockstep" | "players" | "saved" | "materials" | "generator">
> {
  readonly maxDelta: Elapsed;
  readonly seed: bigint;
  readonly linger: Elapsed;
  /** Only a lockstep world has it. */
  readonly lockstep?: { readonly seed: bigint; readonly patience: Elapsed };
  /** Only a world with rules has them. A player is not shown `allowed`. */
  readonly players?: Required<PlayerRules>;
  readonly saved?: Required<SavedState>;
  /** Only a world that declares materials has them. */
  readonly materials?: Materials;
  /** Only a world with a generator has it, and then {@link terrain} means nothing. */
  readonly generator?: string;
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
  /** The caller; for an admin, everyone, and the world itself as owner 0 while it has spawned tasks. */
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
  /** In a lockstep world: up to 32 participants, here or gone, that started a task when nothing had woken them. */
  readonly outOfTurn?: readonly string[];
  /** The size of a persistent world's records in its store, in an admin's calls. */
  readonly storedBytes?: bigint;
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
  /** In a lockstep world: how many of its requests came when nothing had woken it. */
  readonly outOfTurn?: bigint;
  /** The id in its signed token, or "". */
  readonly player?: string;
  /** It has lost its connection, and is within its grace. */
  readonly away?: boolean;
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
  /** Of a root: its key, or that of its spawn. */
  readonly key?: string;
  /** It was spawned to go on after a restart. */
  readonly saved?: boolean;
}

const LOCKSTEP_KEYS: Keys<LockstepConfig> = { seed: true, patience: true };
const CONFIG_KEYS: Keys<WorldConfig> = {
  manual: true,
  frameRate: true,
  fixedRate: true,
  maxDelta: true,
  terrain: true,
  seed: true,
  persistent: true,
  linger: true,
  lockstep: true,
  players: true,
  saved: true,
  materials: true,
  generator: true,
};

function encodeLockstep(lockstep: LockstepConfig): wire.Lockstep {
  // JavaScript may pass true, as the test kit takes it.
  if ((lockstep as unknown) !== true) checkOptions("lockstep", lockstep, LOCKSTEP_KEYS);
  const { seed = 0, patience } = lockstep;
  return create(wire.LockstepSchema, {
    seed: uint64("the lockstep seed", seed),
    patience: patience === undefined ? undefined : encodeDuration("patience", patience),
  });
}

export function encodeConfig(config: WorldConfig): wire.WorldConfig {
  checkOptions("the world's config", config, CONFIG_KEYS);
  const { manual, frameRate = 0, fixedRate = 0, maxDelta, terrain, seed = 0, persistent, linger } = config;
  // A config that was read back names the default terrain beside its generator, and the server refuses both.
  const hasTerrain = terrain !== undefined && !(config.generator && terrain === "hills");
  return create(wire.WorldConfigSchema, {
    manual,
    frameRate: uint32("frameRate", frameRate),
    fixedRate: uint32("fixedRate", fixedRate),
    maxDelta: maxDelta === undefined ? undefined : encodeDuration("maxDelta", maxDelta),
    terrain: hasTerrain ? choice("terrain", terrain, TERRAINS) : undefined,
    seed: uint64("seed", seed),
    persistent,
    linger: linger === undefined ? undefined : encodeDuration("linger", linger),
    lockstep: config.lockstep && encodeLockstep(config.lockstep),
    players: config.players && encodeRules(config.players),
    saved: config.saved && encodeSaved(config.saved),
    materials: encodeMaterials(config.materials ?? []),
    generator: text("the generator", config.generator ?? ""),
  });
}

export function decodeConfig(config = create(wire.WorldConfigSchema)): FullWorldConfig {
  const { manual, frameRate, fixedRate, seed, persistent, lockstep, players, saved, materials, generator } = config;
  return serialisable({
    manual,
    frameRate,
    fixedRate,
    maxDelta: decodeDuration(config.maxDelta),
    terrain: TERRAINS[config.terrain - 1] ?? "hills",
    seed,
    persistent,
    linger: decodeDuration(config.linger),
    ...(lockstep && { lockstep: { seed: lockstep.seed, patience: decodeDuration(lockstep.patience) } }),
    ...(players && { players: decodeRules(players) }),
    ...(saved && { saved: { variables: saved.variables } }),
    ...(materials.length > 0 && { materials: new Materials(materials) }),
    ...(generator !== "" && { generator }),
  });
}

function decodeTask(task: wire.TaskReport): TaskReport {
  const { id, name, scope, kind, startedFrame, waitingFor, key, saved } = task;
  const timing = TIMINGS[task.timing - 1];
  const children = task.children.map(decodeTask);
  return serialisable({ id, name, scope, kind, timing, startedFrame, waitingFor, children, key, saved });
}

function decodeOwner(owner: wire.OwnerReport): OwnerReport {
  const { ownerId, clientName, liveTasks, heldBytes, waitingFor, outOfTurn, player, away } = owner;
  const workerTime = decodeDuration(owner.workerTime);
  const tasks = owner.tasks.map(decodeTask);
  return serialisable({
    ownerId,
    clientName,
    liveTasks,
    tasks,
    heldBytes,
    workerTime,
    waitingFor,
    outOfTurn,
    player,
    away,
  });
}

export function decodeReport(report = create(wire.ReportSchema)): Report {
  const { world, ownerCount, liveTasks, pooledTasks, residentChunks, pinnedChunks, truncated } = report;
  return serialisable({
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
    outOfTurn: report.outOfTurn,
    storedBytes: report.storedBytes,
  });
}
