import type { Chunk, Geometry, Materials, View } from "frametide";
import { BufferAttribute, BufferGeometry, Group, Mesh } from "three";
import type { LandMaterials } from "./land-material.js";

const PARTS = ["opaque", "transparent"] as const;

/** What one frame may spend on meshes. Faces stand for the upload, whose time is spent later, in drawing. */
export interface Budget {
  readonly ms: number;
  readonly faces: number;
}

function geometryOf({ positions, normals, materials, indices }: Geometry): BufferGeometry {
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(positions, 3))
    .setAttribute("normal", new BufferAttribute(normals, 3))
    .setAttribute("material", new BufferAttribute(materials, 1))
    .setIndex(new BufferAttribute(indices, 1));
  geometry.computeBoundingSphere(); // Here, where it counts against the budget.
  return geometry;
}

/** The meshes of each chunk of a view: its ground, and its water and glass. */
export class Land {
  readonly group = new Group();
  readonly meshes = new Map<string, Mesh[]>();
  readonly #view: View;
  readonly #declared: Materials | undefined;
  readonly #materials: LandMaterials;

  constructor(view: View, declared: Materials | undefined, materials: LandMaterials) {
    this.#view = view;
    this.#declared = declared;
    this.#materials = materials;
  }

  /**
   * Makes and destroys meshes until the budget is spent. It goes over only to finish those that belong together,
   * such as the chunks of one edit.
   */
  update(budget: Budget): void {
    if (this.#view.pendingChanges === 0) return;
    const deadline = performance.now() + budget.ms;
    let faces = 0;
    do {
      const { changed, dropped } = this.#view.takeChanges(1);
      for (const { key } of [...dropped, ...changed]) this.#destroy(key);
      for (const chunk of changed) {
        this.#make(chunk);
        faces += chunk.faces;
      }
    } while (this.#view.pendingChanges > 0 && faces < budget.faces && performance.now() < deadline);
  }

  dispose(): void {
    for (const key of this.meshes.keys()) this.#destroy(key);
    this.group.removeFromParent();
  }

  #make(chunk: Chunk): void {
    const parts = chunk.expandApart(this.#declared);
    const meshes = PARTS.filter((part) => parts[part].indices.length > 0).map((part) => {
      const mesh = new Mesh(geometryOf(parts[part]), this.#materials[part]);
      mesh.position.copy(chunk.origin);
      mesh.castShadow = part === "opaque";
      mesh.receiveShadow = true;
      this.group.add(mesh);
      return mesh;
    });
    this.meshes.set(chunk.key, meshes);
  }

  #destroy(key: string): void {
    for (const mesh of this.meshes.get(key) ?? []) mesh.removeFromParent().geometry.dispose();
    this.meshes.delete(key);
  }
}
