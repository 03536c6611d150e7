// Sends what the user does to the server. Each action names the run of the world that was on show when it was asked for.

import { call, CallError } from "./api.js";
import { confirmDisconnect } from "./dialogs.js";
import { note } from "./notices.js";
import { Queue } from "./queue.js";
import { hideProgress, showProgress } from "./step.js";

/** @import {Calls, Owner, StepProgress, Target} from "./api.js" */

export class Actions {
  /** @type {Map<string, Queue>} by run, while it has actions, so that a long step holds up no other world */
  #queues = new Map();
  /** Says that the notice is of an action that the server did not answer. */
  #wasUnanswered = false;
  #page;

  /**
   * @param {object} page
   * @param {() => Target} page.shown
   * @param {(error: CallError) => boolean} page.asksForToken and reports whether the error calls for that
   * @param {() => void} page.refresh
   */
  constructor(page) {
    this.#page = page;
  }

  /** @param {number} scale */
  setScale(scale) {
    const request = { ...this.#page.shown(), scale };
    return this.#enqueue(request, (signal) => call("time-scale", request, { signal }));
  }

  /** @param {number} frames */
  step(frames) {
    return this.#move("step", { ...this.#page.shown(), frames });
  }

  /**
   * @param {number} frame
   * @param {boolean} relative makes it a distance from the frame that a replay shows
   */
  seek(frame, relative) {
    return this.#move("seek", { ...this.#page.shown(), frame, relative });
  }

  /**
   * @template {"step" | "seek"} Name
   * @param {Name} name
   * @param {Calls[Name][0]} request
   */
  #move(name, request) {
    /** @param {StepProgress} progress */
    const onProgress = (progress) => showProgress(request, progress, () => this.#queues.get(request.run)?.stop());
    return this.#enqueue(request, (signal) => call(name, request, { signal, onProgress, hasTimeout: false }).finally(() => hideProgress(request)));
  }

  /** @param {Owner} owner */
  async disconnect(owner) {
    const request = { ...this.#page.shown(), owner: owner.id };
    const isConfirmed = await confirmDisconnect(owner);
    if (isConfirmed) await this.#report(call("disconnect", request));
  }

  /** Clears a notice that only said that the server was away. */
  serverIsBack() {
    if (this.#wasUnanswered) note("action", "");
    this.#wasUnanswered = false;
  }

  /**
   * @param {Target} target
   * @param {(signal: AbortSignal) => Promise<unknown>} action
   */
  async #enqueue({ run }, action) {
    const queue = this.#queues.get(run) ?? new Queue();
    this.#queues.set(run, queue);
    await this.#report(queue.add(action));
    if (queue.isEmpty) this.#queues.delete(run);
  }

  /** @param {Promise<unknown>} action */
  async #report(action) {
    try {
      await action;
      note("action", "");
    } catch (error) {
      if (!(error instanceof CallError || error instanceof RangeError)) throw error;
      if (error instanceof CallError && this.#page.asksForToken(error)) return;
      this.#wasUnanswered = error instanceof CallError && error.isUnanswered;
      note("action", `That ${this.#wasUnanswered ? "may not have worked" : "did not work"}: ${error.message}.`);
    }
    this.#page.refresh();
  }
}
