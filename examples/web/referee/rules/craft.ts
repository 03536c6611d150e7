// A job is a saved task of the world's own. It ends once, whoever leaves and whatever restarts.
import { add, delay, sequence, set, spawn, transaction } from "frametide";
import { keysOf, RECIPES } from "../../shared/items.js";
import { bagOf, jobOf, type Job } from "../../shared/state.js";
import { parseChoice } from "../parse.js";
import { spend, type Rule } from "../table.js";

export const craft: Rule = async (table, player, request) => {
  const product = parseChoice("product", request.product, keysOf(RECIPES));
  const { needs, count, ms } = RECIPES[product];
  const job: Job = { product, endsAtMs: table.session.now.scaled.ms + ms };
  const work = sequence(delay(ms), transaction(add(bagOf(player, product), count), set(jobOf(player), undefined)));
  await table.commit(
    { task: spawn(work, { key: `craft/${player}`, saved: true }), otherwise: "You are crafting already." },
    ...needs.flatMap((stack) => spend(player, stack)),
    set(jobOf(player), job),
  );
};
