import { add, edit, getCube, prisms, splitCube, type Cube } from "frametide";
import { bodyOf, overlaps } from "../../shared/geometry.js";
import { BLOCKS, keysOf } from "../../shared/items.js";
import { Round } from "../../shared/state.js";
import { parseChoice, parseCube, parseInteger } from "../parse.js";
import { refuse, spend, type Rule } from "../table.js";
import { isEmpty } from "./dig.js";
import { checkReach, toolCooldown } from "./reach.js";

const TAKEN = "Something is there already.";

function slopeOf(turns: number, solid: number, empty: number): Cube {
  if (turns === 1) return prisms("x<y", empty, solid);
  return prisms(turns === 0 ? "y+z<1" : turns === 2 ? "y<z" : "x+y<1", solid, empty);
}

/** Returns what a cube becomes. A slope needs all of it to be empty, and a whole block fills whatever is. */
function builtIn(found: Cube, material: number, slope: number | undefined): Cube {
  if (isEmpty(found)) return slope === undefined ? material : slopeOf(slope, material, found);
  const { cut, first, second } = splitCube(found);
  if (!cut || slope !== undefined || !(isEmpty(first) || isEmpty(second))) refuse(TAKEN);
  return prisms(cut, isEmpty(first) ? material : first, isEmpty(second) ? material : second);
}

export const build: Rule = async (table, player, request) => {
  const at = parseCube(request.at);
  const item = parseChoice("block", request.block, keysOf(BLOCKS));
  const slope = request.slope === undefined ? undefined : parseInteger("slope", request.slope, 0, 3);
  await checkReach(table, player, at);
  const poses = await Promise.all(table.players.map((each) => table.findPose(each)));
  if (poses.some((pose) => pose && overlaps(bodyOf(pose), at))) refuse("Somebody is standing there.");
  const { value: found } = await table.session.run(getCube(at));
  await table.commit(
    ...spend(player, { item, count: 1 }, `You have no ${item}.`),
    toolCooldown(player),
    { task: edit({ at, cube: builtIn(found, BLOCKS[item], slope), expect: found }), otherwise: TAKEN },
    add(Round.built, 1),
  );
};
