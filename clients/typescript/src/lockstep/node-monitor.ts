import { createHook, executionAsyncResource } from "node:async_hooks";
import { isPromise } from "node:util/types";
import { setImmediate } from "../node-timers.js";
import type { Monitor, MonitorFactory } from "./monitor.js";

/** The types of async resource that call back once, and soon. */
const WORK_TYPES = new Set(["Timeout", "Immediate", "FSREQCALLBACK", "FSREQPROMISE", "FILEHANDLECLOSEREQ"]);

/** What Node's timers show of themselves. Without the private fields, a timer counts as work until it fires. */
interface Work {
  hasRef?(): boolean;
  readonly _destroyed?: boolean;
  readonly _idleTimeout?: number;
}

/** The participant whose code is running. */
let current: NodeMonitor | undefined;
/** By async id: the participant whose woken code made the resource. */
const makers = new Map<number, NodeMonitor>();
let openMonitors = 0;

// Hooks slow every promise of the process, so they are enabled only while it has a participant.
const hook = createHook({
  init(id, type, _trigger, resource) {
    current?.add(id, type, resource);
  },
  before(id) {
    // An older promise's callback was caused by the code that ran just before. Any other callback starts afresh.
    current = makers.get(id) ?? (isPromise(executionAsyncResource()) ? current : undefined);
  },
  after(id) {
    makers.get(id)?.remove(id);
  },
  promiseResolve(id) {
    makers.get(id)?.remove(id);
  },
});

/** Follows the promises, timers and file requests that woken code makes, through Node's async hooks. */
class NodeMonitor implements Monitor {
  readonly seesCode = true;
  readonly #check: () => void;
  readonly #patienceMs: number;
  // By async id: what the woken code has made, and has yet to settle or call back.
  readonly #pending = new Set<number>();
  readonly #promises = new Set<number>();
  readonly #work = new Map<number, Work>();
  #isScheduled = false;

  constructor(check: () => void, patienceMs: number) {
    this.#check = check;
    this.#patienceMs = patienceMs;
    if (openMonitors++ === 0) hook.enable();
  }

  /** A timer that outlasts the patience, or is unreferenced, is taken for a deadline and not for thinking. */
  get isWorking(): boolean {
    for (const work of this.#work.values()) {
      const isDeadline = work.hasRef?.() === false || (work._idleTimeout ?? 0) > this.#patienceMs;
      if (!work._destroyed && !isDeadline) return true;
    }
    return false;
  }

  /** Every `await` makes a promise that is pending until the code goes on. */
  get hasFinished(): boolean {
    return this.#promises.size === 0;
  }

  follow(): void {
    this.forget();
    setCurrent(this);
  }

  scheduleCheck(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    const running = current;
    current = undefined; // The check is no work of the woken code.
    setImmediate(() => {
      this.#isScheduled = false;
      this.#check();
    });
    current = running;
  }

  close(): void {
    this.forget();
    if (current === this) current = undefined;
    if (--openMonitors === 0) hook.disable();
  }

  add(id: number, type: string, resource: Work): void {
    if (type === "PROMISE") this.#promises.add(id);
    else if (WORK_TYPES.has(type)) this.#work.set(id, resource);
    this.#pending.add(id);
    makers.set(id, this);
  }

  remove(id: number): void {
    this.#pending.delete(id);
    this.#promises.delete(id);
    this.#work.delete(id);
    makers.delete(id);
    this.scheduleCheck();
  }

  forget(): void {
    for (const id of this.#pending) makers.delete(id);
    this.#pending.clear();
    this.#promises.clear();
    this.#work.clear();
  }
}

function setCurrent(monitor: NodeMonitor): void {
  current = monitor;
}

export const nodeMonitor: MonitorFactory = (check, patienceMs) => new NodeMonitor(check, patienceMs);
