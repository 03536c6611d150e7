// A browser may forbid storage. The page then remembers things only until it is closed.

/** A tab has its own name, so two tabs can be two players. Passes are the whole browser's. */
type Area = "sessionStorage" | "localStorage";

const fallback = new Map<string, string>();

export function recall(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(key) ?? fallback.get(`${area}/${key}`);
  } catch {
    return fallback.get(`${area}/${key}`);
  }
}

export function remember(area: Area, key: string, value: string): void {
  try {
    window[area].setItem(key, value);
  } catch {
    fallback.set(`${area}/${key}`, value);
  }
}
