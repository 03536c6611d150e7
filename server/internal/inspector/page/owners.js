// Each owner's task trees, and the methods that owners serve. The server sends a few rows of each, and more of those that are asked for.

import { byID, find, h, render } from "./dom.js";
import { count, longTime, ownerHue, ownerLabel, plural, size, totalTime, worldOwner } from "./format.js";

/** @import {Owner, OwnerQuery, Task, World} from "./api.js" */
/** @import {Child} from "./dom.js" */

const moreRows = 100;

export class Owners {
  #filter = find("owner-filter", HTMLInputElement);
  #rank = find("rank", HTMLSelectElement);
  #order = find("order", HTMLSelectElement);
  /** @type {Record<number, number>} by owner, where 0 is folded */
  #rows = {};
  #actions;

  /** @param {{refresh: () => void, disconnect: (owner: Owner) => void}} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#filter.oninput = this.#rank.onchange = this.#order.onchange = () => actions.refresh();
  }

  /** Forgets what was chosen in another world. */
  reset() {
    this.#rows = {};
    this.#filter.value = "";
  }

  /** @returns {OwnerQuery} */
  query() {
    return { ownerFilter: this.#filter.value, rankBy: this.#rank.value, newestFirst: this.#order.value === "newest", rows: this.#rows };
  }

  /** @param {World} world */
  show(world) {
    const { owners, matchingOwners } = world;
    render(
      byID("owners"),
      owners.length === 0 && h("p.empty", {}, this.#filter.value.trim() ? "No owner has such a name or id." : "No client is in this world."),
      owners.length > 0 &&
        h(
          "table",
          {},
          h("thead", {}, h("tr", {}, h("th", {}, "Task"), h("th", {}, "Waits for"), h("th.age", {}, "Age"))),
          ...owners.map((owner) => this.#owner(owner, world)),
        ),
      matchingOwners > owners.length &&
        h("p.hint", {}, `These are the ${owners.length} busiest of ${plural(matchingOwners, "owner")}. Find others by name or id.`),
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
      h("span.usage.held", { title: "The memory charged to it" }, h("b", {}, size(owner.heldBytes)), " held"),
      h("span.usage.work", { title: "The time that workers have spent for it" }, h("b", {}, totalTime(owner.workerSeconds)), " work"),
      owner.id === worldOwner
        ? h("span.quiet", { title: "Spawned tasks have no session; cancel one by its key" })
        : h("button.quiet", { "aria-label": `Disconnect ${label}`, onClick: () => this.#actions.disconnect(owner) }, "Disconnect"),
    );
    const rest = h(
      "td",
      { colspan: 3 },
      `${count(left)} more`,
      !owner.atLimit && h("button.link", { onClick: () => this.#setRows(owner.id, owner.rows + moreRows) }, "Show more"),
    );
    return h(
      "tbody",
      { key: owner.id, vars: { hue: ownerHue(owner.id) } },
      h("tr.owner", {}, h("th", { colspan: 3, scope: "rowgroup" }, heading)),
      ...owner.tasks.map((task) => taskRow(task, world, task.callee !== 0 && this.#link(task.callee, task.calleeName))),
      !folded && left > 0 && h("tr.rest", { key: "rest" }, rest),
    );
  }
}

/**
 * Microseconds change too fast to read. A wait that quotes a client's text has no time in it.
 *
 * @param {string} wait
 */
const roundTimes = (wait) => (wait.includes('"') ? wait : wait.replace(/\d+\.\d{4,}(?=s of )/, (seconds) => Number(seconds).toFixed(3)));

/**
 * @param {Task} task
 * @param {World} world
 * @param {Child} callee
 */
function taskRow(task, world, callee) {
  const frames = world.frame - task.startedFrame;
  return h(
    "tr.task",
    { key: task.serial, vars: { depth: task.depth } },
    h(
      "td",
      { title: task.name || false },
      task.name !== "" && h("bdi.name", {}, task.name),
      h("code", {}, task.kind),
      task.id !== "0" && h("span.dim", {}, `#${task.id}`),
      task.depth === 0 && task.scope !== "" && h("bdi.badge", { title: "Its scope" }, task.scope),
      task.key !== "" && h("bdi.key", { title: "Its key" }, task.key),
      task.saved && h("span.badge", { title: "In a persistent world, it goes on after a restart" }, "saved"),
      callee,
      task.moreSiblings && h("span.dim", {}, "and more beside it"),
    ),
    h("td", { title: task.waitingFor }, roundTimes(task.waitingFor)),
    h("td.age", { title: `${plural(frames, "frame")}, since frame ${count(task.startedFrame)}` }, longTime(frames / world.frameRate)),
  );
}
