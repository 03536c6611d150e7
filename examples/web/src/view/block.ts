import { BoxGeometry, Mesh, type Material, type Vector3Tuple } from "three";

const BOX = new BoxGeometry();

/** Returns a box of a size, about a middle. All that is not land is made of these. */
export function block(material: Material, size: Vector3Tuple, middle: Vector3Tuple): Mesh {
  const mesh = new Mesh(BOX, material);
  mesh.scale.set(...size);
  mesh.position.set(...middle);
  mesh.castShadow = true;
  return mesh;
}
