// The server's calls. Their types mirror those of the Go package that serves this page.

/**
 * @typedef {{heldBytes: number, workerSeconds: number}} Usage
 *
 * @typedef {{name: string, here: boolean, answered: boolean, address: string, httpAddress: string,
 *   manual: boolean, lockstep: boolean, replay: boolean, frameRate: number, owners: number, tasks: number} & Usage} ListedWorld
 * @typedef {{address: string, httpAddress: string, worlds: number, sessions: number}} Server
 * @typedef {{worlds: ListedWorld[], servers: Server[], warnings: string[]}} WorldList
 *
 * @typedef {{frames: number, totalSeconds: number, longestSeconds: number}} Interval
 * @typedef {{serial: number, parent: number, depth: number, id: string, name: string, scope: string, kind: string,
 *   startedFrame: number, waitingFor: string, moreSiblings: boolean, callee: number, calleeName: string,
 *   key: string, saved: boolean}} Task
 * @typedef {{id: number, name: string, liveTasks: number, waitingFor: string, outOfTurn: number, tasks: Task[],
 *   player: string, away: boolean, rows: number, atLimit: boolean} & Usage} Owner
 * @typedef {{owner: number, ownerName: string, id: string, name: string, reason: string, message: string,
 *   frame: number, agoSeconds: number, count: number}} Failure
 * @typedef {{name: string, kind: string, value: string, saved: boolean}} Variable
 * @typedef {{variables: Variable[], moreVariables: boolean}} VariableList
 * @typedef {{name: string, owner: number, ownerName: string}} Method
 * @typedef {{seed: string, stepWaitsFor: string, outOfTurn: string[]}} Lockstep
 * @typedef {{ownerFilter: string, rankBy: string, newestFirst: boolean, rows: Record<number, number>}} OwnerQuery
 * @typedef {{run: string, manual: boolean, persistent: boolean, frameRate: number, lockstep: Lockstep | null,
 *   recorded: {first: number, last: number} | null,
 *   frame: number, scaledSeconds: number, unscaledSeconds: number, timeScale: number,
 *   setScale: number, heldScale: number, scaleHolds: number,
 *   ownerCount: number, liveTasks: number, pooledTasks: number, resident: number, pinned: number, cacheBytes: number,
 *   frameTimes: {intervalSeconds: number, capacity: number, intervals: Interval[]},
 *   owners: Owner[], matchingOwners: number, failures: Failure[], methods: Method[], moreMethods: boolean
 *   } & VariableList & Usage} World
 *
 * @typedef {{text: string, owner: number | null, parent: number, newestFirst: boolean, after: number}} TaskQuery
 * @typedef {{owner: number, ownerName: string, parentName: string, frame: number} & Task} FoundTask
 * @typedef {{tasks: FoundTask[], matching: number, before: number, progress: number}} TaskPage
 * @typedef {{frame?: number, lastFrame?: number}} StepProgress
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
 * @typedef {{world: string, run: string}} Target one run of a world, in which alone owners' ids and tasks' serials hold
 * @typedef {{
 *   worlds: [object, WorldList],
 *   world: [{world: string} & OwnerQuery, World],
 *   map: [Target & {window: Square | null}, ChunkMap],
 *   settings: [Target, Settings],
 *   tasks: [Target & TaskQuery, TaskPage],
 *   variables: [Target & {text: string}, VariableList],
 *   "time-scale": [Target & {scale: number}, object],
 *   step: [Target & {frames: number}, StepProgress],
 *   seek: [Target & {frame: number, relative: boolean}, StepProgress],
 *   disconnect: [Target & {owner: number}, object],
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

  get isAbsence() {
    return this.status === 404;
  }

  get isUnanswered() {
    return this.status === 0 || this.status >= 500;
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
 * A long call's answer comes after lines of its progress, which have the same type.
 *
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name][0]} request
 * @param {object} options
 * @param {AbortSignal} [options.signal]
 * @param {(progress: Calls[Name][1]) => void} [options.onProgress]
 * @param {boolean} [options.hasTimeout] for the wait for each line
 * @returns {Promise<Calls[Name][1]>}
 */
export async function call(name, request, { signal, onProgress, hasTimeout = true } = {}) {
  const connection = new AbortController();
  const abort = () => connection.abort();
  const startTimer = () => (hasTimeout ? setTimeout(abort, timeoutMillis) : 0);
  let timer = startTimer();
  signal?.addEventListener("abort", abort);
  try {
    for await (const line of linesOf(await post(name, request, connection.signal))) {
      clearTimeout(timer);
      timer = startTimer();
      if (line.refusal) throw new CallError(line.refusal.status, line.refusal.message);
      if (!line.partial) return line;
      onProgress?.(line.partial);
    }
    return unanswered();
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** @returns {never} */
function unanswered() {
  throw new CallError(0, "the server does not answer");
}

/**
 * @param {string} name
 * @param {object} request
 * @param {AbortSignal} signal
 */
async function post(name, request, signal) {
  const headers = { "Content-Type": "application/json", Accept: "application/x-ndjson", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`inspector/api/${name}`, { method: "POST", headers, body: JSON.stringify(request), signal }).catch(unanswered);
  const type = response.headers.get("Content-Type") ?? "";
  if (response.ok && /^application\/(json|x-ndjson)/.test(type) && response.body) return response.body;
  // The server's own refusals are plain text. A proxy's are pages of HTML.
  const text = await response.text().catch(unanswered);
  if (!type.startsWith("text/plain")) throw new CallError(0, `the server does not answer; a proxy gave status ${response.status}`);
  throw new CallError(response.status, text.trim() || `the server answered ${response.status}`);
}

/** @param {ReadableStream<Uint8Array<ArrayBuffer>>} body of JSON values, each with a newline after it */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value } = await reader.read().catch(unanswered);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
