// A table of tasks, as the owners' trees and the task finder both have it.

import { h } from "./dom.js";
import { count, longTime, plural } from "./format.js";

/** @import {Task} from "./api.js" */
/** @import {Child} from "./dom.js" */

/** @param {Child[]} bodies */
export const taskTable = (...bodies) =>
  h("table.tasks", {}, h("thead", {}, h("tr", {}, h("th", {}, "Task"), h("th", {}, "Waits for"), h("th.age", {}, "Age"))), ...bodies);

/**
 * Microseconds change too fast to read. A wait that quotes a client's text has no time in it.
 *
 * @param {string} wait
 */
const roundTimes = (wait) => (wait.includes('"') ? wait : wait.replace(/\d+\.\d{4,}(?=s of )/, (seconds) => Number(seconds).toFixed(3)));

/**
 * @param {Task} task
 * @param {{frame: number, frameRate: number, indent: number}} seen
 * @param {Child[]} links
 */
export function taskRow(task, { frame, frameRate, indent }, ...links) {
  const frames = frame - task.startedFrame;
  return h(
    "tr.task",
    { key: task.serial, vars: { depth: indent } },
    h(
      "td",
      {},
      task.name !== "" && h("bdi.name", {}, task.name),
      h("code", {}, task.kind),
      task.id !== "0" && h("span.dim", {}, `#${task.id}`),
      task.depth === 0 && task.scope !== "" && h("bdi.badge", { title: "Its scope" }, task.scope),
      task.key !== "" && h("bdi.key", {}, task.key),
      task.saved && h("span.badge", { title: "In a persistent world, it goes on after a restart" }, "saved"),
      ...links,
    ),
    h("td.wait", {}, roundTimes(task.waitingFor)),
    h("td.age", { title: `${plural(frames, "frame")}, since frame ${count(task.startedFrame)}` }, longTime(frames / frameRate)),
  );
}
