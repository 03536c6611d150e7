const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact" });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const roughly = (n) => rounded.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const briefPlural = (n, noun) => `${brief.format(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} seconds a frame's length, or so */
export function shortTime(seconds) {
  if (seconds >= 0.9995) return `${roughly(seconds)} s`;
  return seconds >= 0.0009995 ? `${roughly(seconds * 1e3)} ms` : `${roughly(seconds * 1e6)} µs`;
}

/** @param {number} seconds an age, or a clock's reading */
export function longTime(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)}s`;
  const s = Math.round(seconds);
  /** @param {number} n */
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  if (s < 3600) return `${Math.floor(s / 60)}m ${two(s % 60)}s`;
  if (s < 86_400) return `${Math.floor(s / 3600)}h ${two((s % 3600) / 60)}m`;
  return `${count(Math.floor(s / 86_400))}d ${two((s % 86_400) / 3600)}h`;
}

/** @param {number} seconds a total, of any length */
export function totalTime(seconds) {
  if (seconds === 0) return "0 s";
  return seconds < 59.95 ? shortTime(seconds) : longTime(seconds);
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  while (unit < units.length - 1 && bytes >= 999.5 * 1024 ** unit) unit++;
  return `${roughly(bytes / 1024 ** unit)} ${units[unit]}`;
}

/** @param {{lockstep: unknown}} world a manual one */
export const steppedClock = (world) => (world.lockstep ? "lockstep" : "manual");

/** The id of the owner of spawned tasks, which has no session. */
export const worldOwner = 0;

/**
 * @param {number} id
 * @param {string} name
 */
export const ownerLabel = (id, name) => (id === worldOwner ? "the world" : name || `owner ${id}`);

/**
 * An owner has one hue, in its tasks and on the map. None is near the teal of resident chunks.
 *
 * @param {number} id
 */
export const ownerHue = (id) => [300, 145, 350, 255, 110, 25][(id - 1) % 6] ?? 70;
