import { Vector2 } from "three";
import type { Orbit } from "../view/orbit.js";

const RADIANS_A_PIXEL = 0.005;
/** A press that moves further than this many pixels is a drag, and not a click. */
const CLICK_SLOP = 8;
const [MAIN_BUTTON, SECOND_BUTTON] = [0, 2];

/** `pointer` is from -1 to 1 across the scene. */
export type OnClick = (pointer: Vector2, isSecondary: boolean) => void;

const pixelOf = ({ clientX, clientY }: PointerEvent): Vector2 => new Vector2(clientX, clientY);
const onScene = ({ x, y }: Vector2): Vector2 => new Vector2((2 * x) / innerWidth - 1, 1 - (2 * y) / innerHeight);

/** A mouse or fingers on the scene: a click or a tap, a drag that turns, and a wheel or a pinch that zooms. */
export class Gestures {
  /** Where a mouse hovers. */
  pointer: Vector2 | undefined;
  readonly #orbit: Orbit;
  /** The last pixel of each pointer that is down. */
  readonly #down = new Map<number, Vector2>();
  #dragged = 0;

  constructor(canvas: HTMLElement, orbit: Orbit, onClick: OnClick) {
    this.#orbit = orbit;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== MAIN_BUTTON && event.button !== SECOND_BUTTON) return;
      this.#dragged = this.#down.size === 0 ? 0 : Infinity;
      this.#down.set(event.pointerId, pixelOf(event));
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const isDrag = this.#down.has(event.pointerId);
      this.pointer = event.pointerType === "mouse" && !isDrag ? onScene(pixelOf(event)) : undefined;
      this.#drag(event);
    });
    canvas.addEventListener("pointerup", (event) => {
      const wasDown = this.#down.delete(event.pointerId);
      if (wasDown && this.#dragged <= CLICK_SLOP) onClick(onScene(pixelOf(event)), event.button === SECOND_BUTTON);
    });
    canvas.addEventListener("pointercancel", ({ pointerId }) => this.#down.delete(pointerId));
    canvas.addEventListener("pointerleave", () => (this.pointer = undefined));
    canvas.addEventListener("contextmenu", (event) => {
      event.preventDefault();
    });
    const zoom = ({ deltaY, ctrlKey }: WheelEvent): void => {
      if (!ctrlKey) orbit.zoom(1.0015 ** deltaY);
    };
    canvas.addEventListener("wheel", zoom, { passive: true });
  }

  #drag(event: PointerEvent): void {
    const [from, to] = [this.#down.get(event.pointerId), pixelOf(event)];
    if (!from) return;
    this.#down.set(event.pointerId, to);
    this.#dragged += from.distanceTo(to);
    const other = [...this.#down.values()].find((pixel) => pixel !== to);
    if (other) this.#orbit.zoom((from.distanceTo(other) + 1) / (to.distanceTo(other) + 1));
    else if (this.#dragged > CLICK_SLOP) {
      this.#orbit.turn((to.x - from.x) * RADIANS_A_PIXEL, (to.y - from.y) * RADIANS_A_PIXEL);
    }
  }
}
