import { toBinary } from "@bufbuild/protobuf";
import { refuse } from "../arguments.js";
import { FOLLOW, View } from "../chunks/view.js";
import { Countdowns } from "../clock/countdowns.js";
import { WorldClock } from "../clock/world-clock.js";
import { Connection, type Receiver, type Route } from "../connection/connection.js";
import { SessionError } from "../errors.js";
import type { TaskEvent } from "../gen/frametide/v1/event_pb.js";
import type { SessionResponse, Welcome } from "../gen/frametide/v1/kernel_pb.js";
import { TaskSpecSchema } from "../gen/frametide/v1/task_pb.js";
import type { Now } from "../gen/frametide/v1/world_pb.js";
import { checkOptions } from "../known-options.js";
import type { MonitorFactory } from "../lockstep/monitor.js";
import { Participant } from "../lockstep/participant.js";
import type { Turns } from "../lockstep/turns.js";
import { decodeResult, TaskError } from "../result.js";
import { FOREIGN_HANDLE } from "../tasks/spec.js";
import { asTask, taskOf, type Kind, type Task } from "../tasks/task.js";
import { queueMicrotask } from "../timers.js";
import { Aborts } from "./aborts.js";
import { Departure } from "./departure.js";
import { Encoder, partOf, type Part } from "./encoder.js";
import { decodeInfo, type SessionInfo } from "./info.js";
import { Lifetime } from "./lifetime.js";
import type { SessionOptions } from "./options.js";
import { Outbox } from "./outbox.js";
import { Replies } from "./replies.js";
import { Run, RUN_KEYS, type RunOptions, type RunOwner } from "./run.js";
import { Window } from "./window.js";

type CancelTarget = Extract<Kind, { case: "cancel" }>["value"];

/** Where starting a task begins to fail, since JavaScript cannot block. */
const MOST_UNSENT_BYTES = 64 << 20;

const PARTICIPANT_STEPS =
  "a participant of a lockstep world cannot step; step with the test kit, or from a session with takesTurns: false";

const UNCONFIRMED = "the session closed before the server confirmed its last forgotten tasks, which may not have run";

let sessions = 0;

function logUnobserved(error: TaskError): void {
  console.error("frametide: a forgotten task failed:", error);
}

/** Sends a session's tasks, and routes each event to its run. It never waits for the application. */
export class Owner implements RunOwner, Receiver {
  readonly info: SessionInfo;
  /** Stands for the session in the tasks that name its handles, and in their copies. */
  readonly token = `${++sessions}/${Math.random()}`;
  readonly backlogBytes: number;
  readonly window = new Window();
  readonly player: string;
  readonly lifetime: Lifetime;
  readonly connection: Connection;
  readonly clock: WorldClock;
  readonly replies: Replies;
  /** Set if it is a participant of a lockstep world. */
  readonly turns: Turns | undefined;
  /** How many roots it has sent, so that the test kit can tell when nothing more is happening. */
  sentTasks = 0;
  /** How many of its serves are running. */
  serves = 0;
  now: Now | undefined;

  readonly #countdowns: Countdowns;
  readonly #encoder: Encoder;
  readonly #outbox: Outbox;
  readonly #participant: Participant | undefined;
  readonly #onUnobservedError: (error: TaskError) => void;
  readonly #routes = new Map<bigint, { run: Run; part: Part }>();
  readonly #aborts = new Aborts<Run>((run, reason) => {
    run.fail(reason);
    this.cancel(run);
  });
  #flushIsQueued = false;
  /** The id of the last root before the latest forgotten task. The end of any later root confirms that task. */
  #forgottenAfter: number | undefined;
  #departure: Departure | undefined;
  /** Resolves when a session that is closing has disconnected. */
  #left: Promise<void> | undefined;

  constructor(route: Route, welcome: Welcome, options: SessionOptions, monitor: MonitorFactory) {
    this.info = decodeInfo(welcome);
    this.player = welcome.player;
    this.backlogBytes = options.backlogBytes ?? 64 << 20;
    this.lifetime = new Lifetime(options.onStateChange);
    const connection = new Connection(route, welcome, this);
    this.connection = connection;
    this.clock = new WorldClock(this.info.config, connection.ping.bind(connection));
    this.#countdowns = new Countdowns(this.clock);
    this.#encoder = new Encoder(welcome.limits);
    this.#outbox = new Outbox(this.#encoder.batchBytes, connection.send.bind(connection));
    const { lockstep } = this.info.config;
    if (lockstep && options.takesTurns !== false) {
      this.#participant = new Participant(this.#outbox, monitor, lockstep.patience.ms, () => this.window.received);
    }
    this.turns = this.#participant?.turns;
    this.#onUnobservedError = options.onUnobservedError ?? logUnobserved;
    const outlet = {
      send: (task: Task) => this.#submit(0, task, []),
      force: this.#force.bind(this),
      report: this.#report.bind(this),
    };
    this.replies = new Replies(outlet, this.#encoder.errorBytes);
  }

  get error(): SessionError | undefined {
    return this.lifetime.error;
  }

  /** The running tasks whose results have been asked for. */
  get awaited(): Run[] {
    return [...new Set([...this.#routes.values()].map(({ run }) => run))].filter((run) => run.isAwaited);
  }

  /** Starts a task; or, with a refusal, makes a run that has failed with it. */
  start(given: Task, options: RunOptions | undefined, kept: boolean, refusal?: Error): Run {
    const task = this.#accept(given);
    checkOptions("a task's options object", options, RUN_KEYS);
    const signal = options?.signal;
    if (signal !== undefined && typeof signal.addEventListener !== "function") {
      refuse("the signal", signal, "an AbortSignal, such as controller.signal");
    }
    const id = this.#encoder.nextId();
    const run = new Run(this, partOf(BigInt(id), task.spec), options, kept);
    const failure = signal?.aborted ? signal : (this.error ?? refusal ?? this.#submit(id, task, run.parts));
    if (kept && task.traits.hasView) run.view = new View(run, run.parts.find(isView) ?? run.root);
    if (failure) {
      run.fail(failure === signal ? signal.reason : failure);
      run.end();
      return run;
    }
    this.#routes.set(run.id, { run, part: run.root });
    for (const part of run.parts) this.#routes.set(part.id, { run, part });
    if (run.root.kind === "serve") this.serves++;
    if (kept) run.countdown = this.#countdowns.add(task.spec, run);
    this.#countdowns.noteScale(task.spec, run);
    if (signal) this.#aborts.bind(signal, run);
    return run;
  }

  forget(given: Task): void {
    const task = this.#accept(given);
    if (this.error) return;
    const failure = this.#submit(0, task, []);
    if (failure) {
      this.#report(failure);
      return;
    }
    this.#forgottenAfter = this.#encoder.lastId;
    this.#countdowns.noteScale(task.spec);
  }

  /** Asks the kernel, once, to cancel a task. It ends when the kernel says so, as it may have finished first. */
  cancel(run: Run): void {
    if (run.ended || run.cancelling) return;
    run.cancelling = true;
    this.sendCancel({ target: { case: "id", value: run.id } });
  }

  sendCancel(value: CancelTarget): void {
    this.#force(taskOf({ case: "cancel", value }));
  }

  offerAck(): void {
    if (this.window.ackIsDue) this.#queueFlush();
  }

  receive(response: SessionResponse): void {
    const { now, sequence, events } = response;
    this.now = now ?? this.now;
    this.clock.observe(response);
    this.window.received = sequence;
    for (const event of events) {
      if (this.turns) this.turns.add(this.#dispatch.bind(this, event, sequence));
      else this.#dispatch(event, sequence);
    }
    this.offerAck();
  }

  pong(response: SessionResponse, sentAt: number): void {
    this.clock.pong(response, sentAt);
  }

  lost(cause: SessionError): void {
    this.clock.lost();
    this.lifetime.change("reconnecting", cause);
  }

  resumed(): void {
    this.clock.resumed();
    this.lifetime.change("connected");
  }

  /** Takes the end of the stream, and fails all that is pending. */
  end(error: SessionError): void {
    this.#participant?.end();
    this.#departure?.end(error);
    this.connection.close(this.error ?? error);
    if (!this.error) this.#failAll(error);
  }

  /** Fails all that is pending. It resolves once the server has the last requests, or the wait for that is over. */
  async close(error = new SessionError("CLOSED", "", { code: 1 })): Promise<void> {
    if (!this.error) {
      this.#sendLeave();
      this.#departure = new Departure();
      this.#left = this.#departure.ended.then((isConfirmed) => {
        this.connection.close(error);
        if (!isConfirmed && this.#forgottenAfter !== undefined) this.#report(new TaskError("UNAVAILABLE", UNCONFIRMED));
      });
      this.#failAll(error);
    }
    await this.#left;
  }

  #sendLeave(): void {
    if (this.#participant) {
      this.#participant.leave();
    } else if (this.connection.isOldServer) {
      // It ends a half-closed stream once no task is left.
      this.sendCancel({ target: { case: "all", value: {} } });
      this.#outbox.flushWith({ halfClose: true });
    } else {
      this.#outbox.flushWith({ leave: true });
    }
  }

  #failAll(error: SessionError): void {
    this.clock.stop();
    this.lifetime.end(error);
    for (const { run } of this.#routes.values()) {
      run.fail(error);
      this.#finish(run);
    }
  }

  #accept(given: Task): Task {
    const task = asTask("the task", given);
    if (task.traits.owner && task.traits.owner !== this.token) throw new TypeError(FOREIGN_HANDLE);
    return task;
  }

  #submit(id: number, task: Task, parts: Part[]): TaskError | undefined {
    if (this.turns && task.spec.kind.case === "step") {
      return new TaskError("WRONG_STATE", PARTICIPANT_STEPS, { taskName: task.spec.name });
    }
    if (this.connection.pendingBytes > MOST_UNSENT_BYTES) {
      const detail = "64 MiB of tasks are waiting for the server to read them; await session.sync() between batches";
      return new TaskError("LIMIT", detail, { taskName: task.spec.name });
    }
    const bytes = this.#encoder.encode(task, parts);
    if (bytes instanceof TaskError) return bytes;
    this.#enqueue(id, bytes);
    return undefined;
  }

  /** Sends a cancellation or an error reply. Those are never refused: there is one for each task, scope or call. */
  #force(task: Task): void {
    if (!this.error) this.#enqueue(0, toBinary(TaskSpecSchema, task.spec));
  }

  #enqueue(id: number, bytes: Uint8Array): void {
    this.sentTasks++;
    this.#outbox.add(id, bytes);
    this.#queueFlush();
  }

  /** Whatever is started before the caller next awaits shares a request, so batching needs no timer. */
  #queueFlush(): void {
    if (this.#flushIsQueued) return;
    this.#flushIsQueued = true;
    queueMicrotask(() => {
      this.#flushIsQueued = false;
      if (this.error) return;
      // A lockstep world is manual, and so needs no acks.
      if (this.#participant) this.#participant.flush();
      else this.#outbox.flush(this.window.takeAck());
    });
  }

  #dispatch(event: TaskEvent, sequence: bigint): void {
    const { kind } = event;
    if (kind.case === undefined) return; // It is of a newer server.
    if (kind.case === "chunk" || kind.case === "assetData") this.window.lastBulk = sequence;
    const route = this.#routes.get(kind.value.id);
    if (kind.case === "completion" && kind.value.id === 0n) {
      const { error } = decodeResult(kind.value, event);
      if (error) this.#takeForgottenFailure(error);
    } else if (kind.case === "completion" && route && route.part === route.run.root) {
      if (this.#forgottenAfter !== undefined && route.run.id > this.#forgottenAfter) this.#forgottenAfter = undefined;
      this.#finish(route.run, { value: kind.value, event });
    } else {
      route?.run.deliver(route.part, event, sequence);
    }
  }

  #takeForgottenFailure(error: TaskError): void {
    if (error.taskName === FOLLOW && error.reason === "NOT_FOUND") return;
    if (this.error && error.cancelled) return; // The session is closing.
    const wasReply = this.replies.takeFailure(error);
    if (!wasReply) this.#report(error);
  }

  #finish(run: Run, completion?: Parameters<Run["end"]>[0]): void {
    this.#routes.delete(run.id);
    for (const part of run.parts) this.#routes.delete(part.id);
    if (run.root.kind === "serve") this.serves--;
    run.release?.();
    if (run.signal) this.#aborts.unbind(run.signal, run);
    run.end(completion);
  }

  #report(error: TaskError): void {
    queueMicrotask(this.#onUnobservedError.bind(undefined, error));
  }
}

function isView(part: Part): boolean {
  return part.kind === "view";
}
