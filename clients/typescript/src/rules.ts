import { create } from "@bufbuild/protobuf";
import { list, text, uint32 } from "./arguments.js";
import * as wire from "./gen/frametide/v1/world_pb.js";
import { checkOptions, type Keys } from "./known-options.js";

/**
 * What signed players may do in a world. What is not listed is denied. An entry is a name or, if it ends in a slash, all
 * names that begin with it. `*` is every name, and `{player}` stands for the player's id.
 */
export interface PlayerRules {
  /** The ids of those who may join. Empty admits any. */
  readonly allowed?: readonly string[];
  /** 0 for no limit. */
  readonly maxPlayers?: number;
  /** Variables. */
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  /** Topics. */
  readonly listen?: readonly string[];
  readonly emit?: readonly string[];
  /** Methods. */
  readonly call?: readonly string[];
  /** They may change cubes. */
  readonly edit?: boolean;
  /** The server holds a variable for each player, named by this and the id: "here", or "away" during a grace. */
  readonly presencePrefix?: string;
}

/** What a persistent world saves beside its cubes. With it, the world also keeps its clocks. */
export interface SavedState {
  /** Entries as in {@link PlayerRules}, without `{player}`. A held value is never saved. */
  readonly variables?: readonly string[];
}

const RULE_KEYS: Keys<PlayerRules> = {
  allowed: true,
  maxPlayers: true,
  read: true,
  write: true,
  listen: true,
  emit: true,
  call: true,
  edit: true,
  presencePrefix: true,
};
const SAVED_KEYS: Keys<SavedState> = { variables: true };

function names(what: string, entries: readonly string[] = []): string[] {
  return list(what, entries).map((entry) => text(`an entry of ${what}`, entry));
}

export function encodeRules(rules: PlayerRules): wire.PlayerRules {
  checkOptions("players", rules, RULE_KEYS);
  return create(wire.PlayerRulesSchema, {
    allowed: names("allowed", rules.allowed),
    maxPlayers: uint32("maxPlayers", rules.maxPlayers ?? 0),
    read: names("read", rules.read),
    write: names("write", rules.write),
    listen: names("listen", rules.listen),
    emit: names("emit", rules.emit),
    call: names("call", rules.call),
    edit: rules.edit,
    presencePrefix: text("presencePrefix", rules.presencePrefix ?? ""),
  });
}

export function decodeRules(rules: wire.PlayerRules): Required<PlayerRules> {
  const { allowed, maxPlayers, read, write, listen, emit, call, edit, presencePrefix } = rules;
  return { allowed, maxPlayers, read, write, listen, emit, call, edit, presencePrefix };
}

export function encodeSaved(saved: SavedState): wire.Saved {
  checkOptions("saved", saved, SAVED_KEYS);
  return create(wire.SavedSchema, { variables: names("the saved variables", saved.variables) });
}
