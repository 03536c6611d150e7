import { refuse, show } from "./arguments.js";
import { isObject, tagOf } from "./realms.js";
import { warnOnce } from "./warn.js";

/** Every key of an options type. The compiler keeps such a table in step with its type. */
export type Keys<T> = Readonly<Record<keyof T, true>>;

/** Bounds the work of comparing spellings. */
const LONGEST_KEY = 40;

/**
 * Throws if an object has a misspelling in place of one of its options, which would otherwise be ignored. Any other
 * unknown key only causes a warning, since a caller may pass a wider object on purpose.
 */
export function checkOptions(what: string, given: unknown, known: Readonly<Record<string, true>>): void {
  if (given === undefined || given === null) return;
  if (typeof given === "string") refuse(what, given, `an object, whose keys can be ${listOf(known)}`);
  if (!isObject(given)) {
    warnOnce(what, `${what} is ${show(given)}, which sets nothing; its keys can be ${listOf(known)}`);
    return;
  }
  if ("aborted" in given && tagOf(given) === "AbortSignal") {
    throw new TypeError(`frametide: ${what} is an AbortSignal; write { signal }`);
  }
  for (const key of Object.keys(given)) {
    if (known[key] === true || given[key] === undefined) continue;
    const meant = nearest(key, Object.keys(known));
    const problem = `${what} has the unknown key ${show(key)}`;
    if (meant && given[meant] === undefined) throw new TypeError(`frametide: ${problem}; did you mean "${meant}"?`);
    warnOnce(problem, `${problem}, which is ignored; its keys can be ${listOf(known)}`);
  }
}

/** Checks the options of a call whose only option is a signal, and returns them without any other key. */
export function signalOnly(call: string, options: { signal?: AbortSignal } | undefined): { signal?: AbortSignal } {
  checkOptions(`${call}'s options object`, options, { signal: true });
  return { signal: options?.signal };
}

function listOf(known: object): string {
  return Object.keys(known).join(", ");
}

/** Returns the name of which a key is most likely a misspelling, if there is one. */
function nearest(key: string, names: readonly string[]): string | undefined {
  if (key.length > LONGEST_KEY) return undefined;
  const typed = key.replace(/[_-]/g, "").toLowerCase();
  const stem = typed.replace(/(?:ms|millis|seconds|name|ed)$/, "");
  let best: { name: string; edits: number } | undefined;
  for (const name of names) {
    const wanted = name.toLowerCase();
    const edits = editsBetween(typed, wanted);
    const isClose = 4 * edits <= Math.max(typed.length, wanted.length);
    // As in "graceMs" for "grace", and "persist" for "persistent".
    const sharesStem = stem === wanted || (typed.length >= 5 && name === wanted && wanted.startsWith(typed));
    if ((isClose || sharesStem) && edits < (best?.edits ?? Infinity)) best = { name, edits };
  }
  return best?.name;
}

/** Counts the letters that must be added, removed, replaced or swapped with a neighbour. */
function editsBetween(a: string, b: string): number {
  const width = b.length + 1;
  const edits: number[] = [];
  const at = (i: number, j: number): number => edits[i * width + j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      if (i === 0 || j === 0) {
        edits.push(i + j);
        continue;
      }
      const replaced = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      edits.push(Math.min(replaced, at(i - 1, j) + 1, at(i, j - 1) + 1, isSwap ? at(i - 2, j - 2) + 1 : Infinity));
    }
  }
  return at(a.length, b.length);
}
