import type { Vec3, View } from "frametide";
import type { Ray } from "three";
import { Vector3 } from "three";
import { distance, isInReach } from "../../shared/geometry.js";
import { REACH } from "../../shared/tuning.js";

/** The cubes on either side of a face. At a slope they are the same. */
export interface Aim {
  readonly solid: Vec3;
  readonly air: Vec3;
  readonly material: number;
}

/** Returns the first face along a ray, unless a player who stands at `feet` cannot reach it. */
export function aimAlong(view: View, ray: Ray, feet: Vec3): Aim | undefined {
  const end = view.raycast(ray.origin, ray.at(distance(ray.origin, feet) + 2 * REACH, new Vector3()));
  if (end.outcome !== "hit" || !isInReach(feet, end.position)) return undefined;
  const { x, y, z } = new Vector3().copy(end.point).addScaledVector(new Vector3().copy(end.normal), 0.001).floor();
  return { solid: end.position, air: { x, y, z }, material: end.material };
}
