import { refuse } from "../arguments.js";
import { AIR, type Cube } from "../chunks/cube.js";
import type { Hit } from "../chunks/hit.js";
import type { Vec3 } from "../chunks/space.js";
import { along, AXES, dot, flipped, inRange, Reader, sideOf, sign, split, toVec3, unit, vecBy } from "./space.js";
import { WORLD_EDGE, X, Y, Z, ZERO, type Axis, type Source, type Vec } from "./space.js";

/** Bounds the work of one ray. It is in cubes. */
const MOST_LENGTH = 1 << 16;

/** How a view's ray ended. If it is `missing`, `position` is the first cube that the view lacks, and `point` is on it. */
export type RayEnd =
  | { readonly outcome: "clear" }
  | ({ readonly outcome: "hit" } & Hit)
  | { readonly outcome: "missing"; readonly position: Vec3; readonly point: Vec3 };

/** When a ray enters or leaves a cube, and along which axis: none at its own two ends. */
interface Crossing {
  readonly time: number;
  readonly axis: Axis | undefined;
}

export function castRay(source: Source, from: Vec3, to: Vec3): RayEnd {
  const start = inRange("from", from, -WORLD_EDGE, WORLD_EDGE);
  const end = inRange("to", to, -WORLD_EDGE, WORLD_EDGE);
  const delta = vecBy((axis) => end[axis] - start[axis]);
  const length = Math.sqrt(dot(delta, delta));
  if (length > MOST_LENGTH) refuse("the ray's length", length, `at most ${MOST_LENGTH} cubes`);
  return new Ray(source, start, delta).walk();
}

/** A ray is at from + time * delta, for a time from 0 to 1. */
class Ray {
  readonly #source: Source;
  readonly #from: Vec;
  readonly #delta: Vec;
  readonly #cell: Vec;
  /** The last prism was passable. */
  #inOpen = false;
  /** Of the last face through which the ray left the open. */
  #normal = ZERO;

  constructor(source: Source, from: Vec, delta: Vec) {
    this.#source = source;
    this.#from = from;
    this.#delta = delta;
    this.#cell = vecBy((axis) => {
      // A ray that starts on a side starts behind it, and crosses it at time 0.
      const start = delta[axis] > 0 ? Math.ceil(from[axis]) - 1 : Math.floor(from[axis]);
      return Math.min(Math.max(start, -WORLD_EDGE), WORLD_EDGE - 1) | 0;
    });
  }

  walk(): RayEnd {
    const cubes = new Reader(this.#source);
    const cell = this.#cell;
    const leaves = vecBy((axis) => this.#timeToLeave(axis));
    for (let entry: Crossing = { time: 0, axis: undefined }; ;) {
      const time = Math.min(leaves[X], leaves[Y], leaves[Z], 1);
      const axis = time === 1 ? undefined : time === leaves[X] ? X : time === leaves[Y] ? Y : Z;
      const exit: Crossing = { time, axis };
      const cube = cubes.cube(cell);
      if (cube === undefined) return { outcome: "missing", position: toVec3(cell), point: this.#pointAt(entry) };
      if (cube === AIR) {
        this.#inOpen = true;
      } else {
        const hit = this.#crossCube(cube, entry, exit);
        if (hit) return hit;
      }
      if (axis === undefined) return { outcome: "clear" };
      cell[axis] += sign(this.#delta[axis]);
      leaves[axis] = this.#timeToLeave(axis);
      entry = exit;
    }
  }

  /** It is worked out afresh for each cube, so that no error adds up along the ray. */
  #timeToLeave(axis: Axis): number {
    const delta = this.#delta[axis];
    return delta === 0 ? 1 : (this.#cell[axis] + (delta > 0 ? 1 : 0) - this.#from[axis]) / delta;
  }

  #crossCube(cube: Cube, entry: Crossing, exit: Crossing): RayEnd | undefined {
    const side = entry.axis === undefined ? ZERO : along(entry.axis, -sign(this.#delta[entry.axis]));
    const { cut, first, second } = split(cube);
    if (!cut) return this.#crossPrism(first, side, entry, exit.time);
    const start = sideOf(cut, this.#from, this.#cell);
    const rate = dot(cut.normal, this.#delta);
    const entersSecond = this.#inSecond(cut.normal, start, rate, entry, false);
    const leavesSecond = this.#inSecond(cut.normal, start, rate, exit, true);
    const [before, after] = entersSecond ? [second, first] : [first, second];
    if (entersSecond === leavesSecond) return this.#crossPrism(before, side, entry, exit.time);
    const time = rate === 0 ? entry.time : Math.min(Math.max(-start / rate, entry.time), exit.time);
    const { normal } = entersSecond ? cut : flipped(cut);
    return (
      this.#crossPrism(before, side, entry, time) ??
      this.#crossPrism(after, normal, { time, axis: undefined }, exit.time)
    );
  }

  /** Whether the ray is in a cut's second prism as it enters or leaves the cube. Its side is start + time * rate. */
  #inSecond(normal: Readonly<Vec>, start: number, rate: number, at: Crossing, leaving: boolean): boolean {
    if (at.axis !== undefined && normal[at.axis] !== 0) {
      // One prism has this whole side of the cube, so rounding cannot open a crack.
      const headsForSecond = normal[at.axis] * this.#delta[at.axis] > 0;
      return headsForSecond === leaving;
    }
    if (rate === 0 && start !== 0) return start > 0;
    if (rate !== 0 && -start / rate !== at.time) return -start / rate < at.time ? rate > 0 : rate < 0;
    // The ray is on the cut. An axis that it crosses earlier has taken it to one side.
    for (const axis of AXES) {
      const lead = normal[axis] * this.#delta[axis];
      if (lead !== 0 && (rate === 0 || axis < (at.axis ?? X))) return lead > 0;
    }
    return rate <= 0;
  }

  /** Takes the ray in through a face of a prism, and on until a time. It returns the hit, if that is one. */
  #crossPrism(material: number, face: Readonly<Vec>, entry: Crossing, until: number): RayEnd | undefined {
    if (this.#source.passable(material)) {
      this.#inOpen = true;
      return undefined;
    }
    if (this.#inOpen) this.#normal = face;
    this.#inOpen = false;
    if (until === 0) return undefined; // The prism lies behind the start.
    const position = toVec3(this.#cell);
    return { outcome: "hit", position, material, point: this.#pointAt(entry), normal: unit(this.#normal) };
  }

  /** Keeps the point within the present cube, and exactly on the side that it crosses. */
  #pointAt(at: Crossing): Vec3 {
    const point = vecBy((axis) => {
      const low = this.#cell[axis];
      if (axis === at.axis) return this.#delta[axis] > 0 ? low : low + 1;
      return Math.min(Math.max(this.#from[axis] + at.time * this.#delta[axis], low), low + 1);
    });
    return toVec3(point);
  }
}
