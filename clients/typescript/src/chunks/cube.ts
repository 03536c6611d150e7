import { choice, integer } from "../arguments.js";

/** Two prisms, each of a material from 0 to 4,095. A whole cube is just its material; {@link prisms} makes the rest. */
export type Cube = number;

/** An empty cube. */
export const AIR: Cube = 0;

const CUTS = ["x<y", "x+y<1", "y<z", "y+z<1", "z<x", "z+x<1"] as const;
export const MOST_MATERIAL = 0xfff;

/** The plane between a cube's prisms, named by where in the unit cube the first prism lies. */
export type Cut = (typeof CUTS)[number];

/** Returns a cube of two materials, where 0 is air: a slope is one prism of air. */
export function prisms(cut: Cut, first: number, second: number): Cube {
  const plane = choice("the cut", cut, CUTS);
  integer("the first material", first, 0, MOST_MATERIAL);
  integer("the second material", second, 0, MOST_MATERIAL);
  return first === second ? first : first | (second << 12) | (plane << 24);
}

/** Takes a cube apart. A whole one has no cut, and equal materials. */
export function splitCube(cube: Cube): { cut: Cut | undefined; first: number; second: number } {
  const cut = CUTS[(cube >>> 24) - 1];
  const first = cube & MOST_MATERIAL;
  return { cut, first, second: cut ? (cube >>> 12) & MOST_MATERIAL : first };
}
