import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, open, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { connectivityState, status as Code, type Client, type StatusObject } from "@grpc/grpc-js";
import { refuse, text, uint64, type Count } from "./arguments.js";
import { checkInt3, ORIGIN, type Vec3 } from "./chunks/space.js";
import { CompletionSchema } from "./gen/frametide/v1/event_pb.js";
import { WorldService } from "./gen/frametide/v1/world_pb.js";
import { checkOptions, signalOnly, type Keys } from "./known-options.js";
import { isBytes, isError } from "./realms.js";
import { decodeResult } from "./result.js";
import { encodeRules, encodeSaved, type PlayerRules, type SavedState } from "./rules.js";
import { serialisable } from "./serialisable.js";
import { checkSessionOptions } from "./session/options.js";
import { clearTimeout, setTimeout } from "./timers.js";
import { freshToken, parseEndpoint, tokenFor } from "./transport/endpoint.js";
import { checkTicks, onHiddenFailure } from "./transport/fake-timers.js";
import { detailOf, grpcError } from "./transport/grpc-status.js";
import { openCall, openChannel } from "./transport/grpc.js";
import { CONNECT_MS, noAnswer } from "./transport/link.js";
import type { SecurityOptions } from "./transport/options.js";
import { decodeReport, encodeConfig, type Report, type WorldConfig } from "./world.js";

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface ImportOptions extends CallOptions {
  /** The cube at which the scene's origin is put. */
  readonly origin?: Vec3;
  /** Gets counts of cubes, once the file has been sent. */
  readonly onProgress?: (progress: { done: bigint; total: bigint }) => void;
}

export interface WorldUpdate {
  readonly players?: PlayerRules | undefined;
  readonly saved?: SavedState | undefined;
}

const IMPORT_KEYS: Keys<ImportOptions> = { signal: true, origin: true, onProgress: true };
const UPDATE_KEYS: Keys<WorldUpdate> = { players: true, saved: true };

type Method<I extends DescMessage, O extends DescMessage> = Pick<DescMethod, "name"> & { input: I; output: O };

const { method } = WorldService;
const PIECE_BYTES = 32 << 10;

function nameOf(world: string): string {
  return text("the world", world);
}

/** Manages the worlds of a server, over gRPC. It connects when first used. A refusal is a `SessionError`. */
export class Admin {
  readonly #channel: Client;
  readonly #getToken: () => Promise<string>;

  constructor(address: string, options: SecurityOptions = {}) {
    checkSessionOptions("an admin's options object", options);
    const endpoint = parseEndpoint(address, options);
    if (endpoint.path !== undefined) refuse("an admin's address", address, "the HOST:PORT of gRPC");
    tokenFor(endpoint, options); // A token that cannot be sent throws at once.
    this.#getToken = () => freshToken(endpoint, options);
    this.#channel = openChannel(endpoint, options);
  }

  /** Makes a world that stays when it has no sessions. */
  async createWorld(world: string, config: WorldConfig = {}, options?: CallOptions): Promise<Report> {
    return await this.copyWorld(world, "", config, options);
  }

  /** Makes such a world as a copy of `source`. */
  async copyWorld(world: string, source: string, config: WorldConfig = {}, options?: CallOptions): Promise<Report> {
    const request = { world: nameOf(world), config: encodeConfig(config), from: nameOf(source) };
    return decodeReport((await this.#ask(method.createWorld, request, options)).report);
  }

  /** Reports on every world, without its owners. */
  async listWorlds(options?: CallOptions): Promise<Report[]> {
    return (await this.#ask(method.listWorlds, {}, options)).worlds.map((report) => decodeReport(report));
  }

  async inspectWorld(world: string, options?: CallOptions): Promise<Report> {
    return decodeReport((await this.#ask(method.inspectWorld, { world: nameOf(world) }, options)).report);
  }

  /** Replaces a running world's rules, or the list of what it saves. What is left out stays as it is. */
  async updateWorld(world: string, update: WorldUpdate, options?: CallOptions): Promise<Report> {
    checkOptions("the update", update, UPDATE_KEYS);
    const { players, saved } = update;
    const request = {
      world: nameOf(world),
      players: players && encodeRules(players),
      saved: saved && encodeSaved(saved),
    };
    return decodeReport((await this.#ask(method.updateWorld, request, options)).report);
  }

  /** Ends a world's sessions and removes it. A persistent one needs `erase`, and all that it saved goes too. */
  async deleteWorld(world: string, options?: CallOptions & { readonly erase?: boolean }): Promise<void> {
    checkOptions("deleteWorld's options object", options, { signal: true, erase: true });
    await this.#ask(method.deleteWorld, { world: nameOf(world), erase: options?.erase }, { signal: options?.signal });
  }

  /** Ends one session, and resolves once its tasks are cancelled. */
  async disconnectOwner(world: string, ownerId: Count, options?: CallOptions): Promise<void> {
    await this.#ask(method.disconnectOwner, { world: nameOf(world), ownerId: uint64("the owner", ownerId) }, options);
  }

  /** Likewise, for the session of a signed player. To keep that player out, take it off the rules' `allowed`. */
  async disconnectPlayer(world: string, player: string, options?: CallOptions): Promise<void> {
    if (text("the player", player) === "") refuse("the player", player, "an id that is not empty");
    await this.#ask(method.disconnectOwner, { world: nameOf(world), player }, options);
  }

  /** Places a MagicaVoxel file in a world, as one edit. If the server refuses the scene, that is a `TaskError`. */
  async importScene(
    world: string,
    file: Uint8Array,
    options: ImportOptions = {},
  ): Promise<{ cubes: bigint; revision: bigint }> {
    checkOptions("importScene's options object", options, IMPORT_KEYS);
    if (!isBytes(file)) refuse("the file", file, "a Uint8Array");
    const bytes = new Uint8Array(file.buffer, file.byteOffset, file.length); // Protobuf takes no other realm's.
    const requests: MessageInitShape<typeof method.importScene.input>[] = [
      { world: nameOf(world), origin: checkInt3("the origin", options.origin ?? ORIGIN) },
    ];
    for (let at = 0; at < bytes.length; at += PIECE_BYTES)
      requests.push({ data: bytes.subarray(at, at + PIECE_BYTES) });
    let result = { cubes: 0n, revision: 0n };
    const responses = this.#call(method.importScene, requests, { signal: options.signal });
    for await (const { done, total, cells, revision } of responses) {
      if (total > 0n) options.onProgress?.(serialisable({ done, total }));
      result = { cubes: cells, revision };
    }
    return serialisable(result);
  }

  /** Copies a persistent world to a new data folder, which appears only once it is whole and on disk. */
  async backupWorld(world: string, folder: string, options?: CallOptions): Promise<void> {
    const target = resolve(folder);
    if (existsSync(target)) throw new Error(`frametide: ${target} exists, and a backup never overwrites`);
    await mkdir(dirname(target), { recursive: true });
    const draft = await mkdtemp(`${target}.partial-`);
    try {
      await this.#download(nameOf(world), join(draft, "worlds.db"), options);
      await syncFolder(draft);
      await rename(draft, target);
      await syncFolder(dirname(target));
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }

  close(): void {
    this.#channel.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  async #download(world: string, path: string, options: CallOptions | undefined): Promise<void> {
    const file = await open(path, "wx", 0o600);
    try {
      const hash = createHash("sha256");
      let checksum: Uint8Array = new Uint8Array();
      for await (const { data, sha256 } of this.#call(method.backupWorld, [{ world }], options)) {
        hash.update(data);
        await file.appendFile(data);
        checksum = sha256;
      }
      if (!hash.digest().equals(checksum)) throw new Error("frametide: the backup does not match its checksum");
      await file.sync();
    } finally {
      await file.close();
    }
  }

  async #ask<I extends DescMessage, O extends DescMessage>(
    called: Method<I, O>,
    request: MessageInitShape<I>,
    options: CallOptions | undefined,
  ): Promise<MessageShape<O>> {
    let last = create(called.output);
    for await (const response of this.#call(called, [request], options)) last = response;
    return last;
  }

  async *#call<I extends DescMessage, O extends DescMessage>(
    { name, input, output }: Method<I, O>,
    requests: readonly MessageInitShape<I>[],
    options: CallOptions | undefined,
  ): AsyncGenerator<MessageShape<O>, void> {
    const { signal } = signalOnly("an admin call", options);
    signal?.throwIfAborted();
    const token = await this.#getToken();
    await checkTicks();
    signal?.throwIfAborted();
    const call = openCall(this.#channel, `WorldService/${name}`, token);
    const ending = new Promise<StatusObject>((done) => call.on("status", done));
    const cancel = call.cancel.bind(call);
    signal?.addEventListener("abort", cancel);
    let silence: Error | undefined;
    const giveUp = (error: Error): void => {
      silence = error;
      cancel();
    };
    const timer = setTimeout(() => {
      const state = this.#channel.getChannel().getConnectivityState(false);
      if (state === connectivityState.CONNECTING) giveUp(noAnswer(CONNECT_MS));
    }, CONNECT_MS);
    onHiddenFailure(this.#channel, giveUp);
    try {
      for (const request of requests) call.write(toBinary(input, create(input, request)));
      call.end();
      for await (const message of call) yield fromBinary(output, message as Uint8Array);
    } catch (error) {
      // A call that fails throws its status, which is read below.
      if (!(isError(error) && "metadata" in error)) throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
    const status = await ending;
    if (status.code === Code.OK) return;
    signal?.throwIfAborted();
    if (silence) throw silence;
    const completion = detailOf(status, CompletionSchema.typeName);
    throw (completion && decodeResult(fromBinary(CompletionSchema, completion)).error) ?? grpcError(status);
  }
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return; // It cannot sync a folder.
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
