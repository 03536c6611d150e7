import type { Hit as WireHit } from "../gen/frametide/v1/chunk_pb.js";
import { ORIGIN, type Vec3 } from "./space.js";

/** Where a ray meets the first prism that cannot be passed through. */
export interface Hit {
  /** The prism's cube. */
  readonly position: Vec3;
  readonly material: number;
  readonly point: Vec3;
  /** Of length 1, or 0 if the ray began inside the prism. */
  readonly normal: Vec3;
}

function plain({ x, y, z }: Vec3 = ORIGIN): Vec3 {
  return { x, y, z };
}

export function decodeHit({ position, material, point, normal }: WireHit): Hit {
  return { position: plain(position), material, point: plain(point), normal: plain(normal) };
}
