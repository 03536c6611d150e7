import { uint32 } from "../arguments.js";
import { moveBox, type Box, type BoxEnd } from "../collide/box.js";
import { castRay, type RayEnd } from "../collide/ray.js";
import type { Source } from "../collide/space.js";
import { signalOnly } from "../known-options.js";
import { kernelWait, type Flows } from "../lockstep/kernel-wait.js";
import { isTaskError, TaskError } from "../result.js";
import type { Progress } from "../session/deliveries.js";
import { Wakeup } from "../session/wakeup.js";
import { whenAny } from "../tasks/groups.js";
import { LEAF } from "../tasks/spec.js";
import { taskOf, type Task } from "../tasks/task.js";
import { keyOf, type Chunk } from "./chunk.js";
import { AIR, type Cube } from "./cube.js";
import type { Materials } from "./materials.js";
import { Replica, type ViewChanges } from "./replica.js";
import { checkVec3, chunkOf, type Vec3 } from "./space.js";

/** The name of a follow's task. It may cross the end of its view on the wire, which is no failure to report. */
export const FOLLOW = "view.follow";

/** What a view uses of the root task of its tree. */
export interface ViewRoot {
  readonly id: bigint;
  /** The session, which runs the view's moves. */
  readonly owner: {
    readonly info: { readonly config: { readonly materials?: Materials } };
    readonly token: string;
    readonly turns: Flows | undefined;
    start(task: Task, options: { signal?: AbortSignal }, kept: false): { readonly result: Promise<unknown> };
    forget(task: Task): void;
  };
  cancel(): void;
}

/**
 * The client's copy of the world around a moving viewer. The session keeps it current whether or not anything reads
 * it. When its task ends, it keeps what it held.
 */
export class View {
  /** @internal Of its task, which may be below the root. */
  readonly id: bigint;
  /** @internal */
  readonly replica = new Replica();
  readonly #root: ViewRoot;
  /** Unset if it has no cubes. */
  readonly #source: Source | undefined;
  readonly #changed = new Wakeup();
  #progress: Progress | undefined;
  #end: { error: unknown } | undefined;

  /** @internal */
  constructor(root: ViewRoot, { id, lacksCubes }: { id: bigint; lacksCubes: boolean }) {
    this.#root = root;
    this.id = id;
    if (lacksCubes) return;
    const { materials } = root.owner.info.config;
    this.#source = {
      chunk: (position) => this.chunks.get(keyOf(position, false)),
      passable: (material) => materials?.passable(material) ?? material === AIR,
    };
  }

  /** All that it holds, by key. A view of meshes alone holds no chunk without faces. */
  get chunks(): ReadonlyMap<string, Chunk> {
    return this.replica.chunks;
  }

  /** How many places {@link takeChanges} has yet to give. */
  get pendingChanges(): number {
    return this.replica.pending;
  }

  /** How far it has loaded, once the server has said. */
  get progress(): Progress | undefined {
    return this.#progress;
  }

  /** Why it ended, or undefined while it runs. */
  get error(): unknown {
    return this.#end?.error;
  }

  /** Returns the cube in which a point lies, or undefined if that is out of view, merged, or came without cubes. */
  cube(point: Vec3): Cube | undefined {
    const chunk = this.chunks.get(keyOf(chunkOf(point), false));
    return chunk?.at(Math.floor(point.x) & 15, Math.floor(point.y) & 15, Math.floor(point.z) & 15);
  }

  /**
   * Finds the first prism between two points that cannot be passed through, as the task `raycast` does, but at once and
   * among the cubes that the view holds. A ray that reaches any other is `missing`.
   */
  raycast(from: Vec3, to: Vec3): RayEnd {
    return castRay(this.#cubes, from, to);
  }

  /**
   * Moves a box, which slides along what it meets and walks up slopes. Cubes that the view lacks stop it. The box may be
   * 16 cubes a side, and the motion 256 along each axis.
   */
  moveBox(box: Box, motion: Vec3): BoxEnd {
    return moveBox(this.#cubes, box, motion);
  }

  /**
   * Returns how the view differs from what was taken before, oldest first. What came and went in between is left out.
   *
   * With a limit it stops once it has that many places, but never parts those that belong together, such as the chunks
   * of one edit or of a core that splits. So a scene that applies whole results shows no seam and no overlap.
   */
  takeChanges(limit = Infinity): ViewChanges {
    return this.replica.take(limit);
  }

  /** A task that ends when the view is current. A later move that changes the view cancels it with `REPLACED`. */
  ready(): Task {
    return this.#move({});
  }

  /** A task that moves the viewer, and then is {@link ready}. */
  moveTo(position: Vec3): Task {
    return this.#move({ position: checkVec3("the position", position) });
  }

  /** A task that sets both radii, and then is {@link ready}. */
  resize(radius: number, farRadius: number): Task {
    return this.#move({ radius: uint32("the radius", radius), farRadius: uint32("the far radius", farRadius) });
  }

  /** Moves the viewer without waiting or leaving a task running; meant for every frame. An ended view ignores it. */
  follow(position: Vec3): void {
    // Losing the race ends the move's wait, and leaves the view moved.
    const move = whenAny(this.moveTo(position), taskOf({ case: "done", value: {} }));
    if (!this.#end) this.#root.owner.forget(move.named(FOLLOW));
  }

  /** Resolves once the view is current, through any later moves. The signal ends only the wait. */
  async wait(options: { signal?: AbortSignal } = {}): Promise<void> {
    const { signal } = signalOnly("wait", options);
    // A view below its root may not have started, and until then cannot be named.
    while (this.id !== this.#root.id && !this.#progress && !this.#end) {
      await kernelWait(this.#root.owner.turns, this.#changed.wait(signal));
    }
    while (!this.#end) {
      try {
        await this.#root.owner.start(this.ready(), { signal }, false).result;
        return;
      } catch (error) {
        // With NOT_FOUND the view has ended, and the event that says why is near.
        if (!isTaskError(error, "REPLACED", "NOT_FOUND") || signal?.aborted) throw error;
      }
    }
    throw this.#end.error;
  }

  /** Cancels the tree that the view is part of. */
  close(): void {
    this.#root.cancel();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  report(progress: Progress): void {
    this.#progress = progress;
    this.#changed.wake();
  }

  /** @internal With no error, its tree succeeded without it. */
  end(error: unknown): void {
    this.#end ??= { error: error ?? new TaskError("NOT_FOUND", "the view's tree ended before the view started") };
    this.#changed.wake();
  }

  get #cubes(): Source {
    if (!this.#source) throw new TypeError('frametide: the view has no cubes; open it with content "cubes" or "both"');
    return this.#source;
  }

  #move(fields: { position?: Vec3; radius?: number; farRadius?: number }): Task {
    return taskOf({ case: "moveView", value: { id: this.id, ...fields } }, { ...LEAF, owner: this.#root.owner.token });
  }
}
