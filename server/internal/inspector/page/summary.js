// A world's title and main figures, and its failures.

import { byID, h, render } from "./dom.js";
import { count, longTime, ownerLabel, plural, roughly, size, steppedClock, totalTime } from "./format.js";

/** @import {Failure, Lockstep, World} from "./api.js" */
/** @import {Child} from "./dom.js" */

/**
 * @param {string} name
 * @param {World} world
 */
export function showSummary(name, world) {
  render(
    byID("title"),
    h("h1", {}, h("bdi", {}, name)),
    h("span.badge", {}, `${world.manual ? steppedClock(world) : "real time"} · ${world.frameRate} Hz`),
    world.recorded !== null && h("span.badge.warn", {}, "replay"),
    world.persistent && h("span.badge", {}, "persistent"),
    world.timeScale === 0 && h("span.badge.warn", {}, "paused"),
  );
  showTurns(world.recorded ? null : world.lockstep);
  const promises = world.liveTasks + world.pooledTasks;
  const share = promises && world.liveTasks / promises;
  render(
    byID("figures"),
    figure("Frame", count(world.frame), `${longTime(world.unscaledSeconds)} unscaled`),
    figure("Scaled time", longTime(world.scaledSeconds), `at ${roughly(world.timeScale)}×`),
    figure("Tasks", count(world.liveTasks), `of ${plural(world.ownerCount, "owner")}`),
    figure("Pool", count(world.pooledTasks), `free, ${Math.round(100 * share)}% in use`, h("span.meter", { vars: { share } })),
    ...(world.recorded ? [] : serversFigures(world)),
  );
}

/** @param {World} world which is live, since a recording has none of these */
function serversFigures(world) {
  return [
    figure("Resident chunks", count(world.resident), `${count(world.pinned)} pinned`),
    figure("Memory held", size(world.heldBytes), `+ ${size(world.cacheBytes)} cached`),
    figure("Worker time", totalTime(world.workerSeconds), "since it opened"),
  ];
}

/** @param {Lockstep | null} lockstep */
function showTurns(lockstep) {
  const turns = byID("turns");
  turns.hidden = lockstep === null;
  if (lockstep === null) return;
  const { seed, stepWaitsFor, outOfTurn } = lockstep;
  render(
    turns,
    stepWaitsFor === "" ? h("span.dim", {}, "No step is waiting.") : h("b.waiting", {}, `A step waits for ${stepWaitsFor}.`),
    h("span.dim", {}, seed === "0" ? "Turns go by name." : `Turns are shuffled by seed ${seed}.`),
    outOfTurn.length > 0 && h("span.late", {}, "Out of turn:", ...outOfTurn.map((name) => h("bdi.badge.bad", {}, name))),
  );
}

/**
 * @param {string} name
 * @param {string} value
 * @param {Child[]} note
 */
function figure(name, value, ...note) {
  return h("div", {}, h("dt", {}, name), h("dd.value", {}, value), h("dd.note", {}, ...note));
}

/** @param {World} world */
export function showFailures({ failures }) {
  render(byID("failures"), failures.length === 0 ? h("p.empty", {}, "No task has failed.") : h("ul", {}, ...failures.map(failureItem)));
}

/** @param {Failure} failure */
function failureItem(failure) {
  const task = failure.name || (failure.id === "0" ? "a task" : `task ${failure.id}`);
  const id = failure.name && failure.id !== "0" ? `#${failure.id} · ` : "";
  return h(
    "li",
    {},
    h("span.badge.bad", {}, failure.reason),
    h("span.who", {}, h("bdi.name", {}, task), " of ", h("bdi", {}, ownerLabel(failure.owner, failure.ownerName))),
    failure.count > 1 && h("span.badge", { title: "Times in a row" }, `×${count(failure.count)}`),
    h("span.when", {}, `${id}frame ${count(failure.frame)}`, h("span.live-only", {}, ` · ${longTime(failure.agoSeconds)} ago`)),
    h("p", { dir: "auto" }, failure.message),
  );
}
