import { AIR, edit, get, prisms, raycast, set, spawn, transaction, whenAll } from "frametide";
import type { Cube, Fill, Session, Vec3 } from "frametide";
import { offset } from "../shared/geometry.js";
import { Sky } from "../shared/state.js";
import { CAMP_RADIUS, FIRE, Material } from "../shared/world.js";
import { coldBeat } from "./rules/cold.js";
import { rounds } from "./rules/round.js";
import { dayAndNight } from "./rules/sky.js";

type Offset = [x: number, y: number, z: number];

/** Outcrops of ore and piles of logs, by their distance east and south of the fire. The best are out in the cold. */
// prettier-ignore
const DEPOSITS: readonly (readonly [material: number, x: number, z: number])[] = [
  [Material.coal, 1, -11], [Material.coal, 11, -3], [Material.coal, 0, 15], [Material.coal, 4, -24],
  [Material.coal, 22, 4], [Material.coal, 24, -18], [Material.coal, 16, 24], [Material.coal, -8, -34],
  [Material.bark, 7, -8], [Material.bark, -3, -17], [Material.bark, 18, 14],
  [Material.gold, -24, 10], [Material.gold, 36, -28], [Material.gold, 40, 26],
];

/** Fills a box whose corners are given from the fire. */
function fill(cube: Cube, from: Offset, to: Offset = from): Fill {
  return { at: offset(FIRE, ...from), to: offset(FIRE, ...to), cube };
}

const EDGE = CAMP_RADIUS;

/** A deck with a hearth, a windbreak, and a ramp to the north and to the south. */
const CAMP: readonly Fill[] = [
  fill(Material.planks, [-EDGE, -4, -EDGE], [EDGE, -1, EDGE]),
  fill(AIR, [-EDGE, 0, -EDGE], [EDGE, EDGE, EDGE]),
  fill(Material.brick, [-1, -1, -1], [1, -1, 1]),
  fill(Material.embers, [0, 0, 0]),
  fill(Material.glass, [-EDGE, 0, -EDGE], [-EDGE, 1, -1]),
  ...[1, 2, 3].flatMap((step) => [
    fill(Material.planks, [0, -4, -EDGE - step], [3, -step, -EDGE - step]),
    fill(Material.planks, [0, -4, EDGE + step], [3, -step, EDGE + step]),
    fill(prisms("y<z", Material.planks, AIR), [0, -step, -EDGE - step], [3, -step, -EDGE - step]),
    fill(prisms("y+z<1", Material.planks, AIR), [0, -step, EDGE + step], [3, -step, EDGE + step]),
  ]),
];

function outcrop(ground: Vec3, cube: number): Fill[] {
  return [
    { at: ground, to: offset(ground, 1, 1, 1), cube },
    { at: offset(ground, 0, 2, 0), cube },
  ];
}

async function findDeposits(session: Session): Promise<Fill[]> {
  const rays = DEPOSITS.map(([, x, z]) =>
    raycast(offset(FIRE, x + 0.5, 60, z + 0.5), offset(FIRE, x + 0.5, -60, z + 0.5)),
  );
  const { results } = await session.run(whenAll(...rays));
  return DEPOSITS.flatMap(([material], i) => {
    const hit = results[i]?.hit;
    return hit ? outcrop(hit.position, material) : [];
  });
}

/** Makes the camp and starts the world's own tasks, unless that has been done. `decorate` adds the scenery. */
export async function setUp(session: Session, decorate?: (session: Session) => Promise<void>): Promise<void> {
  const { value: began } = await session.run(get(Sky.began));
  if (began !== undefined) return;
  const deposits = await findDeposits(session);
  await decorate?.(session);
  await session.run(edit(CAMP));
  await session.run(
    transaction(
      set(Sky.began, session.now.scaled.ms),
      spawn(dayAndNight, { key: "sky", saved: true }),
      spawn(rounds(deposits), { key: "rounds", saved: true }),
      spawn(coldBeat, { key: "cold", saved: true }),
    ),
  );
}
