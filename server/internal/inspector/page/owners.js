// Each owner's task trees, and the methods that owners serve. The server sends a few rows of each, and more of those that are asked for.

import { byID, find, h, render } from "./dom.js";
import { count, ownerHue, ownerLabel, plural, size, totalTime, worldOwner } from "./format.js";
import { isFrozen } from "./live.js";
import { matcher } from "./pattern.js";
import { taskRow, taskTable } from "./task.js";

/** @import {Owner, OwnerQuery, Task, World} from "./api.js" */
/** @import {Within} from "./finder.js" */

const moreRows = 100;

export class Owners {
  #filter = find("owner-filter", HTMLInputElement);
  #rank = find("rank", HTMLSelectElement);
  #order = find("order", HTMLSelectElement);
  /** @type {Record<number, number>} by owner, where 0 is folded */
  #rows = {};
  #actions;

  /** @param {{refresh: () => void, disconnect: (owner: Owner) => void, list: (within: Within) => void}} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#filter.oninput = this.#rank.onchange = this.#order.onchange = () => actions.refresh();
  }

  /** Forgets the ids of one run of a world. */
  reset() {
    this.#rows = {};
    if (this.#filter.value.startsWith("#")) this.#filter.value = "";
  }

  /** @returns {OwnerQuery} */
  query() {
    return { ownerFilter: this.#filter.value, rankBy: this.#rank.value, newestFirst: this.#order.value === "newest", rows: this.#rows };
  }

  /** @param {World} world */
  show(world) {
    const matches = matcher(this.#filter.value, "owner");
    const owners = world.owners.filter(({ id, name, player }) => !isFrozen() || matches(String(id), ownerLabel(id, name), player));
    render(
      byID("owners"),
      owners.length === 0 && h("p.empty", {}, this.#filter.value.trim() ? "No owner has such a name or id." : "No client is in this world."),
      owners.length > 0 && taskTable(...owners.map((owner) => this.#owner(owner, world))),
      world.matchingOwners > world.owners.length &&
        h("p.hint", {}, `These are the ${world.owners.length} busiest of ${plural(world.matchingOwners, "owner")}. Find others by name or id.`),
    );
    this.#showMethods(world);
  }

  /** @param {World} world */
  #showMethods({ methods, moreMethods }) {
    const rows = methods.map(({ name, owner, ownerName }) =>
      h("div", { key: name }, h("dt", {}, h("bdi", {}, name)), h("dd", {}, this.#link(owner, ownerName))),
    );
    byID("methods-panel").hidden = rows.length === 0;
    render(byID("methods"), h("dl", {}, ...rows), moreMethods && h("p.hint", {}, `There are more than these ${rows.length}.`));
  }

  /**
   * Returns a button that finds an owner.
   *
   * @param {number} id
   * @param {string} name
   */
  #link(id, name) {
    const onClick = () => {
      this.#filter.value = `#${id}`;
      this.#actions.refresh();
    };
    return h("button.owner-link", { title: `Show owner ${id}`, vars: { hue: ownerHue(id) }, onClick }, h("bdi", {}, ownerLabel(id, name)));
  }

  /**
   * @param {number} id
   * @param {number | undefined} rows where undefined is the server's choice
   */
  #setRows(id, rows) {
    if (rows === undefined) delete this.#rows[id];
    else this.#rows[id] = rows;
    this.#actions.refresh();
  }

  /**
   * @param {Owner} owner
   * @param {World} world
   */
  #owner(owner, world) {
    const folded = this.#rows[owner.id] === 0;
    const label = ownerLabel(owner.id, owner.name);
    const left = owner.liveTasks - owner.tasks.length;
    const delay = world.lockstep ? `waits for ${owner.waitingFor}` : `Its work is put off: ${owner.waitingFor}`;
    const heading = h(
      "div",
      {},
      h(
        "button.fold",
        { "aria-expanded": String(!folded), onClick: () => this.#setRows(owner.id, folded ? undefined : 0) },
        h("bdi.name", {}, label),
      ),
      h("span.dim", {}, `#${owner.id} · ${plural(owner.liveTasks, "task")}`),
      owner.player !== "" && h("span.badge.player", { title: `Player ${owner.player}, by its signed token` }, "player ", h("bdi", {}, owner.player)),
      owner.away && h("span.badge.warn.away", { title: "It has lost its connection, and may resume" }, "away"),
      owner.waitingFor !== "" && h("span.badge.warn", { title: delay }, world.lockstep ? delay : owner.waitingFor),
      owner.outOfTurn > 0 && h("span.badge.bad", { title: "Requests that came when nothing had woken it" }, `${count(owner.outOfTurn)} out of turn`),
      h(
        "div.uses",
        {},
        h("span.usage.held.live-only", { title: "The memory charged to it" }, h("b", {}, size(owner.heldBytes)), " held"),
        h("span.usage.work.live-only", { title: "The time that workers have spent for it" }, h("b", {}, totalTime(owner.workerSeconds)), " work"),
        owner.id === worldOwner
          ? h("span.quiet", { title: "Spawned tasks have no session; cancel one by its key" })
          : h("button.quiet.live-only", { "aria-label": `Disconnect ${label}`, onClick: () => this.#actions.disconnect(owner) }, "Disconnect"),
      ),
    );
    const rest = h(
      "td",
      { colspan: 3 },
      `${count(left)} more`,
      !owner.atLimit && h("button.link", { onClick: () => this.#setRows(owner.id, owner.rows + moreRows) }, "Show more"),
      h("button.link", { onClick: () => this.#actions.list({ owner: owner.id, label: `of ${label}` }) }, "Page through all"),
    );
    return h(
      "tbody",
      { key: owner.id, tabindex: -1, vars: { hue: ownerHue(owner.id) } },
      h("tr.owner", {}, h("th", { colspan: 3, scope: "rowgroup" }, heading)),
      ...(folded ? [] : owner.tasks).map((task) => this.#task(task, owner, world)),
      !folded && left > 0 && h("tr.rest", { key: "rest" }, rest),
    );
  }

  /**
   * @param {Task} task
   * @param {Owner} owner
   * @param {World} world
   */
  #task(task, owner, { frame, frameRate }) {
    const listGroup = () => {
      const group = owner.tasks.find(({ serial }) => serial === task.parent);
      this.#actions.list({ parent: task.parent, label: `in ${group?.name || group?.kind}` });
    };
    return taskRow(
      task,
      { frame, frameRate, indent: task.depth },
      task.callee !== 0 && this.#link(task.callee, task.calleeName),
      task.moreSiblings && h("button.link", { onClick: listGroup }, "and more beside it"),
    );
  }
}
