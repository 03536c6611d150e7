// The terrain has no trees or buildings. These are ordinary edits, so players can dig them away.
import { AIR, edit, loadChunks, loadScene, prisms, splitCube } from "frametide";
import type { Chunk, Cube, Fill, Session, Vec3 } from "frametide";
import { distance } from "../shared/geometry.js";
import { FIRE, LIGHTHOUSE, Material } from "../shared/world.js";

/** Woods reach this many cores from the lighthouse. */
const CORES = 4;
/** No tree stands this near the fire. */
const CLEARING = 20;

/** Returns a number from 0 to 1 that depends only on its arguments. */
function chance(x: number, z: number, salt: number): number {
  let hash = Math.imul(x, 0x27d4eb2d) ^ Math.imul(z, 0x165667b1) ^ Math.imul(salt, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return (Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
}

/** Fills a box about a tree's foot. */
function box({ x, y, z }: Vec3, xs: number[], ys: number[], zs: number[], cube: Cube): Fill {
  const corner = (pick: typeof Math.min): Vec3 => ({ x: x + pick(...xs), y: y + pick(...ys), z: z + pick(...zs) });
  return { at: corner(Math.min), to: corner(Math.max), cube };
}

/** A square layer with a slope along each side, which faces up or down. */
function tier(foot: Vec3, y: number, radius: number, leaf: number, up = true): Fill[] {
  const [span, edge] = [[-radius, radius], radius + 1];
  return [
    box(foot, span, [y], span, leaf),
    box(foot, [edge], [y], span, up ? prisms("x+y<1", leaf, AIR) : prisms("x<y", leaf, AIR)),
    box(foot, [-edge], [y], span, up ? prisms("x<y", AIR, leaf) : prisms("x+y<1", AIR, leaf)),
    box(foot, span, [y], [edge], up ? prisms("y+z<1", leaf, AIR) : prisms("y<z", AIR, leaf)),
    box(foot, span, [y], [-edge], up ? prisms("y<z", leaf, AIR) : prisms("y+z<1", AIR, leaf)),
  ];
}

function pine(foot: Vec3, size: number): Fill[] {
  const radii = size > 0.5 ? [2, 1, 2, 1, 0, 1, 0, 0] : [1, 0, 1, 0, 0];
  return [
    box(foot, [0], [0, 2], [0], Material.bark),
    ...radii.flatMap((radius, level) => tier(foot, 3 + level, radius, Material.needles)),
    box(foot, [0], [3 + radii.length], [0], Material.needles),
  ];
}

function broadleaf(foot: Vec3, size: number, leaf: number): Fill[] {
  const [low, high] = size > 0.5 ? [4, 7] : [3, 5];
  return [
    box(foot, [0], [0, low], [0], Material.bark),
    ...tier(foot, low, 1, leaf, false),
    box(foot, [-2, 2], [low + 1, high - 1], [-1, 1], leaf),
    box(foot, [-1, 1], [low + 1, high - 1], [-2, 2], leaf),
    ...tier(foot, high, 1, leaf),
  ];
}

/** Returns the trees that stand in a chunk: at most one in each quarter of its footprint. */
function treesOf(chunk: Chunk): Fill[] {
  const { origin } = chunk;
  return [0, 1, 2, 3].flatMap((quarter) => {
    const roll = (salt: number): number => chance(origin.x + quarter, origin.z, salt);
    const [x, z] = [8 * (quarter & 1) + Math.floor(7 * roll(1)), 4 * (quarter & 2) + Math.floor(7 * roll(2))];
    for (let y = 14; y >= 0; y--) {
      const { first, second } = splitCube(chunk.at(x, y, z) ?? AIR);
      const ground = first || second;
      if (ground === AIR || chunk.at(x, y + 1, z) !== AIR) continue;
      const foot = { x: origin.x + x, y: origin.y + y, z: origin.z + z };
      if (distance(foot, FIRE) < CLEARING) break;
      if (ground === Material.moss && roll(3) < 0.62) return pine(foot, roll(4));
      if (ground !== Material.grass || roll(3) > 0.2) break;
      const leaf = roll(5) < 0.5 ? Material.leaves : roll(5) < 0.8 ? Material.amber : Material.rust;
      return broadleaf(foot, roll(4), leaf);
    }
    return [];
  });
}

async function plant(session: Session, center: Vec3): Promise<Fill[]> {
  const fills: Fill[] = [];
  for await (const chunk of session.start(loadChunks(center, 1)).chunks()) fills.push(...treesOf(chunk));
  return fills;
}

export async function addScenery(session: Session): Promise<void> {
  const cores = Array.from({ length: 2 * CORES + 1 }, (_, i) => 3 * (i - CORES));
  const [x, z] = [LIGHTHOUSE.x >> 4, LIGHTHOUSE.z >> 4];
  const woods = await Promise.all(cores.flatMap((i) => cores.map((j) => plant(session, { x: x + i, y: 0, z: z + j }))));
  await Promise.all(woods.filter((fills) => fills.length > 0).map((fills) => session.run(edit(fills))));
  await session.run(loadScene("lighthouse.vox", LIGHTHOUSE));
}
