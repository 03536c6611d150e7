// Plays clients/conformance over one of the client's transports. It needs nothing of Node, so browsers run it too.
import { create, fromJsonString, toBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { base64Encode } from "@bufbuild/protobuf/wire";
import type { Chunk } from "../src/gen/frametide/v1/chunk_pb.js";
import { Outcome, Reason, type Completion, type Sender, type TaskEvent } from "../src/gen/frametide/v1/event_pb.js";
import { SessionRequestSchema, type Hello, type Welcome } from "../src/gen/frametide/v1/kernel_pb.js";
import { TaskSpecSchema, Timing, type TaskSpec } from "../src/gen/frametide/v1/task_pb.js";
import type { Value } from "../src/gen/frametide/v1/value_pb.js";
import { WorldConfigSchema, type WorldConfig } from "../src/gen/frametide/v1/world_pb.js";
import type { Link, Listener } from "../src/transport/link.js";
import type { SessionError } from "../src/errors.js";
import { Wakeup } from "../src/session/wakeup.js";

export interface Case {
  name: string;
  scenario: boolean;
  world: WorldConfig;
  ignored: Set<string>;
  /** With no task, the owner leaves. */
  commands: { owner: string; task?: TaskSpec }[];
  want: Record<string, string[]>;
}

function cut(line: string) {
  const [first, ...rest] = line.split(" ");
  return [first, rest.join(" ")];
}

export function parseCases(file: string, text: string) {
  const cases: Case[] = [];
  const scenario = file.endsWith(".scenario");
  for (const line of text.split("\n")) {
    const [first, tail] = cut(line.trim());
    const last = cases[cases.length - 1];
    if (first === "" || first === "#") continue;
    if (first === "==") {
      const world = create(WorldConfigSchema);
      cases.push({ name: `${file}: ${tail}`, scenario, world, ignored: new Set(), commands: [], want: {} });
    } else if (first === "world") last.world = fromJsonString(WorldConfigSchema, tail);
    else if (first === "ignore") last.ignored.add(tail);
    else {
      const [owner, mark, rest] = scenario ? [first, ...cut(tail)] : ["", first, tail];
      const json = mark === "step" ? `{"forget":true,"step":{"frames":${rest}}}` : rest;
      if (mark === "<") (last.want[owner] ??= []).push(rest);
      else if (mark === "leave") last.commands.push({ owner });
      else if (mark === ">" || mark === "step")
        last.commands.push({ owner, task: fromJsonString(TaskSpecSchema, json) });
      else throw new Error(`${file}: unknown line ${line}`);
    }
  }
  return cases;
}

const words = (...parts: unknown[]) => parts.filter((part) => typeof part === "string" && part).join(" ");

function describeValue(value?: Value) {
  if (value?.kind.case === "json") return `json(${value.kind.value})`;
  const held = value?.kind.value;
  return held === undefined ? undefined : JSON.stringify(held instanceof Uint8Array ? base64Encode(held) : held);
}

function describeMessage({ sender, value }: { sender?: Sender; value?: Value }) {
  return words(`from ${sender?.ownerId ?? 0}`, sender?.admin && "admin", describeValue(value)?.replace(/^/, "value="));
}

function describeCompletion({ outcome, reason, index, value, results, revision, report }: Completion): string {
  return words(
    Outcome[outcome].toLowerCase(),
    reason && Reason[reason],
    index !== undefined && `index=${index}`,
    describeValue(value)?.replace(/^/, "value="),
    results.length && `results=[${results.map(describeCompletion).join(", ")}]`,
    revision && `revision=${revision}`,
    report && `live=${report.liveTasks}`,
  );
}

function describeChunk({ position, merged, generation, revision, cubes, mesh, dropped, continued, more }: Chunk) {
  return words(
    `chunk ${position?.x ?? 0},${position?.y ?? 0},${position?.z ?? 0}`,
    merged && "merged",
    generation && `generation=${generation}`,
    revision && `revision=${revision}`,
    cubes && `palette=[${cubes.palette.join(", ")}]`,
    mesh && `faces=${mesh.length / 8}`,
    dropped && "dropped",
    continued && "continued",
    more && "more",
  );
}

function describeEvent({ frame, timing, kind }: TaskEvent, { ignored }: Case) {
  const stamp = `${ignored.has("frames") ? "*" : frame} ${timing ? Timing[timing] : "-"} #${kind.value?.id ?? "?"}`;
  switch (kind.case) {
    case "completion":
      return `${stamp} ${describeCompletion(kind.value)}`;
    case "progress":
      return ignored.has("progress") ? [] : `${stamp} progress ${kind.value.done}/${kind.value.total}`;
    case "changes": {
      const list = kind.value.variables.map((v) => `${JSON.stringify(v.name)}: ${describeValue(v.value) ?? "null"}`);
      return `${stamp} changes {${list.join(", ")}}`;
    }
    case "call":
      return `${stamp} call ${kind.value.call} ${kind.value.cancelled ? "cancelled" : describeMessage(kind.value)}`;
    case "signals": {
      const list = kind.value.signals.map((signal) => `${JSON.stringify(signal.topic)} ${describeMessage(signal)}`);
      return `${stamp} signals ${list.join("; ")}`;
    }
    case "chunk":
      return `${stamp} ${describeChunk(kind.value)}`;
    default:
      return `${stamp} ${kind.case ?? "unknown"}`;
  }
}

const BARRIER = 2n ** 64n - 1n;

class Player {
  readonly events: TaskEvent[] = [];
  readonly link: Link;
  welcome?: Welcome;
  end?: SessionError;
  readonly #changed = new Wakeup();

  constructor(dial: (listener: Listener) => Link) {
    this.link = dial({
      receive: ({ welcome, events }) => {
        this.welcome ??= welcome;
        this.events.push(...events);
        this.#changed.wake();
      },
      end: (error) => {
        this.end ??= error;
        this.#changed.wake();
      },
    });
  }

  send(request: MessageInitShape<typeof SessionRequestSchema>) {
    this.link.send(toBinary(SessionRequestSchema, create(SessionRequestSchema, request)));
  }

  async until(holds: () => unknown) {
    while (!holds()) {
      if (this.end) throw this.end;
      await this.#changed.wait();
    }
  }

  /** Sends tasks, and reads up to when the kernel had started them all. */
  async exchange(...tasks: TaskSpec[]) {
    const barrier = create(TaskSpecSchema, { id: BARRIER, kind: { case: "done", value: {} } });
    const place = () => this.events.findIndex(({ kind }) => kind.value?.id === BARRIER);
    this.send({ tasks: [...tasks, barrier] });
    await this.until(() => place() >= 0);
    this.events.splice(place(), 1);
  }

  /** Asks with a task, where other players use InspectWorld, which a browser cannot call. */
  async sees(ownerId: bigint) {
    await this.exchange(create(TaskSpecSchema, { id: BARRIER - 1n, kind: { case: "inspect", value: {} } }));
    const at = this.events.findIndex(({ kind }) => kind.value?.id === BARRIER - 1n);
    const { report } = this.events.splice(at, 1)[0].kind.value as Completion;
    return report!.owners.some((owner) => owner.ownerId === ownerId);
  }
}

/** Returns the lines of the events that each owner got, for comparing with `want`. */
export async function play(played: Case, dial: (listener: Listener) => Link) {
  const players = new Map<string, Player>();
  let hello: Partial<Pick<Hello, "world" | "create">> = { create: { ...played.world, manual: true } };
  try {
    if (!played.scenario) {
      const player = new Player(dial);
      players.set("", player);
      player.send({ hello, tasks: played.commands.map(({ task }) => task!), halfClose: true });
      await player.until(() => player.end?.code === 0);
    }
    const present = new Map<string, Player>();
    const events = new Map([...players].map(([owner, player]) => [owner, [player]]));
    for (const { owner, task } of played.scenario ? played.commands : []) {
      const actor = present.get(owner) ?? new Player(dial);
      if (!present.has(owner)) {
        present.set(owner, actor);
        players.set(`${owner}/${players.size}`, actor);
        events.set(owner, [...(events.get(owner) ?? []), actor]);
        actor.send({ hello });
        await actor.until(() => actor.welcome);
        hello = { world: actor.welcome!.world };
      }
      if (task) await actor.exchange(task);
      else {
        actor.link.close();
        present.delete(owner);
        const witness = [...present.values()].at(0);
        while (await witness?.sees(actor.welcome!.ownerId));
      }
      for (const player of present.values()) await player.exchange();
    }
    const lines = [...events].map(([owner, sessions]) => {
      return [owner, sessions.flatMap((each) => each.events).flatMap((event) => describeEvent(event, played))] as const;
    });
    return Object.fromEntries(lines.filter(([, got]) => got.length > 0));
  } finally {
    for (const player of players.values()) player.link.close();
  }
}
