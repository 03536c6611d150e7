import assert from "node:assert/strict";
import { test } from "node:test";
import * as ft from "frametide";
import { open, serve } from "./support.js";

// No test loads a chunk of the generator, so the address that stands for it is only that of another test server.
const server = await serve(["--generator", `islands=${(await serve()).address}`]);
const glass = { id: 100, name: "glass", color: { r: 200, g: 220, b: 255, a: 60 }, transparent: true };
const gold = { id: 101, name: "gold", color: { r: 255, g: 215, b: 0, a: 255 } };
const create = { terrain: "empty", materials: [glass, gold] } as const;

test("materials have names, and a config that was read joins its world again", async (t) => {
  const session = await open(t, server.address, { create });
  const { materials, colors } = await session.run(ft.getMaterials());
  assert.deepEqual([materials?.byName("glass"), colors[101]], [{ ...glass, passable: false }, gold.color]);
  assert.equal(materials?.byId(101)?.name, "gold");
  const { world, config } = session.info;
  assert.deepEqual((await open(t, server.address, { world, create: config })).info.config, config);
  await assert.rejects(open(t, server.address, { create: { materials: [{ ...gold, id: 0 }] } }), /id is 0/);
});

test("a world names its generator, also in a config that was read back", async (t) => {
  const { world, config } = (await open(t, server.address, { create: { generator: "islands" } })).info;
  assert.equal((await open(t, server.address, { world, create: config })).info.config.generator, "islands");
  await assert.rejects(open(t, server.address, { create: { generator: "nowhere" } }), /nowhere/);
});

test("gold inside glass has its faces, apart from those of the glass", async (t) => {
  const session = await open(t, server.address, { create });
  const at = (n: number) => ({ x: n, y: n, z: n });
  await session.run(ft.edit({ at: at(4), to: at(6), cube: glass.id }, { at: at(5), cube: gold.id }));
  const { view } = session.start(ft.openView({ radius: 0, content: "meshes" }));
  await view.wait();
  const [chunk] = view.chunks.values();
  const { opaque, transparent } = chunk.expandApart(session.info.config.materials);
  assert.deepEqual([[...new Set(opaque.materials)], opaque.indices.length], [[gold.id], 36]);
  assert.deepEqual([[...new Set(transparent.materials)], Math.min(...transparent.indices)], [[glass.id], 0]);
  assert.equal(opaque.indices.length + transparent.indices.length, chunk.expand().indices.length);
  assert.deepEqual(chunk.expandApart(undefined).opaque, chunk.expand());
});
