import { AIR } from "../chunks/cube.js";
import { along, AXES, dot, flipped, sideOf, split, vecBy, X, Y, Z, ZERO } from "./space.js";
import type { Plane, Reader, Vec } from "./space.js";

/** What stops a box. Of two at the same distance the higher counts, and of two equal ones the first by y, z and x. */
export enum Obstacle {
  Nothing,
  CutFace,
  MissingCube,
  SideFace,
}

/** How far a box can go, and what is there. The components of `normal` are -1, 0 or 1. */
export interface Contact {
  readonly distance: number;
  readonly obstacle: Obstacle;
  readonly normal: Readonly<Vec>;
}

export interface Bounds {
  readonly min: Readonly<Vec>;
  readonly size: Readonly<Vec>;
}

const SIDES: readonly Plane[] = AXES.flatMap((axis) => [
  { normal: along(axis, -1), offset: 0 },
  { normal: along(axis, 1), offset: 1 },
]);

/** Returns the highest obstacle that is within a box. One that only touches it is not. */
export function overlap(cubes: Reader, box: Bounds): Obstacle {
  return sweep(cubes, box, ZERO, 1).obstacle;
}

/** Returns the first contact of a box that moves by direction * distance. The direction's components are -1, 0 or 1. */
export function sweep(cubes: Reader, box: Bounds, direction: Readonly<Vec>, distance: number): Contact {
  const low = vecBy((axis) => Math.floor(box.min[axis] + Math.min(direction[axis] * distance, 0)));
  const end = vecBy((axis) => Math.ceil(box.min[axis] + box.size[axis] + Math.max(direction[axis] * distance, 0)));
  let first: Contact = { distance, obstacle: Obstacle.Nothing, normal: ZERO };
  for (let y = low[Y]; y < end[Y]; y++) {
    for (let z = low[Z]; z < end[Z]; z++) {
      for (let x = low[X]; x < end[X]; x++) {
        const contact = meetCube(cubes, [x, y, z], box, direction);
        if (!contact || contact.distance >= distance) continue;
        const winsTie = contact.distance === first.distance && contact.obstacle > first.obstacle;
        if (contact.distance < first.distance || winsTie) first = contact;
      }
    }
  }
  return first;
}

/**
 * Returns the contact of a box with the solid part of one cube, however far ahead. The two overlap while the box reaches
 * within each of the cube's six sides, and within its cut.
 */
function meetCube(cubes: Reader, cell: Vec, box: Bounds, direction: Readonly<Vec>): Contact | undefined {
  const cube = cubes.cube(cell);
  if (cube === AIR) return undefined;
  const { cut, first, second } = split(cube ?? AIR);
  const firstIsSolid = cube === undefined || !cubes.source.passable(first);
  const secondIsSolid = cube === undefined || !cubes.source.passable(second);
  if (!firstIsSolid && !secondIsSolid) return undefined;

  // The stretch of the box's way over which it reaches within the planes so far.
  let enter: Contact = { distance: -Infinity, obstacle: Obstacle.SideFace, normal: ZERO };
  let leave = Infinity;
  const clip = (plane: Plane, obstacle: Obstacle): void => {
    const { normal } = plane;
    let gap = sideOf(plane, box.min, cell);
    for (const axis of AXES) gap += Math.min(normal[axis], 0) * box.size[axis];
    const closing = -dot(normal, direction);
    if (closing > 0 && gap / closing > enter.distance) enter = { distance: gap / closing, obstacle, normal };
    else if (closing < 0) leave = Math.min(leave, gap / closing);
    else if (closing === 0 && gap >= 0) leave = 0;
  };
  // The cut comes first so that it wins a tie: at the foot of a slope the box meets the slope.
  if (cut && firstIsSolid !== secondIsSolid) clip(firstIsSolid ? cut : flipped(cut), Obstacle.CutFace);
  for (const side of SIDES) clip(side, Obstacle.SideFace);
  if (leave <= Math.max(enter.distance, 0)) return undefined;
  return cube === undefined ? { ...enter, obstacle: Obstacle.MissingCube } : enter;
}
