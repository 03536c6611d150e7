// The keyboard. The browser keeps its shortcuts, and a form keeps what is typed in it.

function isForGame({ ctrlKey, metaKey, altKey, target, code }: KeyboardEvent): boolean {
  if (ctrlKey || metaKey || altKey) return false;
  if (target instanceof HTMLButtonElement) return code !== "Space" && code !== "Enter";
  return code === "Escape" || !(target instanceof HTMLInputElement || target instanceof HTMLSelectElement);
}

/** Runs an action once for each press of a key, however long it is held. */
export function onKey(code: string, action: () => void): void {
  addEventListener("keydown", (event) => {
    if (event.code !== code || !isForGame(event)) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
}

/** Runs an action for a button, and for the key that stands for it. */
export function onPress(button: HTMLElement, code: string, action: () => void): void {
  button.addEventListener("click", action);
  onKey(code, action);
}

/** Returns the set of keys that are down, which keeps itself current. */
export function trackHeldKeys(): Set<string> {
  const held = new Set<string>();
  addEventListener("keydown", (event) => {
    if (isForGame(event)) held.add(event.code);
    // On a Mac, a key that is let go under Command sends no keyup.
    else if (event.metaKey) held.clear();
  });
  addEventListener("keyup", ({ code }) => held.delete(code));
  addEventListener("blur", () => {
    held.clear();
  });
  return held;
}
