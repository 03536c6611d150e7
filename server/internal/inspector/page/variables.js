// A world's first variables, or those that a search has found.

import { byID, find, h, render } from "./dom.js";
import { isFrozen } from "./live.js";
import { matcher } from "./pattern.js";

/** @import {Variable, VariableList} from "./api.js" */

/** @type {VariableList} */
const none = { variables: [], moreVariables: false };

export class Variables {
  #box = find("variable-filter", HTMLInputElement);
  #first = none;
  /** @type {VariableList | null} the server's last answer to a search */
  #found = null;

  /** @param {() => void} refresh */
  constructor(refresh) {
    this.#box.oninput = () => {
      if (this.text === "" && !isFrozen()) this.#found = null;
      this.#draw();
      refresh();
    };
  }

  /** What is searched for, or "". */
  get text() {
    return this.#box.value.trim();
  }

  reset() {
    this.#first = none;
    this.#found = null;
  }

  /** @param {VariableList} list */
  showFirst(list) {
    this.#first = list;
    this.#draw();
  }

  /** @param {VariableList} list */
  showFound(list) {
    this.#found = list;
    this.#draw();
  }

  #draw() {
    const { variables, moreVariables } = (this.text !== "" && this.#found) || this.#first;
    // The list may be of an earlier search, until an answer comes or while the page is frozen.
    const matches = matcher(this.text, "");
    const known = isFrozen() ? [...variables, ...this.#first.variables] : variables;
    const rows = [...new Map(known.filter(({ name }) => matches("", name)).map((variable) => [variable.name, row(variable)])).values()];
    render(
      byID("variables"),
      rows.length === 0 ? h("p.empty", {}, this.text ? "No variable's name has that in it." : "No variable is set.") : h("dl", {}, ...rows),
      moreVariables && rows.length > 0 && h("p.hint", {}, `These are the first ${rows.length}. Type a part of a name to find others.`),
    );
  }
}

/** @param {Variable} variable */
const row = ({ name, kind, value, saved }) =>
  h(
    "div",
    { key: name },
    h("dt", {}, h("bdi", {}, name), saved && h("span.badge", { title: "It is kept through a restart" }, "saved")),
    h(`dd.${kind}`, {}, h("bdi", {}, value)),
  );
