import { create, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { SessionRequestSchema } from "../gen/frametide/v1/kernel_pb.js";

// Tags of SessionRequest.tasks, TaskSpec.id and TaskSpec.forget.
const TASK_TAG = (2 << 3) | 2;
const ID_TAG = 1 << 3;
const FORGET_TAG = 9 << 3;

/** Covers what a request adds to a lone task: its tag, length and id, a receipt, and an ack or the end of a turn. */
export const ENVELOPE_BYTES = 32;

/**
 * Gathers encoded tasks into requests. Protobuf lets fields be concatenated, so a task is encoded once however often
 * it is started, and only its id is written here.
 */
export class Outbox {
  readonly #batchBytes: number;
  readonly #send: (request: Uint8Array, ack: bigint) => void;
  #buffer = new Uint8Array(1024);
  #length = 0;

  constructor(batchBytes: number, send: (request: Uint8Array, ack: bigint) => void) {
    this.#batchBytes = batchBytes;
    this.#send = send;
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /** Adds a root. With id 0 it is forgotten. */
  add(id: number, spec: Uint8Array): void {
    if (this.#length + spec.length > this.#batchBytes) this.flush();
    const needed = this.#length + spec.length + ENVELOPE_BYTES;
    if (needed > this.#buffer.length) {
      const larger = new Uint8Array(2 * needed);
      larger.set(this.#buffer);
      this.#buffer = larger;
    }
    let headBytes = 2;
    for (let rest = id; rest >= 128; rest /= 128) headBytes++;
    this.#field(TASK_TAG, headBytes + spec.length);
    this.#field(id === 0 ? FORGET_TAG : ID_TAG, id || 1);
    this.#buffer.set(spec, this.#length);
    this.#length += spec.length;
  }

  /** Sends what has been added, with an ack unless that is 0n. */
  flush(ack = 0n): void {
    const request = this.#buffer.slice(0, this.#length);
    this.#length = 0;
    if (request.length > 0 || ack !== 0n) this.#send(request, ack);
  }

  /** Sends what has been added, with other fields of the request. */
  flushWith(fields: MessageInitShape<typeof SessionRequestSchema>): void {
    // A turn is a message, and one large task may have all the messages that a request can.
    if (fields.turn && this.#length > this.#batchBytes) this.flush();
    const encoded = toBinary(SessionRequestSchema, create(SessionRequestSchema, fields));
    this.#buffer.set(encoded, this.#length);
    this.#length += encoded.length;
    this.flush();
  }

  #field(tag: number, value: number): void {
    this.#buffer[this.#length++] = tag;
    for (; value >= 128; value = Math.floor(value / 128)) this.#buffer[this.#length++] = (value % 128) | 128;
    this.#buffer[this.#length++] = value;
  }
}
