import { clearTimeout, setTimeout, type Timer } from "../timers.js";
import type { Flows } from "./kernel-wait.js";
import type { Monitor, MonitorFactory } from "./monitor.js";

/**
 * Takes the turns of a participant in a lockstep world. It hands out events one at a time, each once the code that the
 * last one woke is waiting on the kernel again or has finished, and ends the turn when none is left.
 */
export class Turns implements Flows {
  readonly #monitor: Monitor;
  readonly #patienceMs: number;
  readonly #endTurn: (gaveUp: boolean) => void;
  /** Each hands out one event. No frame runs while the turn is open, which bounds them. */
  #wakings: (() => void)[] = [];
  #handedOut = 0;
  /** The flows that the latest waking resumed, less those that have begun to wait since. */
  #running = 0;
  #busyBlocks = 0;
  #patience: Timer | undefined;
  #isOutOfPatience = false;
  #gaveUp = false;
  #isOpen = false;
  #isClosed = false;

  constructor(monitor: MonitorFactory, patienceMs: number, endTurn: (gaveUp: boolean) => void) {
    this.#monitor = monitor(this.#check.bind(this), patienceMs);
    this.#patienceMs = patienceMs;
    this.#endTurn = endTurn;
  }

  /** Whether a turn is open, and its first event has been handed out. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** Opens the first turn, whose woken code is whoever connected. */
  begin(resumeCaller: () => void): void {
    this.add(() => {
      // That code often starts several flows. If they cannot be seen, only the patience ends this waking.
      this.#running = this.#monitor.seesCode ? 1 : Infinity;
      resumeCaller();
    });
  }

  add(waking: () => void): void {
    if (this.#isClosed) return;
    this.#wakings.push(waking);
    this.#monitor.scheduleCheck();
  }

  resumed(): void {
    this.#running++;
  }

  suspended(): void {
    this.#running--;
    if (this.#isOpen) this.#monitor.scheduleCheck();
  }

  /** Keeps the turn open until the work has ended. */
  async busy<T>(work: () => T | PromiseLike<T>): Promise<T> {
    this.#busyBlocks++;
    try {
      return await work();
    } finally {
      this.#busyBlocks--;
      this.#resetPatience();
      if (this.#isOpen) this.#monitor.scheduleCheck();
    }
  }

  /** Takes no more turns, and returns the wakings that were not handed out. */
  close(): (() => void)[] {
    if (!this.#isClosed) this.#monitor.close();
    this.#isClosed = true;
    this.#isOpen = false;
    this.#resetPatience();
    return this.#wakings.splice(0).slice(this.#handedOut);
  }

  #check(): void {
    if (this.#isOpen && this.#busyBlocks > 0) return;
    if (this.#isOpen && !this.#isAtRest) {
      this.#patience ??= setTimeout(() => {
        this.#isOutOfPatience = true;
        this.#monitor.scheduleCheck();
      }, this.#patienceMs);
      if (!this.#isOutOfPatience) return;
      this.#gaveUp = true;
    }
    this.#resetPatience();
    const waking = this.#wakings[this.#handedOut];
    if (waking) this.#handOut(waking);
    else if (this.#isOpen) this.#finishTurn();
  }

  get #isAtRest(): boolean {
    return !this.#monitor.isWorking && (this.#running <= 0 || this.#monitor.hasFinished);
  }

  #handOut(waking: () => void): void {
    this.#handedOut++;
    this.#isOpen = true;
    this.#running = 0;
    this.#monitor.scheduleCheck();
    this.#monitor.follow();
    waking();
  }

  #finishTurn(): void {
    const gaveUp = this.#gaveUp;
    this.#wakings = [];
    this.#handedOut = 0;
    this.#isOpen = this.#gaveUp = false;
    this.#monitor.forget();
    this.#endTurn(gaveUp);
  }

  #resetPatience(): void {
    clearTimeout(this.#patience);
    this.#patience = undefined;
    this.#isOutOfPatience = false;
  }
}
