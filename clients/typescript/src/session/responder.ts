import type { IncomingCall } from "../gen/frametide/v1/event_pb.js";
import type { Flows } from "../lockstep/kernel-wait.js";
import { TaskError } from "../result.js";
import { queueMicrotask } from "../timers.js";
import { decodeValue, type ValueInput } from "../value.js";
import type { Replies } from "./replies.js";
import { decodeSender, type Sender } from "./sender.js";

/** What a {@link Handler} knows of its call, besides the value. */
export interface CallContext {
  readonly sender: Sender;
  /** Aborts when the caller no longer waits, or the serve ends. Pass it to whatever the handler awaits. */
  readonly signal: AbortSignal;
}

/**
 * Answers one call: with what it returns or, if it throws, with `RAISED` and the error's message. Any client may send
 * any value, and nothing checks it against `V`.
 */
export type Handler<V = unknown> = (
  value: V,
  context: CallContext,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a handler need not return anything
) => ValueInput | void | PromiseLike<ValueInput | void>;

/** Runs the handler of one serve for each call that it delivers. */
export class Responder {
  readonly #handler: Handler;
  readonly #replies: Replies;
  readonly #flows: Flows | undefined;
  /** The calls whose callers still wait, by number. The server's limit on waiting calls bounds them. */
  readonly #waiting = new Map<bigint, AbortController>();

  constructor(handler: Handler, replies: Replies, flows: Flows | undefined) {
    this.#handler = handler;
    this.#replies = replies;
    this.#flows = flows;
  }

  receive(incoming: IncomingCall): void {
    const { call } = incoming;
    if (incoming.cancelled) {
      const controller = this.#waiting.get(call);
      this.#waiting.delete(call);
      controller?.abort(new TaskError("REQUESTED", "the caller no longer waits", { cancelled: true }));
      return;
    }
    const controller = new AbortController();
    this.#waiting.set(call, controller);
    // Microtasks keep the order of delivery, and keep the application out of the session's routing.
    queueMicrotask(() => void this.#answer(incoming, controller));
  }

  /** Aborts the handlers. The kernel fails their calls when the serve ends. */
  stop(reason: unknown): void {
    const controllers = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const controller of controllers) controller.abort(reason);
  }

  async #answer({ call, value, sender }: IncomingCall, controller: AbortController): Promise<void> {
    if (!this.#waiting.has(call)) return;
    const handler = this.#handler;
    const context = {
      sender: decodeSender(sender),
      // A getter, since Node makes a controller's signal on first use, and that is costly.
      get signal(): AbortSignal {
        return controller.signal;
      },
    };
    this.#flows?.resumed();
    try {
      const result = await handler(decodeValue(value), context);
      const isAwaited = this.#waiting.delete(call);
      if (isAwaited) this.#replies.succeed(call, result);
    } catch (error) {
      const isAwaited = this.#waiting.delete(call);
      if (isAwaited) this.#replies.fail(call, error);
    }
    this.#flows?.suspended();
  }
}
