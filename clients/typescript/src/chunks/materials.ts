import { create } from "@bufbuild/protobuf";
import { integer, list, text } from "../arguments.js";
import { MaterialSchema, type Material as WireMaterial } from "../gen/frametide/v1/chunk_pb.js";
import { checkOptions, type Keys } from "../known-options.js";
import { isObject } from "../realms.js";
import { AIR, MOST_MATERIAL } from "./cube.js";

/** A material's colour in sRGB, each part from 0 to 255. */
export interface Color {
  readonly r: number;
  readonly g: number;
  readonly b: number;
  readonly a: number;
}

/** What a prism is made of. */
export interface Material {
  /** From 1 to 4,095. It is also the whole cube of this material. */
  readonly id: number;
  /** Of 1 to 64 bytes, and unique in its world. */
  readonly name: string;
  readonly color: Color;
  /** Meshes have the faces that lie behind it. */
  readonly transparent?: boolean;
  /** Rays and boxes go through it, as through air. */
  readonly passable?: boolean;
}

const MATERIAL_KEYS: Keys<Material> = { id: true, name: true, color: true, transparent: true, passable: true };

const TRANSPARENT = 1;
const PASSABLE = 2;

/**
 * An immutable list of materials. One that is not listed is opaque and solid, as the built-in ones are, so those of
 * `session.info.config` are enough to draw a world and move in it.
 */
export class Materials implements Iterable<Required<Material>> {
  readonly all: readonly Required<Material>[];
  /** By id, up to the highest that is listed. */
  readonly #flags: Uint8Array;

  /** @internal */
  constructor(wire: readonly WireMaterial[]) {
    this.all = wire.map(({ id, name, color, transparent, passable }) => {
      return { id, name, color: decodeColor(color), transparent, passable };
    });
    this.#flags = new Uint8Array(1 + Math.min(MOST_MATERIAL, Math.max(AIR, ...wire.map(({ id }) => id))));
    for (const { id, transparent, passable } of wire) {
      this.#flags[id] = (transparent ? TRANSPARENT : 0) | (passable ? PASSABLE : 0);
    }
    this.#flags[AIR] = PASSABLE;
  }

  byId(id: number): Required<Material> | undefined {
    return this.all.find((material) => material.id === id);
  }

  byName(name: string): Required<Material> | undefined {
    return this.all.find((material) => material.name === name);
  }

  transparent(id: number): boolean {
    return this.#has(id, TRANSPARENT);
  }

  /** True for air too. */
  passable(id: number): boolean {
    return this.#has(id, PASSABLE);
  }

  [Symbol.iterator](): Iterator<Required<Material>> {
    return this.all.values();
  }

  #has(id: number, flag: number): boolean {
    return id < this.#flags.length && ((this.#flags[id] ?? 0) & flag) !== 0;
  }
}

export function decodeColor(rgba: number): Color {
  return { r: rgba >>> 24, g: (rgba >>> 16) & 255, b: (rgba >>> 8) & 255, a: rgba & 255 };
}

function encodeColor(color: Color): number {
  const parts = ["r", "g", "b", "a"] as const;
  return parts.reduce((rgba, part) => 256 * rgba + integer(`${part} of a material's color`, color[part], 0, 255), 0);
}

export function encodeMaterials(materials: readonly Material[] | Materials): WireMaterial[] {
  // Its copies, and those of another copy of the package, are no instances of Materials.
  const given = list(
    "materials",
    (isObject(materials) && "all" in materials ? materials.all : materials) as Material[],
  );
  for (const material of given) checkOptions("a material", material, MATERIAL_KEYS);
  return given.map(({ id, name, color, transparent, passable }) =>
    create(MaterialSchema, {
      id: integer("a material's id", id, 1, MOST_MATERIAL),
      name: text("a material's name", name),
      color: encodeColor(color),
      transparent,
      passable,
    }),
  );
}
