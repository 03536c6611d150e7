// What a frozen page searches with, since it may not ask the server. It follows `pattern` in search.go.

/**
 * @param {string} typed
 * @param {string} noun that may come before an id
 * @returns {(id: string, ...texts: string[]) => boolean}
 */
export function matcher(typed, noun) {
  const part = typed.trim().toLowerCase();
  const wantedID = part.match(`^(?:${noun})?\\s*#?(\\d+)$`)?.[1];
  return (id, ...texts) => id === wantedID || texts.some((text) => text.toLowerCase().includes(part));
}
