import { integer, refuse } from "../arguments.js";
import { connect } from "../node.js";
import type { SessionOptions } from "../session/options.js";
import type { LockstepConfig, WorldConfig } from "../world.js";
import { annotate } from "./failure.js";
import { startServer, type TestServer } from "./server.js";
import { TestWorld } from "./world.js";

export interface TestWorldOptions {
  /** The gRPC address of a running server. The default is FRAMETIDE_TEST_ADDR, or else a server of the world's own. */
  readonly address?: string;
  /** The world's rates and terrain. It is manual whatever this says. */
  readonly config?: WorldConfig;
  /** An asset folder. The world then has its own server, since a running one has its own folder. */
  readonly assets?: string;
  /** For every session, such as an admin's token. */
  readonly session?: Omit<SessionOptions, "world" | "create" | "from" | "takesTurns">;
  /** Makes frames wait for the world's bots. */
  readonly lockstep?: boolean | LockstepConfig;
  /** Starts as a copy of another test's world, on that one's server, or of the world with this name. */
  readonly from?: TestWorld | string;
  /** Lets a participant start tasks when nothing has woken it, which otherwise fails the test. */
  readonly allowOutOfTurn?: boolean;
  /** How many milliseconds a step waits for a bot, and an awaited task for a step; 30,000. */
  readonly maxWait?: number;
}

/** Where a world runs. `own` is set if that server was started for it. */
interface Place {
  readonly address: string;
  readonly httpAddress?: string | undefined;
  readonly own?: TestServer;
}

async function findPlace({ address, assets, from }: TestWorldOptions): Promise<Place> {
  if (from instanceof TestWorld) {
    if (assets !== undefined)
      throw new TypeError("frametide: a copy has its source's server; give assets to the source");
    return { address: from.address, httpAddress: from.httpAddress };
  }
  const given = assets === undefined ? (address ?? process.env.FRAMETIDE_TEST_ADDR) : undefined;
  if (given) return { address: given };
  const own = await startServer({ args: assets === undefined ? [] : ["--assets", assets] });
  return { address: own.address, httpAddress: own.httpAddress, own };
}

function lockstepOf({ lockstep, config }: TestWorldOptions): LockstepConfig | undefined {
  if (typeof lockstep !== "boolean") return lockstep ?? config?.lockstep;
  return lockstep ? { ...config?.lockstep } : undefined;
}

/** Makes a world, whose closing stops the place's own server. */
async function openAt({ address, httpAddress, own }: Place, options: TestWorldOptions): Promise<TestWorld> {
  const { config, session = {}, from, allowOutOfTurn = false, maxWait = 30_000 } = options;
  try {
    integer("maxWait", maxWait, 1, 2 ** 31 - 1);
    const first = await connect(address, {
      clientName: "test",
      ...session,
      create: { ...config, manual: true, lockstep: lockstepOf(options) },
      from: from instanceof TestWorld ? await from.settledName() : from,
      takesTurns: false,
    });
    return new TestWorld(first, { address, httpAddress, server: own, session, allowOutOfTurn, maxWait });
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
  const { own, ...place } = await findPlace(options);
  try {
    for (const seed of seedsBelow(count)) {
      const world = await openAt(place, { ...options, lockstep: { ...lockstepOf(options), seed } });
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
