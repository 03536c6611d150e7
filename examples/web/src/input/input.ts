import { Vector2 } from "three";
import type { Intent } from "../play/body.js";
import { element } from "../ui/dom.js";
import type { Orbit } from "../view/orbit.js";
import { Gestures, type OnClick } from "./gestures.js";
import { onKey, onPress, trackHeldKeys } from "./keys.js";
import { onHold, trackStick } from "./touch.js";

/** Makes one intent of the keys, the stick and the buttons. */
export class Input {
  readonly #held = trackHeldKeys();
  readonly #stick = trackStick(element("stick"));
  readonly #gestures: Gestures;
  readonly #orbit: Orbit;
  #isFlying = false;
  /** A press may be over before the next frame, and must still jump. */
  #hasJumped = false;

  constructor(canvas: HTMLElement, orbit: Orbit, onClick: OnClick) {
    this.#orbit = orbit;
    this.#gestures = new Gestures(canvas, orbit, onClick);
    for (const id of ["jump", "sink"]) {
      onHold(element(id), (event) => (event ? this.#held.add(id) : this.#held.delete(id)));
    }
    const jump = (): boolean => (this.#hasJumped = true);
    element("jump").addEventListener("pointerdown", jump);
    onKey("Space", jump);
    onPress(element("fly"), "KeyF", () => {
      this.#isFlying = !this.#isFlying;
      element("fly").ariaPressed = String(this.#isFlying);
    });
    onPress(element("eyes"), "KeyV", () => {
      orbit.isFirstPerson = !orbit.isFirstPerson;
      element("eyes").ariaPressed = String(orbit.isFirstPerson);
    });
  }

  get pointer(): Vector2 | undefined {
    return this.#gestures.pointer;
  }

  /** Returns what the player has wanted since the last call. */
  takeIntent(): Intent {
    const any = (...codes: string[]): number => Number(codes.some((code) => this.#held.has(code)));
    const right = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
    const back = any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp");
    const way = new Vector2(right, back).add(this.#stick).clampLength(0, 1);
    way.rotateAround(new Vector2(), -this.#orbit.yaw);
    const up = (any("Space", "jump") || Number(this.#hasJumped)) - any("ShiftLeft", "ShiftRight", "sink");
    this.#hasJumped = false;
    return { east: way.x, south: way.y, up, isFlying: this.#isFlying };
  }
}
