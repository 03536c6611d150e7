// This folder ports the Go package internal/collide, operation for operation, so that every client rounds alike.
import { refuse } from "../arguments.js";
import type { Chunk } from "../chunks/chunk.js";
import { MOST_MATERIAL, type Cube } from "../chunks/cube.js";
import { CHUNK_SIDE, type Vec3 } from "../chunks/space.js";

/** A point, a direction or a cube's position, by axis. */
export type Vec = [x: number, y: number, z: number];
export type Axis = 0 | 1 | 2;

export const [X, Y, Z] = [0, 1, 2] as const;
export const AXES = [X, Y, Z] as const;
export const ZERO: Readonly<Vec> = [0, 0, 0];

/** How far the world reaches from the origin along each axis, in cubes. */
export const WORLD_EDGE = 2 ** 30;

/** The part of a world that is at hand. */
export interface Source {
  /** Returns nothing for a chunk that the source lacks. */
  chunk(position: Vec3): Chunk | undefined;
  /** True of air too. */
  passable(material: number): boolean;
}

/** Looks up cubes, and keeps the last chunk since the next cube is most often in it. */
export class Reader {
  readonly source: Source;
  #chunk: Chunk | undefined;

  constructor(source: Source) {
    this.source = source;
  }

  cube([x, y, z]: Readonly<Vec>): Cube | undefined {
    const last = this.#chunk?.position;
    if (last?.x !== x >> 4 || last.y !== y >> 4 || last.z !== z >> 4) {
      this.#chunk = this.source.chunk({ x: x >> 4, y: y >> 4, z: z >> 4 });
    }
    const within = CHUNK_SIDE - 1;
    return this.#chunk?.uncheckedAt(x & within, y & within, z & within);
  }
}

/** Bounds the points p of a unit cube with dot(normal, p) < offset. */
export interface Plane {
  readonly normal: Readonly<Vec>;
  readonly offset: number;
}

/** The plane that bounds the first prism of each cut. A whole cube has none. */
const CUT_PLANES: readonly (Plane | undefined)[] = [
  undefined,
  { normal: [1, -1, 0], offset: 0 },
  { normal: [1, 1, 0], offset: 1 },
  { normal: [0, 1, -1], offset: 0 },
  { normal: [0, 1, 1], offset: 1 },
  { normal: [-1, 0, 1], offset: 0 },
  { normal: [1, 0, 1], offset: 1 },
];

/** Like `splitCube`, with the cut as a plane. */
export function split(cube: Cube): { cut: Plane | undefined; first: number; second: number } {
  const cut = CUT_PLANES[cube >>> 24];
  return { cut, first: cube & MOST_MATERIAL, second: (cut ? cube >>> 12 : cube) & MOST_MATERIAL };
}

/** Returns the plane that bounds the other side. Unlike -x, 0 - x is never a negative zero. */
export function flipped({ normal, offset }: Plane): Plane {
  return { normal: vecBy((axis) => 0 - normal[axis]), offset: 0 - offset };
}

/** It is negative if a point is within the plane of the cube at `cell`, and 0 if it is on that plane. */
export function sideOf({ normal, offset }: Plane, point: Readonly<Vec>, cell: Readonly<Vec>): number {
  return dot(normal, [point[X] - cell[X], point[Y] - cell[Y], point[Z] - cell[Z]]) - offset;
}

export function dot(a: Readonly<Vec>, b: Readonly<Vec>): number {
  return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z];
}

export function vecBy(coordinate: (axis: Axis) => number): Vec {
  return [coordinate(X), coordinate(Y), coordinate(Z)];
}

export function along(axis: Axis, length: number): Vec {
  const direction: Vec = [0, 0, 0];
  direction[axis] = length;
  return direction;
}

export function sign(x: number): number {
  return x < 0 ? -1 : 1;
}

export function toVec3([x, y, z]: Readonly<Vec>): Vec3 {
  return { x, y, z };
}

/** Scales the normal of a side or of a cut to length 1. */
export function unit(normal: Readonly<Vec>): Vec3 {
  return toVec3(dot(normal, normal) < 2 ? normal : vecBy((axis) => normal[axis] * Math.SQRT1_2));
}

export function inRange(what: string, { x, y, z }: Vec3, least: number, most: number): Vec {
  const vec: Vec = [x, y, z];
  for (const axis of AXES) {
    const value = vec[axis];
    if (!(Number.isFinite(value) && value >= least && value <= most)) {
      refuse(`${"xyz".charAt(axis)} of ${what}`, value, `from ${least} to ${most}`);
    }
  }
  return vec;
}
