// What is wrong or has changed, at the top of the page. Each source has one notice, and clears its own.

import { byID, h, render } from "./dom.js";
import { setStale } from "./live.js";

/** The first of these that has a problem speaks for all, since they mostly fail together. */
const polls = /** @type {const} */ (["world", "list", "map", "settings", "tasks", "variables"]);

/** @typedef {typeof polls[number] | "action" | "run" | "frozen"} Source */

/** @type {Map<Source, string>} */
const notices = new Map();

/**
 * @param {Source} source
 * @param {string} text where "" clears it
 */
export function note(source, text) {
  if (text === "") notices.delete(source);
  else notices.set(source, text);
  show();
}

/** @param {Source} source */
export const hasNotice = (source) => notices.has(source);

export function clearNotices() {
  notices.clear();
  show();
}

function show() {
  const lasting = polls.map((poll) => notices.get(poll)).find(Boolean);
  setStale(notices.has("world"));
  render(
    byID("notices"),
    lasting !== undefined && h("p.notice", {}, `Not up to date: ${lasting}.`),
    dismissible("action", "p.notice"),
    dismissible("run", "p.notice.news"),
    dismissible("frozen", "p.notice.news"),
  );
}

/**
 * @param {Source} source
 * @param {string} tag
 */
function dismissible(source, tag) {
  const text = notices.get(source);
  return text !== undefined && h(tag, {}, h("span", {}, text), h("button.link", { onClick: () => note(source, "") }, "Dismiss"));
}
