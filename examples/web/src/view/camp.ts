// What shows how the round is going: the fire, the lighthouse's beam and the ship.
import { AdditiveBlending, BufferAttribute, ConeGeometry, DoubleSide, Group, MathUtils, Mesh } from "three";
import { MeshBasicMaterial, MeshLambertMaterial, PointLight, Vector3 } from "three";
import { offset } from "../../shared/geometry.js";
import { Round } from "../../shared/state.js";
import { MAX_FIRE, ROUND_SECONDS } from "../../shared/tuning.js";
import type { Variables } from "../../shared/variables.js";
import { FIRE, LAMP, VOYAGE } from "../../shared/world.js";
import { block } from "./block.js";
import type { Daylight } from "./daylight.js";
import type { LandMaterials } from "./land-material.js";

const FLAME_COLORS = [0xff5a1a, 0xff9a26, 0xffd84d].map((color) => new MeshBasicMaterial({ color, toneMapped: false }));
const FLAMES = 24;
const BEAM_LENGTH = 90;

/** Returns a cone that points east from its tip, and fades along its length. */
function makeBeam(): Mesh<ConeGeometry, MeshBasicMaterial> {
  const geometry = new ConeGeometry(7, BEAM_LENGTH, 20, 6, true).translate(0, -BEAM_LENGTH / 2, 0).rotateZ(Math.PI / 2);
  const points = geometry.getAttribute("position");
  const fade = (_: unknown, i: number): number => (1 - points.getX(Math.floor(i / 3)) / BEAM_LENGTH) ** 3;
  geometry.setAttribute("color", new BufferAttribute(Float32Array.from({ length: 3 * points.count }, fade), 3));
  const blending = { transparent: true, blending: AdditiveBlending, depthWrite: false, side: DoubleSide };
  const beam = new Mesh(geometry, new MeshBasicMaterial({ color: 0xffe2a0, vertexColors: true, ...blending }));
  beam.renderOrder = 1; // Over the water.
  beam.position.copy(LAMP);
  return beam;
}

/** Its bow is towards +z. */
function makeShip(): Group {
  const paint = (color: number, emissive = 0): MeshLambertMaterial => new MeshLambertMaterial({ color, emissive });
  const [hull, deck, sail] = [paint(0x7a3b2a), paint(0xcfa066), paint(0xf4efe2, 0x4a4236)];
  return new Group().add(
    block(hull, [3.4, 1.8, 9], [0, 0.4, 0]),
    block(hull, [2.2, 1.5, 2], [0, 0.8, 5.2]),
    block(deck, [3, 1.2, 2.6], [0, 1.9, -3]),
    block(deck, [0.3, 9, 0.3], [0, 5.5, 0.6]),
    block(sail, [5.6, 3.4, 0.15], [0, 4.6, 0.9]),
    block(sail, [4, 2.4, 0.15], [0, 7.9, 0.9]),
    block(paint(0xc8372d), [0.1, 0.6, 1.4], [0, 9.7, -0.1]),
    block(paint(0, 0xffd97a), [0.5, 0.5, 0.5], [0, 2.2, 5.6]),
  );
}

export class Camp {
  readonly group = new Group();
  readonly #materials: LandMaterials;
  readonly #daylight: Daylight;
  readonly #fire = new Group();
  readonly #light = new PointLight(0xff9a45);
  readonly #beam = makeBeam();
  readonly #ship = makeShip();
  /** These follow the variables gently. Both are from 0 to 1. */
  #heat = 0;
  #voyage = 0;

  constructor(materials: LandMaterials, daylight: Daylight) {
    this.#materials = materials;
    this.#daylight = daylight;
    for (const color of FLAME_COLORS) {
      for (let i = 0; i < FLAMES / FLAME_COLORS.length; i++) this.#fire.add(block(color, [1, 1, 1], [0, 0, 0]));
    }
    for (const flame of this.#fire.children) flame.castShadow = false;
    this.#fire.position.copy(offset(FIRE, 0.5, 1, 0.5));
    this.#light.position.copy(offset(FIRE, 0.5, 2, 0.5));
    this.#ship.position.copy(VOYAGE.from);
    this.#ship.lookAt(new Vector3().copy(VOYAGE.to));
    this.group.add(this.#fire, this.#light, this.#beam, this.#ship);
  }

  /** `time` is the world's, and `seconds` the length of the frame. */
  update(state: Variables, time: number, seconds: number): void {
    const fire = state.number(Round.fire);
    this.#heat = MathUtils.damp(this.#heat, fire > 0 ? 0.55 + (0.45 * fire) / MAX_FIRE : 0.16, 3, seconds);
    this.#flicker(time);
    const night = 1 - this.#daylight.uniforms.day.value;
    const glow = 55 * this.#heat * (1 + 0.06 * Math.sin(11 * time) + 0.04 * Math.sin(17 * time));
    this.#materials.glows[0]?.set(...this.#light.position.toArray(), glow);
    this.#light.intensity = 0.5 * glow * night;

    this.#beam.visible = fire > 0;
    this.#beam.material.opacity = 0.06 + 0.3 * night;
    this.#beam.rotation.y = 0.6 * time;

    const voyage = 1 - state.number(Round.secondsLeft) / ROUND_SECONDS;
    this.#voyage = Math.abs(voyage - this.#voyage) > 0.1 ? voyage : MathUtils.damp(this.#voyage, voyage, 1, seconds);
    this.#ship.visible = state.get(Round.phase) !== "waiting";
    this.#ship.position.lerpVectors(VOYAGE.from, VOYAGE.to, this.#voyage).y += 0.12 * Math.sin(1.3 * time);
  }

  /** Each flame is a cube that rises and shrinks, over and over. */
  #flicker(time: number): void {
    this.#fire.scale.setScalar(1.25 * this.#heat);
    this.#fire.children.forEach((flame, i) => {
      const age = (0.9 * time + 0.618 * i) % 1;
      const spread = (0.45 - (0.3 * i) / FLAMES) * (1 - 0.6 * age);
      flame.position.set(spread * Math.cos(2.4 * i), 2.3 * age, spread * Math.sin(2.4 * i));
      flame.scale.setScalar(0.62 * (1 - age) * Math.min(1, 8 * age));
      flame.rotation.set(i + time, 2 * i + time, 0);
    });
  }
}
