import { FogExp2, NeutralToneMapping, PerspectiveCamera, Raycaster, Scene, WebGLRenderer } from "three";
import type { Ray, Vector2 } from "three";
import type { Settings } from "../settings.js";
import { Camp } from "./camp.js";
import { Cursor } from "./cursor.js";
import { Daylight } from "./daylight.js";
import { Debris } from "./debris.js";
import { LandMaterials } from "./land-material.js";
import { Mirror } from "./mirror.js";
import { Orbit } from "./orbit.js";
import { makeSky } from "./sky.js";

const CORE_SIDE = 48;
/** The centre of a view trails the player by up to this many cubes. */
const VIEW_LAG = 16;

function makeRenderer(canvas: HTMLCanvasElement, effects: boolean): WebGLRenderer {
  const context = canvas.getContext("webgl2", { antialias: effects, alpha: false });
  if (!context) throw new Error("This game needs WebGL 2. Turn on graphics acceleration, or try another browser.");
  const renderer = new WebGLRenderer({ canvas, context });
  renderer.toneMapping = NeutralToneMapping;
  renderer.shadowMap.enabled = effects;
  renderer.shadowMap.autoUpdate = false; // The reflection would draw them a second time.
  return renderer;
}

/** The renderer, and all of the scene that outlasts a session. */
export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(58, 1, 0.1, 600);
  readonly orbit = new Orbit(this.camera);
  readonly cursor = new Cursor();
  readonly debris = new Debris();
  readonly renderer: WebGLRenderer;
  readonly daylight: Daylight;
  readonly materials: LandMaterials;
  readonly camp: Camp;
  readonly #settings: Settings;
  readonly #mirror = new Mirror();
  /** The land's shader has its own fog. This is for the figures and the ship, under water. */
  readonly #murk = new FogExp2(0);
  readonly #uniforms = { seconds: { value: 0 }, underwater: { value: false } };

  constructor(canvas: HTMLCanvasElement, settings: Settings) {
    this.#settings = settings;
    this.renderer = makeRenderer(canvas, settings.effects);
    this.daylight = new Daylight(settings.effects);
    const reach = { value: settings.farRadius * CORE_SIDE - VIEW_LAG };
    const uniforms = { ...this.#uniforms, ...this.daylight.uniforms, reach };
    this.materials = new LandMaterials({ ...uniforms, ...this.#mirror.uniforms });
    this.camp = new Camp(this.materials, this.daylight);
    this.scene.add(this.daylight.group, this.camp.group, this.cursor.outline, this.debris.group, makeSky(uniforms));
    this.scene.fog = this.#murk;
    addEventListener("resize", this.#fit.bind(this));
    this.#fit();
  }

  rayThrough(pointer: Vector2): Ray {
    const raycaster = new Raycaster();
    raycaster.setFromCamera(pointer, this.camera);
    return raycaster.ray;
  }

  draw(seconds: number, isUnderwater: boolean): void {
    const { camera, renderer, scene } = this;
    this.#uniforms.seconds.value = seconds % 3600; // A shader's floats are too coarse for a world's age.
    this.#uniforms.underwater.value = isUnderwater;
    this.#murk.density = isUnderwater ? 0.07 : 0;
    this.#murk.color.setRGB(0.01, 0.17, 0.24).multiplyScalar(0.1 + 0.9 * this.daylight.uniforms.day.value);
    this.daylight.centerOn(camera.position);
    renderer.shadowMap.needsUpdate = true;
    if (this.#settings.effects) this.#mirror.render(renderer, scene, camera);
    renderer.render(scene, camera);
  }

  #fit(): void {
    this.renderer.setPixelRatio(this.#settings.effects ? Math.min(devicePixelRatio, 2) : 1);
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.fov = this.camera.aspect < 1 ? 78 : 58;
    this.camera.updateProjectionMatrix();
  }
}
