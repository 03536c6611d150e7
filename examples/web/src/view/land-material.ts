import type { Color } from "frametide";
import { DataTexture, DoubleSide, ShaderMaterial, SRGBColorSpace, UniformsLib, UniformsUtils, Vector4 } from "three";
import { MAX_PLAYERS } from "../../shared/tuning.js";
import { LAMP_COLOR, Material, WATER_LEVEL } from "../../shared/world.js";
import { SKY_GLSL, type Uniforms } from "./sky.js";

const vertexShader = /* glsl */ `
  #include <common>
  #include <shadowmap_pars_vertex>
  uniform sampler2D palette;
  attribute float material;
  varying vec3 point;
  flat varying vec3 facing;
  flat varying vec4 paint;
  flat varying int kind;

  void main() {
    vec4 worldPosition = modelMatrix * vec4(position, 1.0);
    vec3 transformedNormal = normalMatrix * normal;
    point = worldPosition.xyz;
    facing = normal;
    kind = int(material);
    paint = texelFetch(palette, ivec2(kind & 63, kind >> 6), 0);
    gl_Position = projectionMatrix * viewMatrix * worldPosition;
    #include <shadowmap_vertex>
  }`;

const fragmentShader = /* glsl */ `
  #include <common>
  #include <bsdfs>
  #include <lights_pars_begin>
  #include <shadowmap_pars_fragment>
  #include <shadowmask_pars_fragment>
  uniform sampler2D reflection;
  uniform vec2 screen;
  uniform bool mirroring, mirrored;
  uniform int lamp;
  uniform vec4 glows[${1 + MAX_PLAYERS}];
  varying vec3 point;
  flat varying vec3 facing;
  flat varying vec4 paint;
  flat varying int kind;
  ${SKY_GLSL}

  vec3 firelight() {
    float sum = 0.0;
    for (int i = 0; i < glows.length(); i++) {
      vec3 way = glows[i].xyz - point;
      sum += glows[i].w * (0.4 + 0.6 * max(dot(facing, normalize(way)), 0.0)) / (7.0 + dot(way, way));
    }
    return vec3(1.0, 0.55, 0.22) * sum * (1.0 - 0.85 * day);
  }

  vec4 ground(float range, float sun) {
    // Faces are merged, so the cubes are told apart here: by a tint each, and by a seam and a grain when near.
    vec3 inside = point - 0.01 * facing, fromMiddle = abs(fract(inside) - 0.5) * (1.0 - step(0.9, abs(facing)));
    float near = 1.0 - smoothstep(8.0, 45.0, range), grain = hash(floor(4.0 * inside)) - 0.5;
    float seam = smoothstep(0.45, 0.49, max(fromMiddle.x, max(fromMiddle.y, fromMiddle.z))) * near;
    float patches = noise(0.045 * point.xz) - 0.5;
    vec3 albedo = paint.rgb * (0.93 + 0.14 * hash(floor(inside)) - 0.12 * seam + 0.12 * grain * near);
    albedo *= 1.0 + patches * vec3(0.3, 0.14, 0.0);
    if (kind == ${Material.coal} || kind == ${Material.gold}) albedo += 0.1 * step(0.35, grain) * near;
    albedo = mix(albedo, vec3(dot(albedo, vec3(0.3, 0.55, 0.15))), 0.1);
    albedo *= exp(-vec3(0.2, 0.07, 0.05) * clamp(${WATER_LEVEL}.0 - point.y, 0.0, 9.0));

    vec3 ambient = mix(vec3(0.3, 0.29, 0.28), vec3(0.33, 0.42, 0.56), 0.5 + 0.5 * facing.y);
    ambient *= mix(vec3(0.2, 0.24, 0.38), vec3(1.0), day);
    vec3 color = albedo * (ambient + lightColor * sun * max(dot(facing, toLight), 0.0) + firelight());
    if (kind == lamp) color = mix(1.6 * albedo, color, day);
    return vec4(color, mix(paint.a, 1.0, 0.6 * seam));
  }

  vec4 water(vec3 ray, float range, float sun) {
    vec2 p = 0.55 * point.xz, drift = vec2(0.35 * seconds);
    vec2 ripple = vec2(noise(p + drift) + noise(2.7 * p.yx - drift), noise(p + 40.0 - drift) + noise(2.3 * p + drift));
    ripple = (ripple - 1.0) * 0.07 / (1.0 + 0.012 * range);
    vec3 bounce = reflect(ray, normalize(vec3(ripple.x, 1.0, ripple.y)));
    vec2 at = gl_FragCoord.xy / screen;
    bool onLake = mirrored && abs(point.y - ${WATER_LEVEL}.0) < 0.1;
    vec3 above = onLake ? texture(reflection, vec2(1.0 - at.x, at.y) + ripple * vec2(0.16, 0.36)).rgb : haze(bounce);
    float fresnel = 0.1 + 0.75 * pow(1.0 - abs(ray.y), 4.0);
    vec3 glint = lightColor * sun * pow(max(dot(bounce, toLight), 0.0), 300.0);
    return vec4(mix(deepWater(), above * vec3(0.8, 0.95, 1.0), fresnel) + glint, mix(paint.a, 1.0, fresnel));
  }

  void main() {
    if (mirroring && point.y < ${WATER_LEVEL}.0 + 0.01) discard;
    vec3 offset = point - cameraPosition;
    float range = length(offset), sun = getShadowMask();
    vec3 ray = offset / range;
    vec4 color = kind == ${Material.water} && facing.y > 0.9 ? water(ray, range, sun) : ground(range, sun);

    // The view is a box, so the fog that hides its edge is a rounded one. The haze lies low.
    vec3 along = pow(abs(offset) / reach, vec3(6.0));
    float edge = smoothstep(0.78, 1.0, pow(along.x + along.y + along.z, 1.0 / 6.0));
    float mist = 1.0 - exp(underwater ? -range / 18.0 : -pow(range / 440.0, 2.0) * exp(-0.015 * point.y));
    gl_FragColor = mix(color, vec4(haze(ray), 1.0), max(mist, edge));
    #include <tonemapping_fragment>
    #include <colorspace_fragment>
  }`;

/** The two materials of every chunk: one for what is opaque, and one that is blended over it. */
export class LandMaterials {
  readonly opaque: ShaderMaterial;
  readonly transparent: ShaderMaterial;
  /** The place and the strength of the fire's light, and then of each player's. */
  readonly glows = Array.from({ length: 1 + MAX_PLAYERS }, () => new Vector4(0, 0, 0, 0));
  readonly #texels = new Uint8Array(4 * 64 * 64);
  readonly #palette = new DataTexture(this.#texels, 64, 64);
  readonly #lamp = { value: -1 };

  constructor(shared: Uniforms) {
    this.#palette.colorSpace = SRGBColorSpace;
    const own = { palette: { value: this.#palette }, glows: { value: this.glows }, lamp: this.#lamp };
    const make = (transparent: boolean): ShaderMaterial => {
      const uniforms = { ...UniformsUtils.clone(UniformsLib.lights), ...shared, ...own };
      const blending = { transparent, depthWrite: !transparent };
      return new ShaderMaterial({ vertexShader, fragmentShader, uniforms, lights: true, ...blending });
    };
    [this.opaque, this.transparent] = [make(false), make(true)];
    this.opaque.shadowSide = DoubleSide;
  }

  /** Takes the world's colours, by material. */
  paint(colors: readonly Color[]): void {
    this.#texels.set(colors.flatMap(({ r, g, b, a }) => [r, g, b, a]));
    this.#lamp.value = colors.findIndex(({ r, g, b }) => ((r << 16) | (g << 8) | b) === LAMP_COLOR);
    this.#palette.needsUpdate = true;
  }
}
