/** What the page's address can set. */
export interface Settings {
  /** Skips the form that asks for one. */
  readonly name: string | undefined;
  /** In cores. */
  readonly farRadius: number;
  /** Shadows, reflections and antialiasing. */
  readonly effects: boolean;
}

function readInteger(query: URLSearchParams, name: string, least: number, most: number): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`In the address, ${name} is "${text}". It must be from ${least} to ${most}.`);
}

export function readSettings(query: URLSearchParams): Settings {
  return {
    name: query.get("name") ?? undefined,
    farRadius: readInteger(query, "far", 2, 6) ?? (matchMedia("(pointer: coarse)").matches ? 3 : 5),
    effects: !query.has("plain"),
  };
}
