import { add, AIR, edit, getCube, splitCube, whenAll, type Cube, type Vec3 } from "frametide";
import { offset } from "../../shared/geometry.js";
import { YIELDS } from "../../shared/items.js";
import { bagOf, Round } from "../../shared/state.js";
import { Material, WATER_LEVEL } from "../../shared/world.js";
import { parseCube } from "../parse.js";
import { refuse, type Rule, type Table } from "../table.js";
import { checkReach, toolCooldown } from "./reach.js";

const GONE = "There is nothing there to dig.";

export function isEmpty(material: number): boolean {
  return material === AIR || material === Material.water;
}

function materialsOf(cube: Cube): number[] {
  const { first, second } = splitCube(cube);
  return [...new Set([first, second])];
}

/** Water does not flow, but it does fill a hole that is dug beside it. */
async function fillingOf(table: Table, at: Vec3): Promise<Cube> {
  if (at.y >= WATER_LEVEL) return AIR;
  const around = [at, offset(at, 0, 1, 0), ...[-1, 1].flatMap((d) => [offset(at, d, 0, 0), offset(at, 0, 0, d)])];
  const { results } = await table.session.run(whenAll(...around.map(getCube)));
  return results.some(({ value }) => materialsOf(value).includes(Material.water)) ? Material.water : AIR;
}

export const dig: Rule = async (table, player, request) => {
  const at = parseCube(request.at);
  await checkReach(table, player, at);
  const { value: found } = await table.session.run(getCube(at));
  if (materialsOf(found).every(isEmpty)) refuse(GONE);
  const items = materialsOf(found).flatMap((material) => YIELDS.get(material) ?? []);
  await table.commit(
    toolCooldown(player),
    // With `expect`, only one of two players who dig a cube gets it.
    { task: edit({ at, cube: await fillingOf(table, at), expect: found }), otherwise: GONE },
    ...items.map((item) => add(bagOf(player, item), 1)),
    add(Round.dug, 1),
  );
};
