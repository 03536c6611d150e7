import assert from "node:assert/strict";
import * as ft from "frametide";
import { ask, type Method, type Requests } from "../shared/calls.js";
import { distance, eyeOf, isInReach, middleOf, offset } from "../shared/geometry.js";
import type { Item } from "../shared/items.js";
import { bagOf, poseOf, type Pose } from "../shared/state.js";
import { REACH, TOOL_COOLDOWN_MS } from "../shared/tuning.js";
import type { Intent } from "../src/play/body.js";
import { Walker } from "../src/play/walker.js";

const TICK_MS = 100;
const MOST_TICKS = 300;

/** Sends anything at all, as a modified client would. Returns the referee's refusal, or "done". */
export async function attempt(session: ft.Session, method: string, request?: ft.ValueInput): Promise<string> {
  const { error } = await session.start(ft.call(method, request)).settled;
  if (error && !ft.isTaskError(error, "RAISED")) throw error;
  return error ? error.detail : "done";
}

export async function read(session: ft.Session, name: string): Promise<ft.Value> {
  return (await session.run(ft.get(name))).value;
}

export async function readPose(session: ft.Session, player = session.player): Promise<Pose> {
  return ft.jsonOf<Pose>(await read(session, poseOf(player)))!;
}

/** A player with the page's own body and walker, and no screen. */
export class Bot {
  static async join(session: ft.Session): Promise<Bot> {
    const pose = await ask(session, "join", undefined);
    const { view } = session.start(ft.openView({ position: pose, radius: 2, content: "cubes" }));
    await view.wait();
    return new Bot(session, view, new Walker(session, view, pose));
  }

  private constructor(
    readonly session: ft.Session,
    readonly view: ft.View,
    readonly walker: Walker,
  ) {}

  get feet(): ft.Vec3 {
    return this.walker.body.feet;
  }

  ask<M extends Method>(method: M, request: Requests[M]): Promise<unknown> {
    return ask(this.session, method, request);
  }

  /** Waits until the bag has so many of an item. */
  async has(count: number, item: Item): Promise<void> {
    await this.session.run(ft.waitUntil(ft.variable(bagOf(this.session.player, item)).atLeast(count)));
  }

  /** Moves for a tick. The referee must accept whatever the page's own code does. */
  async tick(intent: Partial<Intent>): Promise<void> {
    const { body } = this.walker;
    await this.session.run(ft.delay(TICK_MS));
    this.walker.update({ east: 0, south: 0, up: 0, isFlying: false, ...intent }, TICK_MS / 1000);
    this.view.follow(body.feet);
    await this.walker.report();
    assert.ok(this.walker.body === body, `the referee refused a move to ${JSON.stringify(body.feet)}`);
  }

  /** Walks straight towards a place, until it is this near on the map. */
  async walkTo({ x, z }: ft.Vec3, near = 0.7): Promise<void> {
    for (let ticks = 0; ; ticks++) {
      const [east, south] = [x - this.feet.x, z - this.feet.z];
      const length = Math.hypot(east, south);
      if (length <= near) return;
      assert.ok(ticks < MOST_TICKS, `the bot is held up at ${JSON.stringify(this.feet)}`);
      await this.tick({ east: east / length, south: south / length });
    }
  }

  /** Digs the nearest cube of a material that is in sight. */
  async dig(material: number): Promise<void> {
    const span = Array.from({ length: 2 * REACH + 1 }, (_, i) => i - REACH);
    const here = { x: Math.floor(this.feet.x), y: Math.floor(this.feet.y), z: Math.floor(this.feet.z) };
    const isInSight = (cube: ft.Vec3) => {
      const end = this.view.raycast(eyeOf(this.feet), middleOf(cube));
      return end.outcome === "hit" && distance(end.position, cube) === 0;
    };
    const [at] = span
      .flatMap((x) => span.flatMap((y) => span.map((z) => offset(here, x, y, z))))
      .filter((cube) => this.view.cube(cube) === material && isInReach(this.feet, cube) && isInSight(cube))
      .sort((a, b) => distance(a, here) - distance(b, here));
    assert.ok(at, `no material ${material} is in sight of ${JSON.stringify(this.feet)}`);
    await this.ask("dig", { at });
    await this.session.run(ft.delay(TOOL_COOLDOWN_MS));
  }
}
