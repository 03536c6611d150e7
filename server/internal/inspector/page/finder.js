// Finds tasks among all of a world's, and pages through them: by their words, of one owner, or of one group.

import { byID, find, h, render } from "./dom.js";
import { count, ownerHue, ownerLabel, plural } from "./format.js";
import { isFrozen } from "./live.js";
import { matcher } from "./pattern.js";
import { taskRow, taskTable } from "./task.js";

/** @import {FoundTask, TaskPage, TaskQuery, World} from "./api.js" */

/** @typedef {{label: string, owner?: number, parent?: number}} Within an owner, or the serial of a group */

export class TaskFinder {
  #box = find("task-filter", HTMLInputElement);
  #order = find("task-order", HTMLSelectElement);
  /** @type {Within | null} */
  #within = null;
  /** @type {number[]} the serial that ended each earlier page */
  #pageEnds = [];
  /** @type {World | null} */
  #world = null;
  /** @type {{page: TaskPage, query: string} | null} the server's last answer */
  #found = null;
  #refresh;

  /** @param {() => void} refresh */
  constructor(refresh) {
    this.#refresh = refresh;
    this.#box.oninput = this.#order.onchange = () => this.#restart();
  }

  get isInUse() {
    return this.#within !== null || this.#box.value.trim() !== "";
  }

  /** @returns {TaskQuery} */
  query() {
    const { owner = null, parent = 0 } = this.#within ?? {};
    return { text: this.#box.value, owner, parent, newestFirst: this.#order.value === "newest", after: this.#pageEnds.at(-1) ?? 0 };
  }

  /** Forgets all that is of one run of a world. */
  reset() {
    this.#within = this.#world = this.#found = null;
    this.#pageEnds = [];
    render(byID("found"));
  }

  /**
   * @param {string} text
   * @param {Within | null} within
   */
  open(text, within) {
    this.#box.value = text;
    this.#within = within;
    this.#restart();
    // The panel takes the focus, since the box would bring up a phone's keyboard.
    byID("finder").focus({ preventScroll: true });
    byID("finder").scrollIntoView({ block: "nearest" });
  }

  /** @param {World} world */
  setWorld(world) {
    this.#world = world;
  }

  /** @param {TaskPage} page */
  show(page) {
    if (!isFrozen()) this.#found = { page, query: JSON.stringify(this.query()) };
    this.#draw();
  }

  #restart() {
    this.#pageEnds = [];
    if (!isFrozen()) this.#found = null;
    this.#draw();
    this.#refresh();
  }

  /** @param {number[]} pageEnds */
  #turnTo(pageEnds) {
    if (!isFrozen()) this.#pageEnds = pageEnds;
    this.#refresh();
  }

  /** @returns {TaskPage} */
  #page() {
    const found = this.#found;
    if (!isFrozen() || found?.query === JSON.stringify(this.query())) return found?.page ?? { tasks: [], matching: 0, before: 0, progress: 0 };
    const tasks = searchAmong([...treeTasks(this.#world), ...(found?.page.tasks ?? [])], this.query());
    return { tasks, matching: tasks.length, before: 0, progress: 1 };
  }

  #draw() {
    if (!this.isInUse) return render(byID("found"));
    const page = this.#page();
    const { tasks, matching, before, progress } = page;
    const last = tasks.at(-1);
    const hasNext = last !== undefined && progress === 1 && before + tasks.length < matching;
    const pager = h(
      "p.pager",
      {},
      this.#within !== null && h("bdi.badge", {}, this.#within.label),
      h("span", {}, summaryOf(page)),
      this.#pageEnds.length > 0 && h("button", { onClick: () => this.#turnTo(this.#pageEnds.slice(0, -1)) }, "Previous"),
      hasNext && h("button", { onClick: () => this.#turnTo([...this.#pageEnds.filter((end) => end !== last.serial), last.serial]) }, "Next"),
      h("button", { onClick: () => this.open("", null) }, "Close"),
    );
    const rows = h("div.rows", { key: before === 0 ? "" : this.query().after }, taskTable(h("tbody", {}, ...tasks.map((task) => this.#row(task)))));
    render(byID("found"), pager, tasks.length > 0 && rows);
  }

  /** @param {FoundTask} task */
  #row(task) {
    const { owner, parent, parentName, frame } = task;
    const ownerName = ownerLabel(owner, task.ownerName);
    /**
     * @param {string} word
     * @param {string} name
     * @param {Omit<Within, "label">} within
     */
    const link = (word, name, within) =>
      h(
        "button.owner-link.within",
        { vars: { hue: ownerHue(owner) }, onClick: () => this.open("", { ...within, label: `${word} ${name}` }) },
        `${word} `,
        h("bdi", {}, name),
      );
    const seen = { frame, frameRate: this.#world?.frameRate ?? 1, indent: 0 };
    return taskRow(task, seen, parent !== 0 && link("in", parentName, { parent }), link("of", ownerName, { owner }));
  }
}

/** @param {TaskPage} page */
function summaryOf({ tasks, matching, before, progress }) {
  if (progress < 1) return `Searched ${Math.floor(100 * progress)}%, and found ${count(matching)}…`;
  if (matching === 0) return "No task matches.";
  if (tasks.length === matching) return plural(matching, "task");
  return `${tasks.length === 0 ? "No more" : `${count(before + 1)} to ${count(before + tasks.length)}`} of ${plural(matching, "task")}`;
}

/**
 * @param {World | null} world
 * @returns {FoundTask[]} the rows of the owners' trees
 */
function treeTasks(world) {
  if (world === null) return [];
  return world.owners.flatMap(({ id, name, tasks }) => {
    const names = new Map(tasks.map((task) => [task.serial, task.name || task.kind]));
    return tasks.map((task) => ({ ...task, owner: id, ownerName: name, parentName: names.get(task.parent) ?? "", frame: world.frame }));
  });
}

/**
 * @param {FoundTask[]} tasks which may repeat
 * @param {TaskQuery} query
 */
function searchAmong(tasks, { text, owner, parent, newestFirst }) {
  const matches = matcher(text, "task");
  return [...new Map(tasks.map((task) => [task.serial, task])).values()]
    .filter((task) => (owner === null || task.owner === owner) && (parent === 0 || task.parent === parent))
    .filter((task) => matches(task.id === "0" ? "" : task.id, task.name, task.kind, task.scope, task.key, task.waitingFor))
    .sort((a, b) => (newestFirst ? b.serial - a.serial : a.serial - b.serial));
}
