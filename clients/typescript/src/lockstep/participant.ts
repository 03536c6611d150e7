import { create, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { SessionRequestSchema } from "../gen/frametide/v1/kernel_pb.js";
import type { Outbox } from "../session/outbox.js";
import type { MonitorFactory } from "./monitor.js";
import { Turns } from "./turns.js";

/** How long leaving waits for the server to end the stream. */
const LEAVE_MS = 5000;

/** Tells the server of a participant's turns. A turn's tasks are held back, to share a request with its end. */
export class Participant {
  readonly turns: Turns;
  readonly #outbox: Outbox;
  #onStreamEnd: (() => void) | undefined;

  constructor(outbox: Outbox, monitor: MonitorFactory, patienceMs: number, lastSequence: () => bigint) {
    this.#outbox = outbox;
    this.turns = new Turns(monitor, patienceMs, (gaveUp) => {
      this.#send({ turn: { after: lastSequence(), gaveUp } });
    });
  }

  /** Sends the tasks that were started when no turn was open. */
  flush(): void {
    if (!this.turns.isOpen && !this.#outbox.isEmpty) this.#send({ outOfTurn: true });
  }

  /** Sends the turn's tasks and `leave`. It resolves when the stream has ended, and so the server has them. */
  leave(): Promise<void> {
    this.#send({ leave: true, outOfTurn: !this.turns.isOpen });
    this.turns.close();
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, LEAVE_MS);
      this.#onStreamEnd = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  /** Takes the end of the stream. The events that came before it are handed out at once. */
  end(): void {
    this.#onStreamEnd?.();
    for (const waking of this.turns.close()) waking();
  }

  #send(fields: MessageInitShape<typeof SessionRequestSchema>): void {
    this.#outbox.flushWith(toBinary(SessionRequestSchema, create(SessionRequestSchema, fields)));
  }
}
