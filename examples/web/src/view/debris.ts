import type { Color, Vec3 } from "frametide";
import { Group, MeshLambertMaterial, SRGBColorSpace } from "three";
import { middleOf } from "../../shared/geometry.js";
import { block } from "./block.js";

const CHIPS = 10;
const LIFE_SECONDS = 0.5;

/** The chips that fly from the cube that was last dug. */
export class Debris {
  readonly group = new Group();
  readonly #material = new MeshLambertMaterial();
  #age = Infinity;

  constructor() {
    for (let i = 0; i < CHIPS; i++) this.group.add(block(this.#material, [1, 1, 1], [0, 0, 0]));
  }

  burst(cube: Vec3, { r, g, b }: Color): void {
    this.#material.color.setRGB(r / 255, g / 255, b / 255, SRGBColorSpace);
    this.group.position.copy(middleOf(cube));
    this.#age = 0;
  }

  update(seconds: number): void {
    const age = (this.#age += seconds);
    this.group.visible = age < LIFE_SECONDS;
    if (!this.group.visible) return;
    this.group.children.forEach((chip, i) => {
      const [spread, rise] = [0.3 + 1.6 * age, (2.5 + (i % 3)) * age - 11 * age * age];
      chip.position.set(spread * Math.cos(2.4 * i), rise, spread * Math.sin(2.4 * i));
      chip.scale.setScalar(0.3 * (1 - age / LIFE_SECONDS));
      chip.rotation.set(i + 6 * age, i, 0);
    });
  }
}
