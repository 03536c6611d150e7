// Starts the tasks that others must find running: serves and listens.
import { refuse, text } from "../arguments.js";
import { done } from "../tasks/actions.js";
import { listen } from "../tasks/messages.js";
import { taskOf, type Task } from "../tasks/task.js";
import type { Handle } from "./handle.js";
import type { Owner } from "./owner.js";
import { Responder, type Handler } from "./responder.js";
import { SignalStream } from "./signal-stream.js";

/** Starts a task in a session or one of its scopes. */
type Start = (task: Task) => Handle;

export async function startServing<V>(
  owner: Owner,
  start: Start,
  method: string,
  handler: Handler<V>,
): Promise<Handle> {
  if (typeof handler !== "function") refuse("the handler", handler, "a function");
  const handle = start(taskOf({ case: "serve", value: { method: text("the method", method) } }));
  handle.run.responder = new Responder(handler as Handler, owner.replies, owner.turns);
  await untilRegistered(owner, handle);
  return handle;
}

export async function startListening<V>(owner: Owner, start: Start, topic: string): Promise<SignalStream<V>> {
  const handle = start(listen(topic));
  await untilRegistered(owner, handle);
  return new SignalStream(handle);
}

/** Resolves once the kernel runs the handle's task, and rejects if it has refused it. */
async function untilRegistered(owner: Owner, { run }: Handle): Promise<void> {
  // Roots start in order, so a refusal comes before the end of the next root.
  const next = owner.start(done(), { signal: run.signal }, false);
  try {
    await next.result;
  } catch (error) {
    run.cancel();
    throw run.outcome?.error ?? error;
  }
  if (run.ended) await run.result;
}
