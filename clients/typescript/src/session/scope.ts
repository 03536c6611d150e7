import { text } from "../arguments.js";
import { TaskError, type ResultOf } from "../result.js";
import { asTask, type Task } from "../tasks/task.js";
import { Handle } from "./handle.js";
import type { Owner } from "./owner.js";
import { startListening, startServing } from "./registration.js";
import type { Handler } from "./responder.js";
import type { Run, RunOptions } from "./run.js";
import type { SignalStream } from "./signal-stream.js";

/** Starts tasks as its session does, and cancels them all when it is disposed: the lifetime of a level or an enemy. */
export class Scope {
  /** Its name in the kernel, for `setTimeScale` and `cancelScope`. */
  readonly name: string;
  readonly #owner: Owner;
  #disposed = false;

  /** @internal */
  constructor(owner: Owner, name: string) {
    this.#owner = owner;
    this.name = text("the scope's label", name);
  }

  get disposed(): boolean {
    return this.#disposed;
  }

  run<R>(task: Task<R>, options?: RunOptions): Promise<ResultOf<R>> {
    return this.#start(task, options, false).result as Promise<ResultOf<R>>;
  }

  start<R>(task: Task<R>, options?: RunOptions): Handle<R> {
    return new Handle(this.#start(task, options, true));
  }

  forget(task: Task): void {
    if (!this.#disposed) this.#owner.forget(this.#adopt(task));
  }

  serve<V = unknown>(method: string, handler: Handler<V>, options?: { signal?: AbortSignal }): Promise<Handle> {
    return startServing(this.#owner, (task) => this.start(task, options), method, handler);
  }

  listen<V = unknown>(topic: string, options?: { signal?: AbortSignal }): Promise<SignalStream<V>> {
    return startListening(this.#owner, (task) => this.start(task, options), topic);
  }

  /** Cancels its tasks, and leaves it usable. */
  cancel(): void {
    this.#owner.sendCancel({ target: { case: "scope", value: this.name } });
  }

  /** Cancels its tasks. Any that it is given afterwards is cancelled without starting. */
  dispose(): void {
    if (!this.#disposed) this.cancel();
    this.#disposed = true;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #adopt(task: Task): Task {
    return asTask("the task", task).inScope(this.name);
  }

  #start(task: Task, options: RunOptions | undefined, kept: boolean): Run {
    const scoped = this.#adopt(task);
    const refusal = this.#disposed
      ? new TaskError("REQUESTED", "its scope has been disposed", { taskName: scoped.spec.name, cancelled: true })
      : undefined;
    return this.#owner.start(scoped, options, kept, refusal);
  }
}
