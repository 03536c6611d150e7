// Keeps the page's parts up to date with the world that the address names.

import { call, CallError, hasToken } from "./api.js";
import { confirmDisconnect, SignIn, TimeControls } from "./controls.js";
import { byID, find, h, render } from "./dom.js";
import { showFrames } from "./frames.js";
import { ChunkMapView } from "./map.js";
import { Owners } from "./owners.js";
import { Poll } from "./poll.js";
import { showSettings } from "./settings.js";
import { showFailures, showSummary, showVariables } from "./summary.js";
import { showAbsent, showWorlds } from "./worlds.js";

/** @import {WorldList} from "./api.js" */

const prefix = find("variable-prefix", HTMLInputElement);

let selected = "";
let frozen = false;
/** @type {WorldList} */
let list = { worlds: [], servers: [], warnings: [] };
/** What is wrong, by who met it. Each clears its own. */
const problems = { list: "", world: "", map: "", settings: "", control: "" };

const signIn = new SignIn(refreshAll);
const chunkMap = new ChunkMapView(() => mapPoll.refresh());
const owners = new Owners({
  refresh: () => worldPoll.refresh(),
  async disconnect(owner) {
    const world = selected;
    if (await confirmDisconnect(owner)) await control(call("disconnect", { world, owner: owner.id }));
  },
});
const time = new TimeControls({
  setScale: (scale) => control(call("time-scale", { world: selected, scale })),
  step: (frames) => control(call("step", { world: selected, frames })),
});

const isWanted = () => !frozen && !document.hidden && !signIn.isOpen;

const listPoll = new Poll({
  pauseMillis: 2000,
  isWanted,
  fetch: () => call("worlds", {}),
  show(answer) {
    list = answer;
    note("list", "");
    showWorlds(list, selected);
    showAbsent(selected, list);
    if (location.hash === "" && selected !== chosenWorld()) select();
  },
  fail: (error) => fail("list", error),
});

const worldPoll = new Poll({
  pauseMillis: 250,
  isWanted,
  fetch: () => call("world", { world: selected, variablePrefix: prefix.value, ...owners.query() }),
  show(world) {
    note("world", "");
    const wasHidden = byID("world").hidden;
    showPart("world");
    showSummary(selected, world);
    time.show(world);
    showFrames(world);
    owners.show(world);
    showFailures(world);
    showVariables(world, prefix.value);
    if (wasHidden) refreshPanels();
  },
  fail(error) {
    if (isAbsence(error)) {
      showAbsent(selected, list);
      showPart("absent");
    }
    fail("world", error);
  },
});

const mapPoll = new Poll({
  pauseMillis: 500,
  isWanted: () => isWanted() && !byID("world").hidden,
  fetch: () => call("map", { world: selected, window: chunkMap.window }),
  show(map) {
    note("map", "");
    chunkMap.show(map);
  },
  fail: (error) => fail("map", error),
});

const settingsPoll = new Poll({
  pauseMillis: 2000,
  isWanted: () => isWanted() && !byID("world").hidden,
  fetch: () => call("settings", { world: selected }),
  show(settings) {
    note("settings", "");
    showSettings(settings);
  },
  fail: (error) => fail("settings", error),
});

/** These are asked for only while a world is shown. */
const panelPolls = [mapPoll, settingsPoll];

function refreshPanels() {
  for (const poll of panelPolls) void poll.refresh();
}

/** @param {unknown} error */
const isAbsence = (error) => error instanceof CallError && error.status === 404;

/** @param {"world" | "absent" | ""} id */
function showPart(id) {
  for (const part of ["world", "absent"]) byID(part).hidden = part !== id;
}

/**
 * @param {keyof problems} who
 * @param {unknown} error
 */
function fail(who, error) {
  if (!(error instanceof CallError)) throw error;
  if (signIn.isOpen) return;
  if (error.status === 401 || (hasToken() && [403, 429].includes(error.status))) {
    showPart("");
    signIn.ask(error.message);
  } else {
    note(who, isAbsence(error) && who !== "control" ? "" : error.message);
  }
}

/**
 * @param {keyof problems} who
 * @param {string} problem
 */
function note(who, problem) {
  problems[who] = problem;
  const lasting = problems.world || problems.list || problems.map || problems.settings;
  document.body.classList.toggle("stale", problems.world !== "");
  render(
    byID("notices"),
    lasting !== "" && h("p.notice", {}, `Not up to date: ${lasting}.`),
    problems.control !== "" &&
      h("p.notice", {}, `That did not work: ${problems.control}.`, h("button.link", { onClick: () => note("control", "") }, "Dismiss")),
  );
}

/** @param {Promise<unknown>} action */
async function control(action) {
  try {
    await action;
    note("control", "");
  } catch (error) {
    fail("control", error);
  }
  refreshAll();
}

function refreshAll() {
  if (signIn.isOpen) return;
  void listPoll.refresh();
  void worldPoll.refresh();
  if (!byID("world").hidden) refreshPanels();
}

/** Without a name in the address, that is "default" unless only other worlds run here. */
function chosenWorld() {
  const here = list.worlds.filter((world) => world.here).map((world) => world.name);
  const fallback = [selected, "default"].find((name) => here.includes(name)) ?? here[0] ?? "default";
  return new URLSearchParams(location.hash.slice(1)).get("world") || fallback;
}

function select() {
  selected = chosenWorld();
  document.title = `${selected} · Frametide inspector`;
  for (const poll of panelPolls) poll.stop();
  showPart("");
  owners.reset();
  chunkMap.reset();
  showSettings(null);
  problems.map = problems.settings = "";
  note("control", "");
  showWorlds(list, selected);
  refreshAll();
}

byID("live").onclick = () => {
  frozen = !frozen;
  byID("live").textContent = frozen ? "Frozen" : "Live";
  document.body.classList.toggle("frozen", frozen);
  if (frozen) for (const poll of [listPoll, worldPoll, ...panelPolls]) poll.stop();
  else refreshAll();
};
byID("world-filter").oninput = () => showWorlds(list, selected);
prefix.oninput = () => worldPoll.refresh();
document.addEventListener("visibilitychange", () => isWanted() && refreshAll());
window.addEventListener("hashchange", select);
select();
