import { jsonOf, type Handler, type Session } from "frametide";
import type { Method } from "../shared/calls.js";
import { ONLINE } from "../shared/state.js";
import { Variables } from "../shared/variables.js";
import { build } from "./rules/build.js";
import { say } from "./rules/chat.js";
import { chill, CHILL } from "./rules/cold.js";
import { craft } from "./rules/craft.js";
import { dig } from "./rules/dig.js";
import { feed } from "./rules/feed.js";
import { join } from "./rules/join.js";
import { move } from "./rules/move.js";
import { answer, offer } from "./rules/trade.js";
import { Refusal, refuse, Table, type Rule } from "./table.js";

export const RULES: Readonly<Record<Method, Rule>> = { join, move, dig, build, craft, feed, offer, answer, say };

/** A player gets one call of a rule at a time, which bounds the work that a flood can cause. */
function handlerOf(table: Table, rule: Rule): Handler {
  const busy = new Set<string>();
  return async (request, { sender: { player } }) => {
    if (!player) refuse("Only signed players play.");
    if (busy.has(player)) refuse("Not so fast.");
    busy.add(player);
    try {
      return await rule(table, player, jsonOf(request) ?? {});
    } catch (error) {
      if (error instanceof Refusal || table.session.error) throw error;
      console.error(`The rule "${rule.name}" failed:`, error);
      refuse("Something went wrong.");
    } finally {
      busy.delete(player);
    }
  };
}

/**
 * Decides the players' calls until the session ends, and rejects with the cause. Calls go to the newest referee, so a
 * second takes over at once, and the first takes over again if that one ends.
 */
export async function runReferee(session: Session, onReady?: () => void): Promise<void> {
  const presence = new Variables();
  const table = new Table(session, presence);
  const serve = async (): Promise<void> => {
    const rules = Object.entries(RULES).map(([method, rule]) => session.serve(method, handlerOf(table, rule)));
    const serves = await Promise.all([...rules, session.serve(CHILL, () => chill(table))]);
    onReady?.();
    await Promise.all(serves.map(({ result }) => result));
  };
  await Promise.all([presence.follow(session, ONLINE), serve()]);
}
