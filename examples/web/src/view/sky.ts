import { BackSide, BoxGeometry, Mesh, ShaderMaterial, type IUniform } from "three";
import { WATER_LEVEL } from "../../shared/world.js";

export type Uniforms = Record<string, IUniform>;

/** GLSL for the light and the sky. The fog is the same sky, so the land fades into it without an edge. */
export const SKY_GLSL = /* glsl */ `
  uniform vec3 toSun, toLight, lightColor;
  uniform float day, dusk, reach, seconds;
  uniform bool underwater;

  float hash(vec3 p) {
    p = fract(p * 0.1031);
    p += dot(p, p.zyx + 31.32);
    return fract((p.x + p.y) * p.z);
  }

  float noise(vec2 p) {
    vec3 cell = vec3(floor(p), 0.0), step = vec3(1.0, 0.0, 0.0);
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(cell), hash(cell + step), t.x), mix(hash(cell + step.yxy), hash(cell + step.xxy), t.x), t.y);
  }

  vec3 deepWater() {
    return vec3(0.01, 0.17, 0.24) * (0.1 + 0.9 * day);
  }

  vec3 haze(vec3 ray) {
    if (underwater) return deepWater();
    float sunward = 0.5 + 0.5 * dot(ray, toSun);
    vec3 horizon = mix(vec3(0.03, 0.05, 0.11), vec3(0.56, 0.72, 0.88), day * day);
    horizon = mix(horizon, vec3(1.1, 0.52, 0.24) * (0.25 + 0.75 * day), dusk * (0.25 + 0.75 * sunward * sunward));
    vec3 zenith = mix(vec3(0.008, 0.016, 0.055), vec3(0.06, 0.27, 0.7), day * day);
    vec3 color = mix(horizon, zenith, 1.0 - exp(-3.8 * max(ray.y, 0.0)));
    return color + lightColor * 0.25 * pow(max(dot(ray, toLight), 0.0), 24.0);
  }
`;

const vertexShader = /* glsl */ `
  varying vec3 ray;
  void main() {
    ray = position;
    gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
  }`;

const fragmentShader = /* glsl */ `
  varying vec3 ray;
  ${SKY_GLSL}

  vec3 sky(vec3 ray) {
    vec3 color = haze(ray);
    if (underwater) return color * (1.0 + 4.0 * max(ray.y, 0.0));
    color += lightColor * 8.0 * smoothstep(0.9991, 0.9994, dot(ray, toLight));
    float star = step(0.985, hash(floor(90.0 * ray))) * smoothstep(0.22, 0.05, length(fract(90.0 * ray) - 0.5));
    color += star * (1.0 - day) * smoothstep(0.0, 0.2, ray.y);
    vec2 p = 2.2 * ray.xz / (max(ray.y, 0.0) + 0.14) + 11.0 + 0.02 * seconds;
    float cloud = 0.53 * noise(p) + 0.27 * noise(2.1 * p) + 0.13 * noise(4.3 * p) + 0.07 * noise(9.1 * p);
    vec3 lit = mix(vec3(1.05, 1.0, 0.96), vec3(0.72, 0.73, 0.82), smoothstep(0.62, 0.85, cloud));
    lit *= mix(vec3(0.04, 0.055, 0.11), mix(vec3(1.0), vec3(1.05, 0.68, 0.55), dusk), day * day);
    return mix(color, lit, 0.9 * smoothstep(0.52, 0.7, cloud) * smoothstep(0.05, 0.2, ray.y));
  }

  void main() {
    // Under the land it is dark, or it would sparkle through the hairline cracks between merged faces.
    vec3 unit = normalize(ray);
    float height = cameraPosition.y - (${WATER_LEVEL}.0);
    float under = smoothstep(1.0, 1.6, -unit.y * reach / max(height, 1.0));
    gl_FragColor = vec4(mix(sky(unit), deepWater(), under), 1.0);
    #include <tonemapping_fragment>
    #include <colorspace_fragment>
  }`;

export function makeSky(uniforms: Uniforms): Mesh {
  const material = new ShaderMaterial({ uniforms, vertexShader, fragmentShader, side: BackSide, depthWrite: false });
  const sky = new Mesh(new BoxGeometry(10, 10, 10), material);
  sky.frustumCulled = false;
  sky.renderOrder = 1; // After the land, so that it is shaded only where it shows.
  return sky;
}
