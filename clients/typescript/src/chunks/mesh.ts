/* eslint-disable @typescript-eslint/no-non-null-assertion -- the first pass checks every index that the second uses */

/** A mesh as vertex buffers. Positions are in cubes from its chunk's origin, so they are exact anywhere in the world. */
export interface Geometry {
  /** x, y and z of each vertex. */
  readonly positions: Float32Array;
  /** Likewise; of unit length, and pointing into the air. */
  readonly normals: Float32Array;
  /** One for each vertex. */
  readonly materials: Uint16Array;
  /** Three vertices a triangle, counter-clockwise seen from the air. */
  readonly indices: Uint32Array;
}

export const FACE_BYTES = 8;

const S = Math.SQRT1_2;

// U, V and the unit normal of each facing. chunk.proto lays out the packed faces.
// prettier-ignore
const FACINGS = new Float32Array([
   0, 0, 1,   0, 1, 0,  -1, 0, 0,
   0, 1, 0,   0, 0, 1,   1, 0, 0,
   1, 0, 0,   0, 0, 1,   0,-1, 0,
   0, 0, 1,   1, 0, 0,   0, 1, 0,
   0, 1, 0,   1, 0, 0,   0, 0,-1,
   1, 0, 0,   0, 1, 0,   0, 0, 1,
   1, 1, 0,   0, 0, 1,   S,-S, 0,
   0, 0, 1,   1, 1, 0,  -S, S, 0,
  -1, 1, 0,   0, 0, 1,   S, S, 0,
   0, 0, 1,  -1, 1, 0,  -S,-S, 0,
   0, 1, 1,   1, 0, 0,   0, S,-S,
   1, 0, 0,   0, 1, 1,   0,-S, S,
   0,-1, 1,   1, 0, 0,   0, S, S,
   1, 0, 0,   0,-1, 1,   0,-S,-S,
   1, 0, 1,   0, 1, 0,  -S, 0, S,
   0, 1, 0,   1, 0, 1,   S, 0,-S,
   1, 0,-1,   0, 1, 0,   S, 0, S,
   0, 1, 0,   1, 0,-1,  -S, 0,-S,
]);

// The corners of each shape, as fractions of the width and the height. Only the rectangle has a fourth.
// prettier-ignore
const SHAPES = new Float32Array([
  0,0, 1,0, 1,1,    0,1,
  0,0, 1,0, 1,1,    0,0,
  1,0, 1,1, 0,1,    0,0,
  1,1, 0,1, 0,0,    0,0,
  0,1, 0,0, 1,0,    0,0,
  0,0, 1,0, .5,.5,  0,0,
  1,0, 1,1, .5,.5,  0,0,
  1,1, 0,1, .5,.5,  0,0,
  0,1, 0,0, .5,.5,  0,0,
]);

function countRectangles(mesh: Uint8Array): number {
  let rectangles = 0;
  for (let at = 0; at < mesh.length; at += FACE_BYTES) {
    const shape = mesh[at + 7]! >> 4;
    if (at + FACE_BYTES > mesh.length || shape > 8 || mesh[at + 3]! > (shape === 0 ? 17 : 5)) {
      throw new RangeError(`frametide: the server sent a mesh whose face ${at / FACE_BYTES} is malformed`);
    }
    if (shape === 0) rectangles++;
  }
  return rectangles;
}

function materialAt(mesh: Uint8Array, at: number): number {
  return mesh[at + 6]! | ((mesh[at + 7]! & 15) << 8);
}

/** Returns the faces whose materials pass a test, in their order. */
export function facesOf(mesh: Uint8Array, test: (material: number) => boolean): Uint8Array {
  const faces = new Uint8Array(mesh.length);
  let length = 0;
  for (let at = 0; at < mesh.length; at += FACE_BYTES) {
    if (!test(materialAt(mesh, at))) continue;
    for (let byte = at; byte < at + FACE_BYTES; byte++) faces[length++] = mesh[byte]!;
  }
  return faces.subarray(0, length);
}

export function expandMesh(mesh: Uint8Array): Geometry {
  const rectangles = countRectangles(mesh);
  const faces = mesh.length / FACE_BYTES;
  const vertices = 3 * faces + rectangles;
  const positions = new Float32Array(3 * vertices);
  const normals = new Float32Array(3 * vertices);
  const materials = new Uint16Array(vertices);
  const indices = new Uint32Array(3 * (faces + rectangles));

  for (let at = 0, vertex = 0, index = 0; at < mesh.length; at += FACE_BYTES) {
    const facing = 9 * mesh[at + 3]!;
    const shape = mesh[at + 7]! >> 4;
    const material = materialAt(mesh, at);
    indices[index++] = vertex;
    indices[index++] = vertex + 1;
    indices[index++] = vertex + 2;
    if (shape === 0) {
      indices[index++] = vertex;
      indices[index++] = vertex + 2;
      indices[index++] = vertex + 3;
    }
    for (let corner = 8 * shape, end = corner + (shape === 0 ? 8 : 6); corner < end; corner += 2, vertex++) {
      const u = SHAPES[corner]! * mesh[at + 4]!;
      const v = SHAPES[corner + 1]! * mesh[at + 5]!;
      const out = 3 * vertex;
      positions[out] = mesh[at]! + u * FACINGS[facing]! + v * FACINGS[facing + 3]!;
      positions[out + 1] = mesh[at + 1]! + u * FACINGS[facing + 1]! + v * FACINGS[facing + 4]!;
      positions[out + 2] = mesh[at + 2]! + u * FACINGS[facing + 2]! + v * FACINGS[facing + 5]!;
      normals[out] = FACINGS[facing + 6]!;
      normals[out + 1] = FACINGS[facing + 7]!;
      normals[out + 2] = FACINGS[facing + 8]!;
      materials[vertex] = material;
    }
  }
  return { positions, normals, materials, indices };
}
