import { clearInterval, inBackground, setInterval, type Timer } from "../timers.js";
import { describeRunning, hasLeaks } from "./leaks.js";
import type { Sessions } from "./sessions.js";

/** The checks in one `maxWait`. A test that is idle from one check to the next is warned. */
const CHECKS = 10;

const ADVICE = "its frames run only in world.step, world.until and world.run";

/** Notices a test that waits on its manual world while nothing steps. It warns, and later fails what is awaited. */
export class StallWatch {
  /** How many steps are under way. */
  steps = 0;
  readonly #sessions: Sessions;
  readonly #maxWaitMs: number;
  readonly #timer: Timer;
  #traffic = 0n;
  #idleChecks = 0;

  constructor(sessions: Sessions, maxWaitMs: number) {
    this.#sessions = sessions;
    this.#maxWaitMs = maxWaitMs;
    // If the server is lost, the test hears that from its sessions.
    this.#timer = inBackground(setInterval(() => void this.#check().catch(() => undefined), maxWaitMs / CHECKS));
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #check(): Promise<void> {
    const owners = this.#sessions.all.map(({ owner }) => owner);
    const traffic = owners.reduce((sum, owner) => sum + BigInt(owner.sentTasks) + owner.window.received, 0n);
    const idleChecks = this.steps > 0 || traffic !== this.#traffic ? 0 : this.#idleChecks + 1;
    this.#traffic = traffic;
    this.#idleChecks = idleChecks;
    if (idleChecks !== 1 && idleChecks !== CHECKS) return;

    const awaited = owners.flatMap((owner) => owner.awaited).filter(({ root }) => root.kind !== "serve");
    const report = await this.#sessions.inspect();
    if (!report || !(hasLeaks(report) || report.owners.some(({ waitingFor }) => waitingFor))) return;
    const running = describeRunning(report);
    if (idleChecks === 1) {
      process.emitWarning(`frametide: nothing is stepping the test's world; ${ADVICE}\n${running}`);
      return;
    }
    const message = `frametide: nothing has stepped the test's world for ${this.#maxWaitMs} ms; ${ADVICE}\n${running}`;
    for (const run of awaited) {
      run.fail(new Error(message));
      run.cancel();
    }
  }
}
