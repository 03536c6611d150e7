import { integer } from "../arguments.js";
import type { Chunk as WireChunk } from "../gen/frametide/v1/chunk_pb.js";
import { serialisable } from "../serialisable.js";
import type { Cube } from "./cube.js";
import type { Materials } from "./materials.js";
import { expandMesh, FACE_BYTES, facesOf, type Geometry } from "./mesh.js";
import { CHUNK_SIDE, ORIGIN, type Vec3 } from "./space.js";

/** The part of the world that a {@link Chunk} covers. */
export interface Place {
  /** No two chunks of a view have the same, so it is the key of a Map of what is made from them. */
  readonly key: string;
  /** In chunks; of a merged core, its lowest chunk. */
  readonly position: Vec3;
  /** It is a core of 3×3×3 chunks, which has a mesh and no cubes. */
  readonly merged: boolean;
}

export function keyOf({ x, y, z }: Vec3, merged: boolean): string {
  return `${merged ? "core " : ""}${x},${y},${z}`;
}

const NO_BYTES = new Uint8Array();
const INDEX_BITS = [0, 1, 2, 4, 8, 16];

/** Copies, or a small chunk would keep its whole response alive. */
function keep(bytes: Uint8Array | undefined): Uint8Array {
  return bytes?.length ? new Uint8Array(bytes) : NO_BYTES;
}

/** An immutable block of the world, 16 cubes a side; or, in the distance of a view, a merged core. */
export class Chunk implements Place {
  readonly key: string;
  readonly position: Vec3;
  readonly merged: boolean;
  /** Of the task that loaded it. */
  readonly name: string;
  /** The latest edit that touched it or, with a mesh, its neighbours; 0n if none has. */
  readonly revision: bigint;
  readonly #palette: readonly Cube[] | undefined;
  readonly #indices: Uint8Array;
  readonly #mesh: Uint8Array;

  /** @internal */
  constructor(wire: WireChunk, name: string) {
    const { x, y, z } = wire.position ?? ORIGIN;
    this.position = { x, y, z };
    this.merged = wire.merged;
    this.key = keyOf(this.position, wire.merged);
    this.name = name;
    this.revision = wire.revision;
    this.#palette = wire.cubes?.palette;
    this.#indices = keep(wire.cubes?.indices);
    this.#mesh = keep(wire.mesh);
    if (this.#palette?.length === 0 || !INDEX_BITS.includes(this.#bits)) throw this.#malformed();
  }

  /** Its lowest corner, in cubes: where to put its mesh. */
  get origin(): Vec3 {
    const { x, y, z } = this.position;
    return { x: x * CHUNK_SIDE, y: y * CHUNK_SIDE, z: z * CHUNK_SIDE };
  }

  get hasCubes(): boolean {
    return this.#palette !== undefined;
  }

  /** How many faces its mesh has: 0 if none is visible, or if it came without a mesh. */
  get faces(): number {
    return this.#mesh.length / FACE_BYTES;
  }

  /** @internal */
  get byteLength(): number {
    return this.#mesh.length + this.#indices.length + 4 * (this.#palette?.length ?? 0);
  }

  /** Returns a cube by its coordinates from 0 to 15, or undefined if the chunk came without cubes. */
  at(x: number, y: number, z: number): Cube | undefined {
    const last = CHUNK_SIDE - 1;
    return this.uncheckedAt(integer("x", x, 0, last), integer("y", y, 0, last), integer("z", z, 0, last));
  }

  /** @internal */
  uncheckedAt(x: number, y: number, z: number): Cube | undefined {
    if (!this.#palette) return undefined;
    if (this.#indices.length === 0) return this.#palette[0];
    const bit = (x + 16 * z + 256 * y) * this.#bits;
    const pair = (this.#indices[bit >> 3] ?? 0) | ((this.#indices[(bit >> 3) + 1] ?? 0) << 8);
    const cube = this.#palette[(pair >> (bit & 7)) & ((1 << this.#bits) - 1)];
    if (cube === undefined) throw this.#malformed();
    return cube;
  }

  /** Returns its mesh as new vertex buffers, which the caller may keep. */
  expand(): Geometry {
    return expandMesh(this.#mesh);
  }

  /** Like {@link expand}, in the two parts that engines draw apart. It takes `session.info.config.materials`. */
  expandApart(materials: Materials | undefined): { opaque: Geometry; transparent: Geometry } {
    if (!materials) return { opaque: this.expand(), transparent: expandMesh(NO_BYTES) };
    return {
      opaque: expandMesh(facesOf(this.#mesh, (id) => !materials.transparent(id))),
      transparent: expandMesh(facesOf(this.#mesh, (id) => materials.transparent(id))),
    };
  }

  get #bits(): number {
    return (8 * this.#indices.length) / CHUNK_SIDE ** 3;
  }

  #malformed(): RangeError {
    return new RangeError(`frametide: the server sent malformed cubes for chunk ${this.key}`);
  }
}
serialisable(Chunk.prototype);
