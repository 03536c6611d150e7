import { choice, text, uint32, uint64, type Count } from "../arguments.js";
import type { Cube } from "../chunks/cube.js";
import { checkInt3, checkVec3, ORIGIN, type Vec3 } from "../chunks/space.js";
import { checkOptions, type Keys } from "../known-options.js";
import type { Counted } from "./actions.js";
import { LEAF } from "./spec.js";
import { taskOf, type Task } from "./task.js";

const CONTENTS = ["cubes", "meshes", "both"] as const;

/** What a load or a view delivers of each chunk. */
export type Content = (typeof CONTENTS)[number];

/** What a view holds at first. */
export interface ViewConfig {
  /** The viewer's, in cubes. The default is the origin. */
  readonly position?: Vec3;
  /** In chunks along each axis, so 2 is a box of 125. */
  readonly radius: number;
  /** In cores of 3×3×3 chunks. If set, each core that `radius` touches comes as 27 chunks, and the rest merged. */
  readonly farRadius?: number;
  /** The default is `cubes`. */
  readonly content?: Content;
}

/** One step of an {@link edit}. */
export interface Fill {
  /** The cube to set, or the lowest corner of a box. */
  readonly at: Vec3;
  /** The highest corner of that box, inclusive. */
  readonly to?: Vec3;
  readonly cube: Cube;
  /** Fails the whole edit with `CONDITION` unless every cube that the fill covers is this. */
  readonly expect?: Cube;
}

const VIEW_KEYS: Keys<ViewConfig> = { position: true, radius: true, farRadius: true, content: true };
const FILL_KEYS: Keys<Fill> = { at: true, to: true, cube: true, expect: true };

/** Delivers a box of chunks to `handle.chunks()`, nearest first. Center and radius count chunks. */
export function loadChunks(center: Vec3, radius: number, content: Content = "cubes"): Counted {
  return taskOf({
    case: "loadChunks",
    value: {
      center: checkInt3("the center", center),
      radius: uint32("the radius", radius),
      content: choice("the content", content, CONTENTS),
    },
  });
}

/**
 * Delivers the chunks around a position to `handle.view`, and keeps them current until it is cancelled. It never
 * succeeds: to wait for its chunks, see `view.wait` and `view.ready`. A tree may have one, anywhere but in a repeat.
 */
export function openView(config: ViewConfig): Task {
  checkOptions("the view's config", config, VIEW_KEYS);
  const { position = ORIGIN, radius, farRadius = 0, content = "cubes" } = config;
  const value = {
    position: checkVec3("the position", position),
    radius: uint32("the radius", radius),
    farRadius: uint32("the far radius", farRadius),
    content: choice("the content", content, CONTENTS),
  };
  return taskOf({ case: "view", value }, { ...LEAF, hasView: true });
}

/** Applies fills in order, all or none. In a persistent world it ends once they are on disk. */
export function edit(...fills: readonly (Fill | readonly Fill[])[]): Task {
  const all = fills.flat();
  for (const fill of all) checkOptions("a fill", fill, FILL_KEYS);
  const encoded = all.map(({ at, to, cube, expect }) => ({
    min: checkInt3("a fill's at", at),
    max: to && checkInt3("a fill's to", to),
    cube: uint32("a fill's cube", cube),
    expect: expect === undefined ? undefined : uint32("a fill's expect", expect),
  }));
  return taskOf({ case: "edit", value: { fills: encoded } });
}

/** Reads the cube at a position, after the session's earlier edits. */
export function getCube(position: Vec3): Task<{ value: Cube }> {
  return taskOf({ case: "getCube", value: checkInt3("the position", position) });
}

/**
 * Finds the first prism between two points that cannot be passed through, after the session's earlier edits. It is the
 * result's `hit`, which is unset if the line is clear.
 */
export function raycast(from: Vec3, to: Vec3): Task {
  return taskOf({ case: "raycast", value: { from: checkVec3("from", from), to: checkVec3("to", to) } });
}

/** Puts the world's materials that have names in `materials`, and the colours of all in `colors`. */
export function getMaterials(): Task {
  return taskOf({ case: "getMaterials", value: {} });
}

/** Delivers a file of the server's asset folder to `handle.assets()`, from an offset on. Its value is the whole size. */
export function loadAsset(path: string, offset: Count = 0): Counted {
  return taskOf({ case: "loadAsset", value: { path: text("the path", path), offset: uint64("the offset", offset) } });
}

/** Places a MagicaVoxel file of the asset folder in the world, as one edit. Its value is how many cubes it set. */
export function loadScene(path: string, origin: Vec3 = ORIGIN): Counted {
  return taskOf({
    case: "loadScene",
    value: { path: text("the path", path), origin: checkInt3("the origin", origin) },
  });
}
