import { integer, refuse } from "../arguments.js";
import { checkOptions, type Keys } from "../known-options.js";
import { connect } from "../node.js";
import { checkSessionOptions, type SessionOptions } from "../session/options.js";
import type { RecordedFrame } from "../session/recording.js";
import { encodeConfig, type LockstepConfig, type WorldConfig } from "../world.js";
import { annotate } from "./failure.js";
import { OwnServer } from "./own-server.js";
import { addressOf, asAdmin, type Place } from "./place.js";
import { loadRecording, requestBytesFor, type RecordingFile } from "./recording.js";
import { TestWorld } from "./world.js";

export interface TestWorldOptions {
  /** The gRPC address of a running server. The default is FRAMETIDE_TEST_ADDR, or else a server of the world's own. */
  readonly address?: string;
  /**
   * It is manual whatever this says. With `players` or `saved`, and no `address`, the world has its own server, for
   * which the kit makes the keys and the data folder.
   */
  readonly config?: WorldConfig;
  /** An asset folder. The world then has its own server, since a running one has its own folder. */
  readonly assets?: string;
  /** For every session, such as an admin's token. */
  readonly session?: Omit<SessionOptions, "world" | "create" | "from" | "fromRecording" | "takesTurns">;
  /** Makes frames wait for the world's bots. */
  readonly lockstep?: boolean | LockstepConfig;
  /** Starts as a copy of another test's world, on that one's server, or of the world with this name. */
  readonly from?: TestWorld | string;
  /** As {@link from}, with a frame of a recording as the source. */
  readonly fromRecording?: RecordingFile;
  /** Lets a participant start tasks when nothing has woken it, which otherwise fails the test. */
  readonly allowOutOfTurn?: boolean;
  /** How many milliseconds a step waits for a bot, and an awaited task for a step; 30,000. */
  readonly maxWait?: number;
}

const WORLD_KEYS: Keys<TestWorldOptions> = {
  address: true,
  config: true,
  assets: true,
  session: true,
  lockstep: true,
  from: true,
  fromRecording: true,
  allowOutOfTurn: true,
  maxWait: true,
};

/** `own` is set if the server was started for this world. */
interface Found {
  readonly place: Place;
  readonly own?: OwnServer;
  readonly recorded?: RecordedFrame;
}

async function findPlace(options: TestWorldOptions): Promise<Found> {
  // These come first, since what the kit adds to them would hide a misspelling.
  checkOptions("the test world's options object", options, WORLD_KEYS);
  checkSessionOptions("the session option", options.session);
  encodeConfig({ ...options.config, lockstep: lockstepOf(options) });
  const { address, assets, from, fromRecording, config = {} } = options;
  if (from && fromRecording) throw new TypeError("frametide: from and fromRecording are both set; give one of them");
  if (from instanceof TestWorld) {
    if (assets !== undefined)
      throw new TypeError("frametide: a copy has its source's server; give assets to the source");
    return { place: from.place };
  }
  const recorded = fromRecording === undefined ? undefined : await loadRecording(fromRecording);
  const shared = (config.players ?? config.saved) ? undefined : process.env.FRAMETIDE_TEST_ADDR;
  const given = assets === undefined ? (address ?? shared) : undefined;
  if (given) return { place: given, recorded };
  const own = await OwnServer.start({
    assets,
    signedPlayers: Boolean(config.players),
    data: Boolean(config.persistent),
    requestBytes: requestBytesFor(recorded),
  });
  return { place: own, own, recorded };
}

function lockstepOf({ lockstep, config }: TestWorldOptions): LockstepConfig | undefined {
  if (typeof lockstep !== "boolean") return lockstep ?? config?.lockstep;
  return lockstep ? { ...config?.lockstep } : undefined;
}

/** Makes a world, whose closing stops its own server. */
async function openAt({ place, own, recorded }: Found, options: TestWorldOptions): Promise<TestWorld> {
  const { config, from, allowOutOfTurn = false, maxWait = 30_000 } = options;
  const session = asAdmin(place, options.session ?? {});
  try {
    integer("maxWait", maxWait, 1, 2 ** 31 - 1);
    const first = await connect(addressOf(place), {
      clientName: "test",
      ...session,
      create: { ...config, manual: true, lockstep: lockstepOf(options) },
      from: from instanceof TestWorld ? await from.settledName() : from,
      fromRecording: recorded,
      takesTurns: false,
    });
    return new TestWorld(first, { place, own, session, allowOutOfTurn, maxWait });
  } catch (error) {
    await own?.stop();
    throw error;
  }
}

async function runIn<T>(world: TestWorld, test: (world: TestWorld) => Promise<T>): Promise<T> {
  let result: T;
  try {
    result = await test(world);
  } catch (error) {
    await world.explain(error);
    await world.close().catch(() => undefined);
    throw error;
  }
  await world.close();
  return result;
}

/** Makes a private manual world. Close it, or use `await using` or {@link withWorld}. */
export async function openWorld(options: TestWorldOptions = {}): Promise<TestWorld> {
  return openAt(await findPlace(options), options);
}

/** Runs a test in a new world, and then checks it for leaks. The test's own failure outranks a leak. */
export async function withWorld<T>(test: (world: TestWorld) => Promise<T>, options?: TestWorldOptions): Promise<T> {
  return runIn(await openWorld(options), test);
}

function* seedsBelow(count: number): Generator<bigint> {
  const only = process.env.FRAMETIDE_SEED;
  if (only) yield /^\d+$/.test(only) ? BigInt(only) : refuse("FRAMETIDE_SEED", only, "a whole number");
  else for (let seed = 0n; seed < count; seed++) yield seed;
}

/**
 * Runs a test in a new lockstep world for each seed from 0 to `count - 1`, or for FRAMETIDE_SEED alone. It stops at the
 * first failure, with an error that names the seed and whose `cause` is the test's.
 */
export async function withSeeds(
  count: number,
  test: (world: TestWorld) => Promise<unknown>,
  options: TestWorldOptions = {},
): Promise<void> {
  integer("the number of seeds", count, 1, Number.MAX_SAFE_INTEGER);
  const { own, ...shared } = await findPlace(options);
  try {
    for (const seed of seedsBelow(count)) {
      const world = await openAt(shared, { ...options, lockstep: { ...lockstepOf(options), seed } });
      await runIn(world, test).catch((cause: unknown) => {
        const error = new Error(`the test failed with seed ${seed}; FRAMETIDE_SEED=${seed} repeats it`, { cause });
        annotate(error, String(cause));
        throw error;
      });
    }
  } finally {
    await own?.stop();
  }
}
