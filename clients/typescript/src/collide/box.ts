import type { Vec3 } from "../chunks/space.js";
import { along, AXES, inRange, Reader, sign, toVec3, unit, vecBy, WORLD_EDGE, X, Y, Z } from "./space.js";
import type { Axis, Source, Vec } from "./space.js";
import { Obstacle, overlap, sweep, type Bounds } from "./sweep.js";

/**
 * A box's corner, size and motion are rounded to multiples of this, and it only ever moves along an axis or a diagonal.
 * So every sum is exact, and no error builds up that could sink it or catch it on a seam.
 */
const GRID = 2 ** -16;
/** These two bound the work of one move. They hold for each axis. */
const MOST_SIZE = 16;
const MOST_MOTION = 256;
/** How far a box goes along one axis before the others have their turn. */
const MOST_STEP = 0.25;
/** How far a box is pushed along each axis to get it out of a prism. */
const MOST_PUSH = 1;

const SIGNS = [0, 1, -1];
/** In the order in which they are tried. */
const PUSHES = SIGNS.flatMap((y) => SIGNS.flatMap((x) => SIGNS.map((z): Vec => [x, y, z]))).slice(1);

/** A box that is aligned with the axes. `min` is its lowest corner. */
export interface Box {
  readonly min: Vec3;
  readonly size: Vec3;
}

/** Where a box ended, and what it met. Each normal has length 1. */
export interface BoxEnd {
  readonly box: Box;
  /** The normal of the face that it ends on, if that looks up. */
  readonly ground: Vec3 | undefined;
  /** The normal of the last upright face that stopped or turned it. */
  readonly wall: Vec3 | undefined;
  /** And of the last face that looks down. */
  readonly ceiling: Vec3 | undefined;
  /** It is in, on or was stopped by a chunk that the view lacks. */
  readonly missing: boolean;
  /** It began too deep in the solid to be pushed out, and so has not moved. */
  readonly stuck: boolean;
}

export function moveBox(source: Source, box: Box, motion: Vec3): BoxEnd {
  const min = nearestOnGrid(inRange("the box's corner", box.min, -WORLD_EDGE, WORLD_EDGE));
  const size = nearestOnGrid(inRange("the box's size", box.size, GRID, MOST_SIZE));
  const way = nearestOnGrid(inRange("the motion", motion, -MOST_MOTION, MOST_MOTION));
  return new Mover(source, { min, size }).move(way);
}

function downToGrid(x: number): number {
  return Math.floor(x / GRID) * GRID;
}

function nearestOnGrid(vec: Vec): Vec {
  return vecBy((axis) => downToGrid(vec[axis] + GRID / 2));
}

function moved({ min, size }: Bounds, direction: Vec, distance: number): Bounds {
  return { min: vecBy((axis) => min[axis] + direction[axis] * distance), size };
}

/** One move of one box. */
class Mover {
  readonly #cubes: Reader;
  #box: Bounds;
  #wall: Vec3 | undefined;
  #ceiling: Vec3 | undefined;
  #missing = false;

  constructor(source: Source, box: Bounds) {
    this.#cubes = new Reader(source);
    this.#box = box;
  }

  move(motion: Vec): BoxEnd {
    const isFree = this.#pushOut();
    const stuck = !isFree && !this.#missing;
    if (isFree) this.#travel(motion);
    const ground = isFree ? this.#findGround() : undefined;
    const box = { min: toVec3(this.#box.min), size: toVec3(this.#box.size) };
    return { box, ground, wall: this.#wall, ceiling: this.#ceiling, missing: this.#missing, stuck };
  }

  /** Frees a box that begins in a prism, such as after an edit. It returns whether the box may move. */
  #pushOut(): boolean {
    const obstacle = overlap(this.#cubes, this.#box);
    if (obstacle === Obstacle.Nothing) return true;
    this.#missing = obstacle === Obstacle.MissingCube;
    if (this.#missing) return false;
    for (let distance = GRID; distance <= MOST_PUSH; distance *= 2) {
      for (const direction of PUSHES) {
        const pushed = moved(this.#box, direction, distance);
        if (overlap(this.#cubes, pushed) !== Obstacle.Nothing) continue;
        this.#box = pushed;
        return true;
      }
    }
    return false;
  }

  #travel(motion: Vec): void {
    const steps = Math.ceil(Math.max(...motion.map(Math.abs)) / MOST_STEP);
    const doneAfter = (count: number, axis: Axis): number => downToGrid((motion[axis] * count) / steps);
    for (let i = 1; i <= steps; i++) {
      const step = vecBy((axis) => doneAfter(i, axis) - doneAfter(i - 1, axis));
      this.#slide(Y, Math.max(step[Y], 0));
      const level = this.#box.min[Y];
      this.#slide(X, step[X]);
      this.#slide(Z, step[Z]);
      // Taking back the climb keeps the box from flying off the top of a slope.
      const climbed = Math.max(this.#box.min[Y] - level, 0);
      this.#slide(Y, Math.min(step[Y], 0) - climbed);
    }
  }

  /** Moves the box along an axis. Each cut that it meets adds an axis to its direction, so it turns at most twice. */
  #slide(axis: Axis, amount: number): void {
    const direction = along(axis, sign(amount));
    const isFalling = direction[Y] < 0;
    for (let turns = 0, left = Math.abs(amount); left > 0; turns++) {
      const { distance, obstacle, normal } = sweep(this.#cubes, this.#box, direction, left);
      const gone = downToGrid(distance);
      this.#box = moved(this.#box, direction, gone);
      left -= gone;
      this.#missing ||= obstacle === Obstacle.MissingCube;
      if (obstacle === Obstacle.MissingCube || obstacle === Obstacle.Nothing || isFalling) return;
      // After a turn the box can meet an edge head-on, whose normal may be that of a hidden face.
      if (turns === 0) this.#noteFace(normal);
      const turn = AXES.find((each) => direction[each] === 0 && normal[each] !== 0);
      if (turn === undefined) return;
      direction[turn] = normal[turn];
      if (normal[Y] <= 0) left = downToGrid(left / 2);
    }
  }

  #noteFace(normal: Readonly<Vec>): void {
    if (normal[Y] === 0) this.#wall = unit(normal);
    else if (normal[Y] < 0) this.#ceiling = unit(normal);
  }

  #findGround(): Vec3 | undefined {
    const { obstacle, normal } = sweep(this.#cubes, this.#box, along(Y, -1), GRID);
    this.#missing ||= obstacle === Obstacle.MissingCube;
    return obstacle === Obstacle.CutFace || obstacle === Obstacle.SideFace ? unit(normal) : undefined;
  }
}
