// The list of worlds and, in a cluster, of servers.

import { byID, find, h, render } from "./dom.js";
import { briefPlural, count, plural, size, steppedClock, totalTime } from "./format.js";

/** @import {ListedWorld, Server, WorldList} from "./api.js" */

const mostListed = 200;
const filter = find("world-filter", HTMLInputElement);

/** @param {string} name */
export const fragmentOf = (name) => `#${new URLSearchParams({ world: name })}`;

/**
 * Returns the world that the address names. Without one, that is "default" unless only other worlds run here.
 *
 * @param {WorldList} list
 */
export function chosenWorld(list) {
  const here = list.worlds.filter((world) => world.here).map((world) => world.name);
  const fallback = here.includes("default") ? "default" : (here[0] ?? "default");
  return new URLSearchParams(location.hash.slice(1)).get("world") || fallback;
}

/**
 * Returns the address of another server's inspector, or false. Servers of a cluster are taken to
 * agree on TLS.
 *
 * @param {string} httpAddress
 * @param {string} [world]
 */
export function inspectorAt(httpAddress, world) {
  const origin = `${location.protocol}//${httpAddress}`;
  return httpAddress !== "" && URL.canParse(origin) && `${new URL(origin).origin}/${world === undefined ? "" : fragmentOf(world)}`;
}

/**
 * @param {WorldList} list
 * @param {string} selected
 */
export function showWorlds(list, selected) {
  const text = filter.value.trim().toLowerCase();
  const matching = list.worlds.filter((world) => world.name.toLowerCase().includes(text));
  render(
    byID("worlds"),
    h("h2", {}, "Worlds", h("span", {}, count(list.worlds.length))),
    h("ul", {}, ...matching.slice(0, mostListed).map((world) => worldItem(world, selected))),
    matching.length > mostListed && h("p.hint", {}, `and ${count(matching.length - mostListed)} more; find one by name`),
    matching.length === 0 && h("p.hint", {}, text ? "No world has such a name." : "There are no worlds."),
    list.servers.length > 0 && h("h2", {}, "Servers", h("span", {}, count(list.servers.length))),
    list.servers.length > 0 && h("ul.servers", {}, ...list.servers.map(serverItem)),
    ...list.warnings.map((warning) => h("p.warning", {}, warning)),
  );
}

/**
 * @param {ListedWorld} world
 * @param {string} selected
 */
function worldItem(world, selected) {
  const elsewhere = !world.here && inspectorAt(world.httpAddress, world.name);
  let load = `${briefPlural(world.owners, "owner")} · ${briefPlural(world.tasks, "task")}`;
  if (!world.answered) load = world.address ? "its server does not answer" : "saved, and not open";
  return h(
    "li",
    { key: world.name },
    h(
      "a",
      { href: elsewhere || fragmentOf(world.name), "aria-current": world.name === selected && "page" },
      h("bdi.name", {}, world.name),
      world.answered && h("span.rate", {}, clockOf(world)),
      h("span.load", {}, load),
      world.answered && !world.replay && h("span.load", {}, `${size(world.heldBytes)} held · ${totalTime(world.workerSeconds)} work`),
      world.address !== "" && h("span.address", {}, world.here ? `here, ${world.address}` : `on ${world.address}${elsewhere ? " ↗" : ""}`),
    ),
  );
}

/** @param {ListedWorld} world */
function clockOf(world) {
  if (world.replay) return "replay";
  return world.manual ? steppedClock(world) : `${world.frameRate} Hz`;
}

/** @param {Server} server */
function serverItem(server) {
  return h(
    "li",
    { key: server.address },
    h(
      "a",
      { href: inspectorAt(server.httpAddress) },
      h("span.name", {}, server.address),
      h("span.load", {}, `${plural(server.worlds, "world")} · ${plural(server.sessions, "session")}`),
    ),
  );
}

/**
 * Says why a world cannot be shown.
 *
 * @param {string} name
 * @param {WorldList} list
 */
export function showAbsent(name, list) {
  const world = list.worlds.find((listed) => listed.name === name && !listed.here);
  const link = world ? inspectorAt(world.httpAddress, name) : false;
  let why = "No world of this name is running. It will show here as soon as one is.";
  if (world) why = world.address ? `It runs on ${world.address}.` : "It is saved, and opens when a client joins it.";
  render(
    byID("absent"),
    h("h1", {}, h("bdi", {}, name)),
    h("p", {}, why),
    link && h("a", { href: link }, "Open that server's inspector"),
  );
}
