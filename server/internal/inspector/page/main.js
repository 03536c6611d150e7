// Keeps the page's parts up to date with the world that the address names.

import { Actions } from "./actions.js";
import { call, CallError, hasToken } from "./api.js";
import { SignIn } from "./dialogs.js";
import { byID, render } from "./dom.js";
import { TaskFinder } from "./finder.js";
import { showFrames } from "./frames.js";
import { isFrozen, setFrozen, setStale } from "./live.js";
import { ChunkMapView } from "./map.js";
import { clearNotices, hasNotice, note } from "./notices.js";
import { Owners } from "./owners.js";
import { Poll } from "./poll.js";
import { ReplayControls } from "./replay.js";
import { ScaleControl } from "./scale.js";
import { showSettings } from "./settings.js";
import { StepControls } from "./step.js";
import { showFailures, showSummary } from "./summary.js";
import { Variables } from "./variables.js";
import { chosenWorld, fragmentOf, showAbsent, showWorlds } from "./worlds.js";

/** @import {Target, World, WorldList} from "./api.js" */
/** @import {Source} from "./notices.js" */

/** An answer about the world that takes longer than this is worth a notice. */
const slowMillis = 2500;
/** @type {WorldList} */
const noWorlds = { worlds: [], servers: [], warnings: [] };

/** @type {Target} the selected world, whose run is "" until it has been shown */
let shown = { world: "", run: "" };
let list = noWorlds;

const signIn = new SignIn(refreshAll);
const actions = new Actions({ shown: () => shown, asksForToken, refresh: () => ask(worldPoll, listPoll, ...panelPolls) });
const chunkMap = new ChunkMapView(() => ask(mapPoll));
const finder = new TaskFinder(() => ask(tasksPoll));
const variables = new Variables(() => ask(variablesPoll));
const owners = new Owners({
  refresh: () => ask(worldPoll),
  disconnect: (owner) => actions.disconnect(owner),
  list: (within) => finder.open("", within),
});
const scale = new ScaleControl({ setScale: (value) => actions.setScale(value), findHolders: () => finder.open("holds a scale", null) });
const steps = new StepControls((frames) => actions.step(frames));
const replay = new ReplayControls((frame, relative) => actions.seek(frame, relative));

const isWanted = () => !document.hidden && !signIn.isOpen;
const isWorldWanted = () => isWanted() && !byID("world").hidden;

/**
 * Returns the options with which a poll shows its answers, and notes its problems.
 *
 * @template T
 * @param {Source} source
 * @param {(answer: T) => void} show
 */
const reporting = (source, show) => ({
  /** @param {T} answer */
  show(answer) {
    if (!isFrozen()) note(source, "");
    show(answer);
  },
  /** @param {unknown} error */
  fail(error) {
    if (!(error instanceof CallError)) throw error;
    if (asksForToken(error)) return;
    note(source, error.isAbsence ? "" : error.message);
    if (error.isAbsence && source === "world") showGone();
  },
});

const listPoll = new Poll({
  pauseMillis: () => 2000,
  isWanted,
  fetch: (options) => call("worlds", {}, options),
  ...reporting("list", showList),
});

const worldPoll = new Poll({
  pauseMillis: () => 250,
  isWanted,
  async fetch(options) {
    const slow = setTimeout(() => note("world", "the server is slow to answer, or has stopped"), slowMillis);
    const wasAway = hasNotice("world");
    // It names no run, so that the page follows a world through a restart.
    const world = await call("world", { world: shown.world, ...owners.query() }, options).finally(() => clearTimeout(slow));
    if (wasAway) recover();
    return world;
  },
  ...reporting("world", showWorld),
});

const mapPoll = new Poll({
  pauseMillis: () => 500,
  isWanted: isWorldWanted,
  fetch: (options) => call("map", { ...shown, window: chunkMap.window }, options),
  ...reporting("map", chunkMap.show.bind(chunkMap)),
});

const settingsPoll = new Poll({
  pauseMillis: () => 2000,
  isWanted: isWorldWanted,
  fetch: (options) => call("settings", shown, options),
  ...reporting("settings", showSettings),
});

/** @param {number} tookMillis A search of a large world is repeated seldom, so that it takes little of the loop. */
const searchPause = (tookMillis) => Math.max(500, 4 * tookMillis);

const tasksPoll = new Poll({
  pauseMillis: searchPause,
  isWanted: () => isWorldWanted() && finder.isInUse,
  fetch: (options) => call("tasks", { ...shown, ...finder.query() }, options),
  ...reporting("tasks", finder.show.bind(finder)),
});

const variablesPoll = new Poll({
  pauseMillis: searchPause,
  isWanted: () => isWorldWanted() && variables.text !== "",
  fetch: (options) => call("variables", { ...shown, text: variables.text }, options),
  ...reporting("variables", variables.showFound.bind(variables)),
});

/** These are asked for only while a world is shown. */
const panelPolls = [mapPoll, settingsPoll, tasksPoll, variablesPoll];

/** @param {{refresh: () => void}[]} polls whose answers the user waits for */
function ask(...polls) {
  if (isFrozen()) note("frozen", "The page is frozen, and shows only what it had fetched. Press Frozen to go live.");
  // A search that has been closed is not asked again, and so would never clear its notice.
  for (const search of /** @type {const} */ (["tasks", "variables"])) note(search, "");
  for (const poll of polls) poll.refresh();
}

function refreshAll() {
  for (const poll of [listPoll, worldPoll, ...panelPolls]) poll.refresh();
}

/** Ends the notices of an outage at once, and not each at its own poll's next turn. */
function recover() {
  actions.serverIsBack();
  for (const poll of [listPoll, ...panelPolls]) poll.refresh();
}

/** @param {WorldList} answer */
function showList(answer) {
  list = answer;
  showWorlds(list, shown.world);
  showAbsent(shown.world, list);
  if (shown.world !== chosenWorld(list)) select();
}

/** @param {World} world */
function showWorld(world) {
  const isNew = world.run !== shown.run || byID("world").hidden;
  if (world.run !== shown.run) {
    if (shown.run !== "") note("run", "The world that was shown has gone. This is a new run of that name, whose owners' ids start again.");
    forgetRun();
    shown = { ...shown, run: world.run };
    // From here on the address names the world, so that the page never moves to another by itself.
    history.replaceState(null, "", fragmentOf(shown.world));
  }
  showPart("world");
  showSummary(shown.world, world);
  scale.show(world);
  steps.show(world);
  replay.show(world);
  showFrames(world);
  owners.show(world);
  finder.setWorld(world);
  showFailures(world);
  variables.showFirst(world);
  if (isNew) for (const poll of panelPolls) poll.refresh();
}

function showGone() {
  actions.serverIsBack();
  if (!byID("world").hidden) note("run", "The world that was shown has gone.");
  forgetRun();
  worldPoll.forget();
  showAbsent(shown.world, list);
  showPart("absent");
}

function forgetRun() {
  for (const part of [...panelPolls, owners, finder, variables, chunkMap]) part.reset();
  for (const source of /** @type {const} */ (["map", "settings", "tasks", "variables"])) note(source, "");
  showSettings(null);
}

/** @param {"world" | "absent" | ""} id */
function showPart(id) {
  if (id !== "world" && byID("world").contains(document.activeElement)) byID("main").focus();
  for (const part of ["world", "absent"]) byID(part).hidden = part !== id;
}

/**
 * If an error says that the token is no good, this takes all data off the page and asks for another.
 *
 * @param {CallError} error
 */
function asksForToken(error) {
  if (signIn.isOpen) return true;
  if (error.status !== 401 && !(hasToken() && [403, 429].includes(error.status))) return false;
  list = noWorlds;
  leaveWorld();
  listPoll.reset();
  for (const view of document.querySelectorAll("[data-view]")) render(view);
  setStale(true);
  signIn.ask(error.message);
  return true;
}

function leaveWorld() {
  setFrozen(false);
  worldPoll.reset();
  forgetRun();
  showPart("");
  clearNotices();
}

function select() {
  leaveWorld();
  shown = { world: chosenWorld(list), run: "" };
  document.title = `${shown.world} · Frametide inspector`;
  for (const box of byID("world").querySelectorAll("input")) box.value = "";
  showWorlds(list, shown.world);
  refreshAll();
}

byID("live").onclick = () => {
  setFrozen(!isFrozen());
  note("frozen", "");
  actions.serverIsBack(); // If it is not, the polls will say so.
  refreshAll();
};
byID("world-filter").oninput = () => showWorlds(list, shown.world);
document.addEventListener("visibilitychange", () => isWanted() && refreshAll());
window.addEventListener("hashchange", select);
select();
