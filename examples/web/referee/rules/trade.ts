// An offer moves nothing. Accepting it checks both bags, swaps the items and removes the offer, all at once.
import { add, check, delay, jsonOf, sequence, set, spawn, variable } from "frametide";
import { ITEMS, type Stack } from "../../shared/items.js";
import { bagOf, offersTo, type Terms } from "../../shared/state.js";
import { MAX_TRADE_COUNT, OFFER_MS, TALK_COOLDOWN_MS } from "../../shared/tuning.js";
import { malformed, parseChoice, parseInteger } from "../parse.js";
import { cooldown, refuse, spend, type Rule, type Table } from "../table.js";

function parseStack(value: unknown, least: number): Stack {
  const { item, count } = jsonOf(value) ?? malformed("items");
  return { item: parseChoice("item", item, ITEMS), count: parseInteger("count", count, least, MAX_TRADE_COUNT) };
}

/** A gift asks for 0 of something. */
function parseTerms({ give, take }: Record<string, unknown>): Terms {
  return { give: parseStack(give, 1), take: parseStack(take, 0) };
}

function parsePartner(table: Table, player: string, value: unknown): string {
  return table.players.find((other) => other === value && other !== player) ?? refuse("There is no such other player.");
}

export const offer: Rule = async (table, player, request) => {
  const terms = parseTerms(request);
  const name = offersTo(parsePartner(table, player, request.to)) + player;
  const { item, count } = terms.give;
  await table.commit(
    { task: check(variable(bagOf(player, item)).atLeast(count)), otherwise: `You need ${count} ${item}.` },
    cooldown(`offer/${player}`, TALK_COOLDOWN_MS),
    set(name, terms),
    spawn(sequence(delay(OFFER_MS), set(name, undefined)), { key: name, replace: true, saved: true }),
  );
};

export const answer: Rule = async (table, player, request) => {
  const terms = parseTerms(request);
  const from = parsePartner(table, player, request.from);
  const name = offersTo(player) + from;
  const { give, take } = terms;
  const swap = [
    ...spend(from, give, "They no longer have that."),
    ...spend(player, take),
    add(bagOf(player, give.item), give.count),
    add(bagOf(from, take.item), take.count),
  ];
  await table.commit(
    // The answer repeats the terms, so nobody can change them just before it arrives.
    { task: check(variable(name).equals(terms)), otherwise: "That offer is no longer open." },
    set(name, undefined),
    ...(request.accept === true ? swap : []),
  );
};
