import { create, toBinary } from "@bufbuild/protobuf";
import { isSessionError, type SessionError } from "../errors.js";
import { SessionRequestSchema, type Hello, type SessionResponse, type Welcome } from "../gen/frametide/v1/kernel_pb.js";
import { clearTimeout, setTimeout } from "../timers.js";
import { freshToken, redirect, type Endpoint } from "../transport/endpoint.js";
import { noAnswer, type Dial, type Link, type Listener } from "../transport/link.js";
import type { DialOptions } from "../transport/options.js";

const MOST_REDIRECTS = 4;

/** A link on which the server has just sent its Welcome. */
export interface Accepted {
  readonly link: Link;
  readonly endpoint: Endpoint;
  readonly welcome: Welcome;
}

/** What joining a world and resuming a session each need to open a link. */
export interface Handshake {
  readonly dial: Dial;
  readonly options: DialOptions;
  readonly hello: Hello;
  /** How long each server has to answer, the fetching of a token included. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  /** Returns the link's listener, which gets the Welcome's response first. No response can come in between. */
  accept(accepted: Accepted): Listener;
}

/** Opens a link to whichever server runs a world, and resolves once `accept` has it. */
export async function shakeHands(endpoint: Endpoint, handshake: Handshake): Promise<void> {
  for (let redirects = 0; ; redirects++) {
    try {
      await greet(endpoint, handshake);
      return;
    } catch (error) {
      if (!isSessionError(error, "WORLD_ELSEWHERE") || redirects === MOST_REDIRECTS) throw error;
      const { metadata } = error;
      const next = redirect(endpoint, endpoint.path === undefined ? metadata.address : metadata.http_address);
      if (!next) throw error;
      endpoint = next;
      if (metadata.world) handshake = { ...handshake, hello: { ...handshake.hello, world: metadata.world } };
    }
  }
}

function greet(endpoint: Endpoint, handshake: Handshake): Promise<void> {
  const { dial, options, hello, timeoutMs, signal } = handshake;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    let link: Link | undefined;
    let listener: Listener | undefined;
    let isWaiting = true;
    const timer = setTimeout(() => {
      giveUp(noAnswer(timeoutMs));
    }, timeoutMs);
    signal?.addEventListener("abort", abort);
    freshToken(endpoint, options).then(open).catch(giveUp);

    function open(token: string): void {
      if (!isWaiting) return;
      link = dial(endpoint, token, options, { receive, end });
      link.send(toBinary(SessionRequestSchema, create(SessionRequestSchema, { hello })));
    }
    function receive(response: SessionResponse, bytes: number): void {
      if (!listener && link && response.welcome) {
        listener = handshake.accept({ link, endpoint, welcome: response.welcome });
        stopWaiting();
        resolve();
      }
      listener?.receive(response, bytes);
    }
    function end(error: SessionError): void {
      if (listener) listener.end(error);
      else giveUp(error);
    }
    function stopWaiting(): void {
      isWaiting = false;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
    function giveUp(error: unknown): void {
      stopWaiting();
      link?.close();
      reject(error);
    }
    function abort(): void {
      giveUp(signal?.reason);
    }
  });
}
