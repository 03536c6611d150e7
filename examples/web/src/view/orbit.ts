import type { Vec3, View } from "frametide";
import { MathUtils, Vector3, type PerspectiveCamera } from "three";
import { eyeOf } from "../../shared/geometry.js";
import { isWater } from "../play/body.js";

// In cubes. The view is sure to have cubes as far away as the camera goes.
const [NEAREST, FARTHEST] = [2, 22];
/** The camera stops this far short of what is behind it. */
const MARGIN = 0.35;
const STEEPEST = 1.5;

/** Turns the camera about the player's head, and keeps it out of the ground and of a lake that the player is not in. */
export class Orbit {
  yaw = 0;
  pitch = -0.24;
  isFirstPerson = false;
  readonly #camera: PerspectiveCamera;
  #wanted = 9;
  #distance = 9;

  constructor(camera: PerspectiveCamera) {
    this.#camera = camera;
  }

  turn(right: number, down: number): void {
    this.yaw -= right;
    this.pitch = MathUtils.clamp(this.pitch - down, -STEEPEST, STEEPEST);
  }

  zoom(factor: number): void {
    this.#wanted = MathUtils.clamp(this.#wanted * factor, NEAREST, FARTHEST);
  }

  follow(view: View, feet: Vec3, seconds: number): void {
    const camera = this.#camera;
    camera.rotation.set(this.pitch, this.yaw, 0, "YXZ");
    const eye = new Vector3().copy(eyeOf(feet));
    const back = new Vector3(0, 0, 1).applyQuaternion(camera.quaternion);
    // It comes in at once, and goes out gently.
    const eased = MathUtils.damp(this.#distance, this.isFirstPerson ? 0 : this.#wanted, 8, seconds);
    this.#distance = Math.max(0, Math.min(eased, roomAlong(view, eye, back, eased + MARGIN) - MARGIN));
    camera.position.copy(eye).addScaledVector(back, this.#distance);
    camera.updateMatrixWorld();
  }
}

function roomAlong(view: View, eye: Vector3, way: Vector3, most: number): number {
  const at = (length: number): Vector3 => eye.clone().addScaledVector(way, length);
  const end = view.raycast(eye, at(most));
  const room = end.outcome === "hit" ? eye.distanceTo(end.point) : most;
  if (way.y >= 0 || isWater(view, eye)) return room;
  // Rays go through water, so look under each level that this one crosses.
  for (let level = Math.floor(eye.y); level >= at(room).y; level--) {
    const length = (level - eye.y) / way.y;
    if (isWater(view, at(length).setY(level - 0.01))) return length;
  }
  return room;
}
