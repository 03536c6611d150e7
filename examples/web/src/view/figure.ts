import { Color, Group, MeshBasicMaterial, MeshLambertMaterial, type Vector3Tuple } from "three";
import { block } from "./block.js";

const SKIN = new MeshLambertMaterial({ color: 0xe9b98f });
const DARK = new MeshLambertMaterial({ color: 0x2a3444 });
const LIGHT = new MeshBasicMaterial({ color: 0xffd97a });

/** A keeper in a coloured coat, who stands at the origin and faces north. */
export class Figure extends Group {
  readonly lantern = block(LIGHT, [0.2, 0.26, 0.2], [0, -0.72, 0]);
  readonly #coat: MeshLambertMaterial;
  readonly #limbs: Group[];
  #stride = 0;
  #swing = 0;

  constructor(color: string) {
    super();
    const coat = new MeshLambertMaterial({ color: new Color(color) });
    const limb = (material: MeshLambertMaterial, width: number, joint: Vector3Tuple): Group => {
      const group = new Group().add(block(material, [width, 0.6, 0.22], [0, -0.3, 0]));
      group.position.set(...joint);
      return group;
    };
    const arm = limb(coat, 0.16, [-0.37, 1.2, 0]).add(this.lantern);
    const legs = [limb(DARK, 0.22, [-0.14, 0.6, 0]), limb(DARK, 0.22, [0.14, 0.6, 0])];
    this.#coat = coat;
    this.#limbs = [arm, ...legs, limb(coat, 0.16, [0.37, 1.2, 0])];
    this.add(
      ...this.#limbs,
      block(coat, [0.56, 0.7, 0.36], [0, 0.89, 0]),
      block(DARK, [0.4, 0.42, 0.16], [0, 0.96, 0.25]),
      block(SKIN, [0.42, 0.38, 0.4], [0, 1.43, 0]),
      block(coat, [0.64, 0.05, 0.64], [0, 1.6, 0]),
      block(coat, [0.44, 0.14, 0.42], [0, 1.68, 0]),
      ...[-0.1, 0.1].map((x) => block(DARK, [0.06, 0.09, 0.02], [x, 1.45, -0.2])),
    );
  }

  /** Turns towards `yaw`, and swings the limbs for a walk of `length` cubes. */
  animate(yaw: number, length: number, seconds: number): void {
    const share = 1 - Math.exp(-14 * seconds);
    const turn = yaw - this.rotation.y;
    this.rotation.y += share * Math.atan2(Math.sin(turn), Math.cos(turn));
    this.#stride += 1.8 * length;
    this.#swing += share * ((length > 0.5 * seconds ? 0.8 : 0) - this.#swing);
    this.#limbs.forEach((limb, i) => (limb.rotation.x = (i % 2 ? 1 : -1) * this.#swing * Math.sin(this.#stride)));
  }

  destroy(): void {
    this.removeFromParent();
    this.#coat.dispose();
  }
}
