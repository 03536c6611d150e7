// The controls that a touch screen has in place of keys.
import { Vector2 } from "three";

/** Calls `onChange` with each event of a pointer that is held on an element, and with none when it is let go. */
export function onHold(target: HTMLElement, onChange: (event: PointerEvent | undefined) => void): void {
  target.addEventListener("pointerdown", (event) => {
    target.setPointerCapture(event.pointerId);
    onChange(event);
  });
  target.addEventListener("pointermove", (event) => {
    if (target.hasPointerCapture(event.pointerId)) onChange(event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    target.addEventListener(type, () => {
      onChange(undefined);
    });
  }
  target.addEventListener("contextmenu", (event) => {
    event.preventDefault();
  });
}

/** Returns how far a thumb pushes a stick to the right and down, up to a length of 1. It keeps itself current. */
export function trackStick(stick: HTMLElement): Vector2 {
  const push = new Vector2();
  onHold(stick, (event) => {
    const { x, y, width } = stick.getBoundingClientRect();
    if (event) push.set(event.clientX - x - width / 2, event.clientY - y - width / 2);
    else push.set(0, 0);
    push.divideScalar(width / 3).clampLength(0, 1);
    stick.style.setProperty("--push", `${(push.x * width) / 3}px ${(push.y * width) / 3}px`);
  });
  return push;
}
