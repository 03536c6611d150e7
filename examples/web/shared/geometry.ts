import type { Box, Vec3 } from "frametide";
import { MAX_FALL_SPEED, MAX_SPEED, REACH } from "./tuning.js";

export const BODY_SIZE: Vec3 = { x: 0.625, y: 1.75, z: 0.625 };
export const EYE_HEIGHT = 1.55;

export function offset({ x, y, z }: Vec3, dx: number, dy: number, dz: number): Vec3 {
  return { x: x + dx, y: y + dy, z: z + dz };
}

export function distance(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

export function middleOf(cube: Vec3): Vec3 {
  return offset(cube, 0.5, 0.5, 0.5);
}

export function eyeOf(feet: Vec3): Vec3 {
  return offset(feet, 0, EYE_HEIGHT, 0);
}

export function bodyOf(feet: Vec3): Box {
  return { min: offset(feet, -BODY_SIZE.x / 2, 0, -BODY_SIZE.z / 2), size: BODY_SIZE };
}

export function isInReach(feet: Vec3, cube: Vec3): boolean {
  return distance(eyeOf(feet), middleOf(cube)) <= REACH;
}

export function overlaps({ min, size }: Box, cube: Vec3): boolean {
  return (["x", "y", "z"] as const).every((axis) => min[axis] < cube[axis] + 1 && min[axis] + size[axis] > cube[axis]);
}

/** Returns the least time in which the referee lets a player go straight from one point to another. */
export function travelMs(from: Vec3, to: Vec3): number {
  const [across, rise] = [Math.hypot(to.x - from.x, to.z - from.z), to.y - from.y];
  return 1000 * Math.max(across / MAX_SPEED, rise / MAX_SPEED, -rise / MAX_FALL_SPEED);
}

/** Returns a point just off the ground, which a ray can start from or end at. */
export function ankleOf(feet: Vec3): Vec3 {
  return offset(feet, 0, 0.1, 0);
}

/** Returns the rays that must be clear for a player to go straight from one point to another. */
export function raysOfMove(from: Vec3, to: Vec3): (readonly [Vec3, Vec3])[] {
  return [ankleOf, eyeOf].map((pointOf) => [pointOf(from), pointOf(to)]);
}
