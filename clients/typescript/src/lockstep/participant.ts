import type { Outbox } from "../session/outbox.js";
import type { MonitorFactory } from "./monitor.js";
import { Turns } from "./turns.js";

/** Tells the server of a participant's turns. A turn's tasks are held back, to share a request with its end. */
export class Participant {
  readonly turns: Turns;
  readonly #outbox: Outbox;

  constructor(outbox: Outbox, monitor: MonitorFactory, patienceMs: number, lastSequence: () => bigint) {
    this.#outbox = outbox;
    this.turns = new Turns(monitor, patienceMs, (gaveUp) => {
      outbox.flushWith({ turn: { after: lastSequence(), gaveUp } });
    });
  }

  /** Sends the tasks that were started when no turn was open. */
  flush(): void {
    if (!this.turns.isOpen && !this.#outbox.isEmpty) this.#outbox.flushWith({ outOfTurn: true });
  }

  /** Sends the turn's tasks and `leave`. */
  leave(): void {
    this.#outbox.flushWith({ leave: true, outOfTurn: !this.turns.isOpen });
    this.turns.close();
  }

  /** Takes the end of the stream. The events that came before it are handed out at once. */
  end(): void {
    for (const waking of this.turns.close()) waking();
  }
}
