import { Color, DirectionalLight, Group, HemisphereLight, MathUtils, Vector3 } from "three";
import { DAY_MS, NIGHT_MS } from "../../shared/tuning.js";

const { smoothstep } = MathUtils;

const LOW_SUN = new Color(2.0, 1.05, 0.45);
const HIGH_SUN = new Color(1.3, 1.15, 0.92);
const MOON = new Color(0.1, 0.15, 0.3);
/** Shadows reach this many cubes from the player. */
const SHADOW_REACH = 100;

/** Works out the sun and the moon from the world's clock, for the shaders and for three.js's own materials. */
export class Daylight {
  readonly group = new Group();
  readonly uniforms = {
    /** Towards the sun, and towards it or the moon, whichever is up. */
    toSun: { value: new Vector3() },
    toLight: { value: new Vector3() },
    lightColor: { value: new Color() },
    /** From 0 to 1: how bright the sky is, and how red. */
    day: { value: 1 },
    dusk: { value: 0 },
  };
  readonly #light = new DirectionalLight();
  readonly #ambient = new HemisphereLight(0xcfdcff, 0xa89c88);

  constructor(castsShadows: boolean) {
    const { shadow } = this.#light;
    this.#light.castShadow = castsShadows;
    this.#light.intensity = 2;
    Object.assign(shadow, { bias: -0.0004, normalBias: 0.15, radius: 1.5 });
    Object.assign(shadow.camera, { left: -SHADOW_REACH, right: SHADOW_REACH, near: 0, far: 400 });
    Object.assign(shadow.camera, { top: SHADOW_REACH, bottom: -SHADOW_REACH });
    shadow.mapSize.set(2048, 2048);
    this.group.add(this.#light, this.#light.target, this.#ambient);
  }

  /** `ms` is the time since the world's first dawn. */
  update(ms: number): void {
    const time = ms % (DAY_MS + NIGHT_MS);
    const angle = Math.PI * (time < DAY_MS ? time / DAY_MS : 1 + (time - DAY_MS) / NIGHT_MS);
    const height = Math.sin(angle);
    const { toSun, toLight, lightColor, day, dusk } = this.uniforms;
    toSun.value.set(Math.cos(angle), 0.75 * height, 0.45 * height).normalize();
    toLight.value.copy(toSun.value).multiplyScalar(height < 0 ? -1 : 1);
    day.value = smoothstep(height, -0.35, 0.2);
    dusk.value = 1 - smoothstep(Math.abs(height - 0.05), 0, 0.55);
    if (height < 0) lightColor.value.copy(MOON);
    else lightColor.value.lerpColors(LOW_SUN, HIGH_SUN, smoothstep(height, 0.05, 0.7));
    lightColor.value.multiplyScalar(smoothstep(Math.abs(height), 0, 0.12));
    this.#light.color.copy(lightColor.value);
    this.#ambient.intensity = 0.6 + 1.9 * day.value;
  }

  /** The shadows move in strides, since their edges would crawl with every step. */
  centerOn({ x, z }: Vector3): void {
    const center = this.#light.target.position.set(x, 0, z).divideScalar(16).round().multiplyScalar(16);
    this.#light.position.copy(center).addScaledVector(this.uniforms.toLight.value, 200);
  }
}
