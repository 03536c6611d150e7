import { create, toBinary } from "@bufbuild/protobuf";
import { integer, text } from "../arguments.js";
import { isSessionError } from "../errors.js";
import { SessionRequestSchema } from "../gen/frametide/v1/kernel_pb.js";
import type { MonitorFactory } from "../lockstep/monitor.js";
import { redirect, tokenFor, type Endpoint } from "../transport/endpoint.js";
import { CONNECT_MS, noAnswer, type Dial } from "../transport/link.js";
import { encodeConfig } from "../world.js";
import type { SessionOptions } from "./options.js";
import { Owner } from "./owner.js";
import { Session } from "./session.js";

const MOST_REDIRECTS = 4;

/** What differs between Node and browsers. */
export interface Platform {
  readonly dial: Dial;
  readonly monitor: MonitorFactory;
}

function encodeHello(options: SessionOptions): Uint8Array {
  const { world = "", from = "", clientName = "", takesTurns = true, windowBytes = 1 << 20, backlogBytes } = options;
  if (backlogBytes !== undefined) integer("backlogBytes", backlogBytes, 0, Number.MAX_SAFE_INTEGER);
  const hello = {
    world: text("the world", world),
    create: options.create && encodeConfig(options.create),
    from: text("the world to copy", from),
    takesTurns,
    clientName: text("the client's name", clientName),
    windowBytes: integer("windowBytes", windowBytes, 1, 2 ** 32 - 1),
  };
  return toBinary(SessionRequestSchema, create(SessionRequestSchema, { hello }));
}

/** Joins a world on one server. */
function join({ dial, monitor }: Platform, endpoint: Endpoint, options: SessionOptions): Promise<Owner> {
  const { signal } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const hello = encodeHello(options);
    let owner: Owner | undefined;
    const link = dial(endpoint, tokenFor(endpoint, options), options, {
      receive(response) {
        if (!owner) {
          if (!response.welcome) return;
          stopWaiting();
          owner = new Owner(link, response.welcome, options, monitor);
          if (owner.turns) owner.turns.begin(resolve.bind(undefined, owner));
          else resolve(owner);
        }
        owner.receive(response);
      },
      end(error) {
        if (owner) owner.end(error);
        else giveUp(error);
      },
    });
    const timer = setTimeout(() => {
      giveUp(noAnswer());
    }, CONNECT_MS);
    signal?.addEventListener("abort", abort);
    link.send(hello);

    function stopWaiting(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    function giveUp(error: Error): void {
      stopWaiting();
      link.close();
      reject(error);
    }
    function abort(): void {
      giveUp(signal?.reason as Error);
    }
  });
}

/** Joins a world, on whichever server runs it. */
export async function openSession(platform: Platform, endpoint: Endpoint, options: SessionOptions): Promise<Session> {
  for (let redirects = 0; ; redirects++) {
    try {
      const owner = await join(platform, endpoint, options);
      const { world } = owner.info;
      const again = { ...options, world, create: undefined, from: undefined };
      return new Session(owner, (signal) => join(platform, endpoint, { ...again, signal }));
    } catch (error) {
      if (!isSessionError(error, "WORLD_ELSEWHERE") || redirects === MOST_REDIRECTS) throw error;
      const { metadata } = error;
      const next = redirect(endpoint, endpoint.path === undefined ? metadata.address : metadata.http_address);
      if (!next) throw error;
      endpoint = next;
      if (metadata.world) options = { ...options, world: metadata.world };
    }
  }
}
