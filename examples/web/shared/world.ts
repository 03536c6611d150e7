// The bay: its materials and its places.
import type { Material as Declared, Vec3 } from "frametide";

export const WORLD = "bay";
export const WATER_LEVEL = -8;
/** The origin of the lighthouse's scene. */
export const LIGHTHOUSE: Vec3 = { x: 22, y: -10, z: 92 };
/** Its lamp, whose material the scene knows only by its colour. */
export const LAMP_COLOR = 0xffd95a;
export const LAMP: Vec3 = { x: 13.5, y: 26.5, z: 88.5 };
/** The ship's way across the lake. */
export const VOYAGE = { from: { x: -48, y: WATER_LEVEL, z: 160 }, to: { x: 62, y: WATER_LEVEL, z: 147 } } as const;
/** The cube of the fire, in the middle of the camp. */
export const FIRE: Vec3 = { x: 83, y: -5, z: 146 };
/** The camp is paved this many cubes to each side of the fire. */
export const CAMP_RADIUS = 4;

/** The terrain's materials, and the game's own, which count down from the last. */
export const Material = {
  stone: 1,
  dirt: 2,
  grass: 3,
  moss: 4,
  sand: 5,
  snow: 6,
  water: 7,
  coal: 8,
  gold: 9,
  bark: 4095,
  needles: 4094,
  leaves: 4093,
  amber: 4092,
  rust: 4091,
  brick: 4090,
  planks: 4089,
  glass: 4088,
  embers: 4087,
} as const;

function declare(name: keyof typeof Material, rgb: number, a = 255): Declared {
  const color = { r: rgb >> 16, g: (rgb >> 8) & 255, b: rgb & 255, a };
  return { id: Material[name], name, color, transparent: a < 255, passable: name === "water" };
}

export const MATERIALS: readonly Declared[] = [
  declare("water", 0x4689c4, 140),
  declare("glass", 0xcfeaf5, 50),
  declare("bark", 0x6b4a32),
  declare("needles", 0x2f6b4a),
  declare("leaves", 0x6fa63c),
  declare("amber", 0xe8a92f),
  declare("rust", 0xd0602c),
  declare("brick", 0xb8513e),
  declare("planks", 0xb98f5c),
  declare("embers", 0x4a3a36),
];

function isWithin({ x, y, z }: Vec3, min: Vec3, max: Vec3): boolean {
  return x >= min.x && x <= max.x && y >= min.y && y <= max.y && z >= min.z && z <= max.z;
}

/** Players stay in this box, which bounds the chunks that they can add to the disk. */
export const BOUNDS = { min: { x: -64, y: -48, z: 0 }, max: { x: 192, y: 72, z: 256 } } as const;

export function isInBounds(point: Vec3): boolean {
  return isWithin(point, BOUNDS.min, BOUNDS.max);
}

/** Nobody digs or builds at the lighthouse, or in the camp, where players must be able to appear. */
export function isProtected(cube: Vec3): boolean {
  const isCamp =
    Math.max(Math.abs(cube.x - FIRE.x), Math.abs(cube.y - FIRE.y), Math.abs(cube.z - FIRE.z)) <= CAMP_RADIUS;
  return isCamp || isWithin(cube, { x: 0, y: -12, z: 72 }, { x: 40, y: 40, z: 118 });
}
