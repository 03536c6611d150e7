import { add, check, variable } from "frametide";
import { isInReach } from "../../shared/geometry.js";
import { Round, type Phase } from "../../shared/state.js";
import { FIRE_PER_FUEL, MAX_FIRE } from "../../shared/tuning.js";
import { FIRE } from "../../shared/world.js";
import { refuse, spend, type Rule, type Step } from "../table.js";

function notIn(phase: Phase): Step {
  return { task: check(variable(Round.phase).equals(phase).not()), otherwise: "Wait for the next round." };
}

export const feed: Rule = async (table, player) => {
  if (!isInReach(await table.pose(player), FIRE)) refuse("The fire is too far away.");
  await table.commit(
    notIn("won"),
    notIn("lost"),
    ...spend(player, { item: "fuel", count: 1 }, "You have no fuel. Craft it from coal and wood."),
    add(Round.fire, FIRE_PER_FUEL),
    { task: check(variable(Round.fire).atMost(MAX_FIRE)), otherwise: "The fire is full." },
  );
};
