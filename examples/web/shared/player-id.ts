// A player's id is a name and a random tag, such as "Ann#3fa9c2d17b04e655". The id is signed, so the name is too.

/** An id may not have / * { or }. */
const ESCAPED = /[/*{}#%]/g;

export function playerId(name: string, tag: string): string {
  return `${name.replace(ESCAPED, (character) => `%${character.charCodeAt(0).toString(16)}`)}#${tag}`;
}

export function nameOf(player: string): string {
  const [name = ""] = player.split("#");
  return name.replace(/%([0-9a-f]{2})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

/** Returns the name, with some of the tag if one of the others has the same. */
export function labelOf(player: string, others: readonly string[]): string {
  const name = nameOf(player);
  const isShared = others.some((other) => other !== player && nameOf(other) === name);
  return isShared ? `${name} (${player.slice(-4)})` : name;
}
