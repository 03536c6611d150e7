// Players' words reach the page only through `textContent`, so they stay text.
import type { Item } from "../../shared/items.js";

export function element(id: string): HTMLElement;
export function element<T extends HTMLElement>(id: string, kind: new () => T): T;
export function element(id: string, kind: new () => HTMLElement = HTMLElement): HTMLElement {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} "${id}".`);
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function iconOf(item: Item): HTMLElement {
  return make("i", `icon ${item}`);
}

/** Leaves an element alone if it has that text, so a screen reader does not repeat it. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Returns a player's CSS colour, which comes from the random end of the id. */
export function colorOf(player: string): string {
  return `hsl(${(parseInt(player.slice(-4), 16) || 0) % 360}, 72%, 62%)`;
}
