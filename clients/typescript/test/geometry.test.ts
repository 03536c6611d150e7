import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { create } from "@bufbuild/protobuf";
import * as ft from "frametide";
import { Chunk } from "../src/chunks/chunk.js";
import { moveBox } from "../src/collide/box.js";
import { castRay } from "../src/collide/ray.js";
import type { Source } from "../src/collide/space.js";
import { ChunkSchema } from "../src/gen/frametide/v1/chunk_pb.js";
import { open, repository, serve } from "./support.js";

type Triple = [number, number, number];
type Ray = { name: string; from: Triple; to: Triple; outcome: string; material?: number } & Partial<
  Record<"position" | "point" | "normal", Triple>
>;
type Box = { name: string; missing?: boolean; stuck?: boolean } & Record<"min" | "size" | "motion" | "end", Triple> &
  Partial<Record<"ground" | "wall" | "ceiling", Triple>>;

interface Scene {
  name: string;
  fixed?: boolean;
  fills?: Record<"min" | "max" | "cube", Triple>[];
  missing?: Triple[];
  rays?: Ray[];
  boxes?: Box[];
}

const { materials, offsets, scenes } = JSON.parse(
  readFileSync(join(repository, "clients/conformance/geometry.json"), "utf8"),
) as { materials: Omit<ft.Material, "color">[]; offsets: Triple[]; scenes: Scene[] };

const server = await serve();

function vec([x, y, z]: Triple, [dx, dy, dz]: Triple = [0, 0, 0]): ft.Vec3 {
  return { x: x + dx, y: y + dy, z: z + dz };
}

function normalOf(normal: Triple | undefined) {
  const length = normal?.filter(Boolean).length === 2 ? Math.SQRT1_2 : 1;
  return normal && vec(normal.map((each) => each * length) as Triple);
}

function wantedOf({ outcome, position, point, material, normal = [0, 0, 0] }: Ray, offset: Triple) {
  const where = position && point && { position: vec(position, offset), point: vec(point, offset) };
  return { outcome, ...where, ...(outcome === "hit" && { material, normal: normalOf(normal) }) };
}

/** Makes a scene's chunks as they are asked for, since a scene may reach from one edge of the world to the other. */
function sourceOf({ fills = [], missing = [] }: Scene, offset: Triple): Source {
  const palette = [ft.AIR, ...fills.map(({ cube: [cut, first, second] }) => first | (second << 12) | (cut << 24))];
  const chunk = (position: ft.Vec3) => {
    const origin = [position.x, position.y, position.z].map((each, axis) => 16 * each - offset[axis]);
    if (missing.some((place) => place.every((each, axis) => 16 * each === origin[axis]))) return undefined;
    const indices = new Uint8Array(4096);
    for (const [i, { min, max }] of fills.entries()) {
      const [x0, y0, z0] = min.map((each, axis) => Math.max(0, each - origin[axis]));
      const [x1, y1, z1] = max.map((each, axis) => Math.min(15, each - origin[axis]));
      for (let y = y0; y <= y1; y++) {
        for (let z = z0; z <= z1; z++) for (let x = x0; x <= x1; x++) indices[x + 16 * z + 256 * y] = i + 1;
      }
    }
    return new Chunk(create(ChunkSchema, { position, cubes: { palette, indices } }), "");
  };
  return { chunk, passable: (id) => id === ft.AIR || materials.some((each) => each.id === id && each.passable) };
}

for (const scene of scenes) {
  test(`rays and boxes: ${scene.name}`, () => {
    for (const offset of scene.fixed ? [[0, 0, 0] as Triple] : offsets) {
      const source = sourceOf(scene, offset);
      for (const ray of scene.rays ?? []) {
        const got = castRay(source, vec(ray.from, offset), vec(ray.to, offset));
        assert.deepEqual([ray.name, offset, got], [ray.name, offset, wantedOf(ray, offset)]);
      }
      for (const {
        name,
        min,
        size,
        motion,
        end,
        ground,
        wall,
        ceiling,
        missing = false,
        stuck = false,
      } of scene.boxes ?? []) {
        const got = moveBox(source, { min: vec(min, offset), size: vec(size) }, vec(motion));
        const faces = { ground: normalOf(ground), wall: normalOf(wall), ceiling: normalOf(ceiling) };
        const wanted = { end: vec(end, offset), ...faces, missing, stuck };
        const { box, ...met } = got;
        assert.deepEqual([name, offset, { end: box.min, ...met }], [name, offset, wanted]);
      }
    }
  });
}

test("a view's ray agrees with the kernel's, through water, and its box walks up a slope", async (t) => {
  const water = { id: 100, name: "water", color: { r: 0, g: 0, b: 255, a: 128 }, passable: true };
  const session = await open(t, server.address, { create: { terrain: "flat", materials: [water] } });
  const slope = { at: vec([2, 0, 0]), cube: ft.prisms("x<y", ft.AIR, 2) };
  await session.run(ft.edit({ at: vec([1, 0, 0]), cube: water.id }, slope, { at: vec([3, 0, 0]), cube: 2 }));
  const { view } = session.start(ft.openView({ radius: 1 }));
  await view.wait();
  const [from, to, sky] = [vec([0.5, 0.5, 0.5]), vec([8.5, 0.5, 0.5]), vec([0.5, 64.5, 0.5])];
  const hit = { position: slope.at, material: 2, point: vec([2.5, 0.5, 0.5]), normal: normalOf([-1, 1, 0]) };
  assert.deepEqual(view.raycast(from, to), { outcome: "hit", ...hit });
  assert.deepEqual((await session.run(ft.raycast(from, to))).hit, hit);
  assert.deepEqual(view.raycast(from, sky), {
    outcome: "missing",
    position: vec([0, 32, 0]),
    point: vec([0.5, 32, 0.5]),
  });
  assert.equal((await session.run(ft.raycast(from, sky))).hit, undefined);
  const { box, ground } = view.moveBox({ min: vec([0, 0, 0.25]), size: vec([0.5, 1.75, 0.5]) }, vec([3.25, -0.5, 0]));
  assert.deepEqual([box.min, ground], [vec([3.25, 1, 0.25]), vec([0, 1, 0])]);
});

test("a view without cubes, and arguments out of range, are refused", async (t) => {
  const session = await open(t, server.address, { create: { terrain: "flat" } });
  const [view, meshes] = (["both", "meshes"] as const).map((content) => {
    return session.start(ft.openView({ radius: 0, content })).view;
  });
  const [from, size] = [vec([0.5, -0.5, 0.5]), vec([1, 1, 1])];
  assert.throws(() => meshes.raycast(from, size), /has no cubes/);
  assert.throws(() => view.raycast(from, vec([0, NaN, 0])), /y of to is NaN/);
  assert.throws(() => view.raycast(from, vec([1e6, 0, 0])), /at most 65536/);
  assert.throws(() => view.moveBox({ min: from, size: vec([1, 17, 1]) }, size), /y of the box's size is 17/);
  assert.throws(() => view.moveBox({ min: from, size }, vec([257, 0, 0])), /x of the motion is 257/);
});
