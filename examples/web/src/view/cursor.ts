import type { Vec3 } from "frametide";
import { BoxGeometry, EdgesGeometry, LineBasicMaterial, LineSegments } from "three";
import { middleOf } from "../../shared/geometry.js";

/** Outlines the cube that a click would change. */
export class Cursor {
  readonly outline = new LineSegments(new EdgesGeometry(new BoxGeometry(1.02, 1.02, 1.02)), new LineBasicMaterial());

  show(cube: Vec3 | undefined): void {
    this.outline.visible = cube !== undefined;
    if (cube) this.outline.position.copy(middleOf(cube));
  }
}
