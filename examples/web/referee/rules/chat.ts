// Players cannot emit, so every line comes through here: bounded, paced, and under its sender's own name.
import { emit } from "frametide";
import { CHAT, type ChatLine } from "../../shared/calls.js";
import { tidyLine } from "../../shared/text.js";
import { MAX_CHAT_LENGTH, TALK_COOLDOWN_MS } from "../../shared/tuning.js";
import { cooldown, refuse, type Rule } from "../table.js";

export const say: Rule = async (table, player, request) => {
  const text = tidyLine(request.text, MAX_CHAT_LENGTH) ?? refuse(`Say 1 to ${MAX_CHAT_LENGTH} characters.`);
  const line: ChatLine = { from: player, text };
  await table.commit(cooldown(`say/${player}`, TALK_COOLDOWN_MS), emit(CHAT, line));
};
