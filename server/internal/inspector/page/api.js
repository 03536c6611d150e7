// The server's calls. Their types mirror those of the Go package that serves this page.

/**
 * @typedef {{heldBytes: number, workerSeconds: number}} Usage
 *
 * @typedef {{name: string, here: boolean, answered: boolean, address: string, httpAddress: string,
 *   manual: boolean, lockstep: boolean, frameRate: number, owners: number, tasks: number} & Usage} ListedWorld
 * @typedef {{address: string, httpAddress: string, worlds: number, sessions: number}} Server
 * @typedef {{worlds: ListedWorld[], servers: Server[], warnings: string[]}} WorldList
 *
 * @typedef {{frames: number, totalSeconds: number, longestSeconds: number}} Interval
 * @typedef {{serial: number, depth: number, id: string, name: string, scope: string, kind: string,
 *   startedFrame: number, waitingFor: string, moreSiblings: boolean, callee: number, calleeName: string,
 *   key: string, saved: boolean}} Task
 * @typedef {{id: number, name: string, liveTasks: number, waitingFor: string, outOfTurn: number, tasks: Task[],
 *   player: string, away: boolean, rows: number, atLimit: boolean} & Usage} Owner
 * @typedef {{owner: number, ownerName: string, id: string, name: string, reason: string, message: string,
 *   frame: number, agoSeconds: number, count: number}} Failure
 * @typedef {{name: string, kind: string, value: string, saved: boolean}} Variable
 * @typedef {{name: string, owner: number, ownerName: string}} Method
 * @typedef {{seed: string, stepWaitsFor: string, outOfTurn: string[]}} Lockstep
 * @typedef {{ownerFilter: string, rankBy: string, newestFirst: boolean, rows: Record<number, number>}} OwnerQuery
 * @typedef {{manual: boolean, persistent: boolean, frameRate: number, lockstep: Lockstep | null,
 *   frame: number, scaledSeconds: number, unscaledSeconds: number, timeScale: number,
 *   ownerCount: number, liveTasks: number, pooledTasks: number, resident: number, pinned: number, cacheBytes: number,
 *   frameTimes: {intervalSeconds: number, capacity: number, intervals: Interval[]},
 *   owners: Owner[], matchingOwners: number, failures: Failure[], methods: Method[], moreMethods: boolean,
 *   variables: Variable[], moreVariables: boolean} & Usage} World
 *
 * @typedef {{allowed: string[], moreAllowed: number, maxPlayers: number, read: string[], write: string[],
 *   listen: string[], emit: string[], call: string[], edit: boolean, presencePrefix: string}} Rules
 * @typedef {{id: number, name: string, color: string, transparent: boolean, passable: boolean}} Material
 * @typedef {{generator: string, persistent: boolean, storedBytes: number, saved: string[] | null, rules: Rules | null,
 *   materials: Material[], moreMaterials: number}} Settings
 *
 * @typedef {{x: number, z: number, side: number}} Square
 * @typedef {{owner: number, ownerName: string, id: string, center: [number, number, number],
 *   near: Square, far: Square}} View
 * @typedef {{window: Square, tileSide: number, tiles: [number, number, number, number][],
 *   resident: number, loading: number, views: View[], partial: boolean}} ChunkMap
 *
 * @typedef {{
 *   worlds: [object, WorldList],
 *   world: [{world: string, variablePrefix: string} & OwnerQuery, World],
 *   map: [{world: string, window: Square | null}, ChunkMap],
 *   settings: [{world: string}, Settings],
 *   "time-scale": [{world: string, scale: number}, object],
 *   step: [{world: string, frames: number}, object],
 *   disconnect: [{world: string, owner: number}, object],
 * }} Calls each one's request and response
 */

/** A call that the server refused or, with a status of 0, never answered. */
export class CallError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const tokenKey = "frametide-token";
const timeoutMillis = 15_000;

// A browser that is set to keep no data throws on any use of its storage.
let token = "";
try {
  token = sessionStorage.getItem(tokenKey) ?? "";
} catch {
  // Then the token is asked for on each load.
}

export const hasToken = () => token !== "";

/** @param {string} text */
export function setToken(text) {
  token = text;
  try {
    sessionStorage.setItem(tokenKey, token);
  } catch {
    // As above.
  }
}

/**
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name][0]} request
 * @returns {Promise<Calls[Name][1]>}
 */
export async function call(name, request) {
  let response, body;
  try {
    response = await fetch(`inspector/api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(timeoutMillis),
    });
    body = await response.text();
  } catch {
    throw new CallError(0, "the server does not answer");
  }
  if (!response.ok) throw new CallError(response.status, body.trim() || `the server answered ${response.status}`);
  return JSON.parse(body);
}
