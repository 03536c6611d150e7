// A world's rules, what it saves, its generator and its materials.

import { byID, h, render } from "./dom.js";
import { count, size } from "./format.js";

/** @import {Material, Rules, Settings} from "./api.js" */
/** @import {Child} from "./dom.js" */

/** @param {Settings | null} settings where null hides the panel */
export function showSettings(settings) {
  const rows = settings === null ? [] : rowsOf(settings).filter(Boolean);
  byID("settings-panel").hidden = rows.length === 0;
  render(byID("settings"), h("dl", {}, ...rows));
}

/**
 * @param {Settings} settings
 * @returns {Child[]}
 */
function rowsOf({ generator, persistent, storedBytes, saved, rules, materials, moreMaterials }) {
  return [
    generator !== "" && row("Generator", ...entries([generator])),
    persistent && row("Stored", size(storedBytes)),
    saved !== null && row("Saved variables", ...entries(saved)),
    ...(rules === null ? [] : ruleRows(rules)),
    materials.length > 0 && row("Materials", ...materials.map(materialItem), more(moreMaterials)),
  ];
}

/** @param {Rules} rules */
function ruleRows(rules) {
  return [
    row("Who may join", ...entries(rules.allowed, "any signed player"), more(rules.moreAllowed)),
    rules.maxPlayers > 0 && row("Most players", count(rules.maxPlayers)),
    row("Players read", ...entries(rules.read)),
    row("Players write", ...entries(rules.write)),
    row("Players listen to", ...entries(rules.listen)),
    row("Players emit", ...entries(rules.emit)),
    row("Players call", ...entries(rules.call)),
    row("Players edit cubes", rules.edit ? "yes" : "no"),
    rules.presencePrefix !== "" && row("Presence", ...entries([rules.presencePrefix])),
  ];
}

/**
 * @param {string} name
 * @param {Child[]} content
 */
const row = (name, ...content) => h("div", { key: name }, h("dt", {}, name), h("dd", {}, ...content));

/** @param {string[]} names */
const entries = (names, ifEmpty = "none") => (names.length === 0 ? [h("span.dim", {}, ifEmpty)] : names.map((name) => h("bdi.entry", {}, name)));

/** @param {number} left */
const more = (left) => left > 0 && h("span.dim", {}, `and ${count(left)} more`);

/** @param {Material} material */
function materialItem({ id, name, color, transparent, passable }) {
  const facts = [color, transparent && "transparent", passable && "passable"].filter(Boolean).join(" · ");
  return h("span.material", { key: id }, h("i", { vars: { color } }), `${id} `, h("bdi", {}, name), h("span.dim", {}, ` ${facts}`));
}
