import dataclasses
import itertools
import json
import math
import random

import pytest

import frametide as ft
from frametide._collide.box import move_box
from frametide._collide.ray import cast
from frametide._collide.solids import Solids
from frametide._world import encode_config
from support import REPOSITORY, ends_with

GEOMETRY = json.loads((REPOSITORY / "clients/conformance/geometry.json").read_text())
WATER = ft.Material(100, "water", ft.Color(0, 0, 255, 128), transparent=True, passable=True)
GLASS = ft.Material(101, "glass", transparent=True)


def shifted(position, offset):
    return tuple(a + b for a, b in zip(position, offset, strict=True))


def normal(whole=(0, 0, 0)):
    return tuple(number * (0.7071067811865476 if sum(map(abs, whole)) == 2 else 1) for number in whole)


class Scene:
    """Stands for the chunks of a view that has all but the missing ones."""

    def __init__(self, scene, offset):
        self.missing = {shifted(chunk, [number // 16 for number in offset]) for chunk in scene.get("missing", [])}
        self.chunks = {}
        for fill in scene.get("fills", []):
            spans = zip(shifted(fill["min"], offset), shifted(fill["max"], offset), strict=True)
            for x, y, z in itertools.product(*(range(low, high + 1) for low, high in spans)):
                palette, indices = self.chunks.setdefault(ft.chunk_of((x, y, z)), ({ft.AIR: 0}, bytearray(4096)))
                indices[x % 16 + 16 * (z % 16 + 16 * (y % 16))] = palette.setdefault(
                    ft.prisms(*fill["cube"]), len(palette)
                )

    def get(self, place):
        palette, indices = self.chunks.get(place.position, ([ft.AIR], b""))
        return None if place.position in self.missing else ft.Chunk(place, "", 0, tuple(palette), indices, b"")


@pytest.mark.parametrize("scene", GEOMETRY["scenes"], ids=lambda scene: scene["name"])
def test_the_shared_cases(scene):
    materials = ft.Materials(*(ft.Material(**material) for material in GEOMETRY["materials"]))
    assert scene.get("rays") or scene.get("boxes")
    for offset in [(0, 0, 0)] if scene.get("fixed") else GEOMETRY["offsets"]:
        solids = Solids(Scene(scene, offset), materials)
        for ray in scene.get("rays", []):
            hit = None
            if ray["outcome"] != "clear":
                position, point = shifted(ray["position"], offset), shifted(ray["point"], offset)
                hit = ft.Hit(position, ray.get("material", 0), point, normal(ray.get("normal", (0, 0, 0))))
            result = cast(solids, shifted(ray["from"], offset), shifted(ray["to"], offset))
            assert result == ft.RayResult(ft.RayOutcome(ray["outcome"]), hit), (ray["name"], offset)
        for box in scene.get("boxes", []):
            result = move_box(solids, (shifted(box["min"], offset), box["size"]), box["motion"])
            faces = {face: normal(box[face]) for face in ("ground", "wall", "ceiling") if face in box}
            flags = {flag: box.get(flag, False) for flag in ("missing", "stuck")}
            end = ft.Box(shifted(box["end"], offset), result.box.size)
            assert result == ft.BoxResult(end, "ground" in box, **faces, **flags), (box["name"], offset)


@pytest.mark.frametide(seed=7, materials=ft.Materials(WATER))
def test_a_views_rays_agree_with_the_kernels(world):
    chance = random.Random(1)
    rays = [[[chance.uniform(-30, 30) for _ in "xyz"] for _ in range(2)] for _ in range(200)]
    with world.start(ft.open_view(radius=2)) as handle:
        world.run(ft.sequence(ft.edit(ft.fill_box((-9, -9, -9), (9, 9, 9), WATER.id)), handle.view.ready()))
        hits = [result.hit for result in world.run(ft.when_all(*(ft.raycast(*ray) for ray in rays))).results]
        assert [handle.view.raycast(*ray).hit for ray in rays] == hits
        assert 0 < hits.count(None) < len(hits)
        assert handle.view.raycast((0, 900, 0), (1, 900, 0)).outcome is ft.RayOutcome.MISSING


@pytest.mark.frametide(terrain=ft.Terrain.FLAT)
def test_aiming_and_walking(world):
    with world.start(ft.open_view(radius=1)) as handle:
        view = handle.view
        world.run(view.ready())
        body = ft.Box(min=(0.25, 0, 0.25), size=(0.5, 1.75, 0.5))

        moved = view.move_box(body, (0.125, -0.25, 0))
        body, may_jump = moved.box, moved.on_ground
        aim = view.raycast((0.5, 1.5, 0.5), (4.5, -1.5, 0.5))
        if aim.outcome is ft.RayOutcome.HIT:
            print(aim.hit.position, aim.hit.normal)

        assert (body.min, may_jump, aim.hit.position, aim.hit.normal) == ((0.375, 0, 0.25), True, (2, -1, 0), (0, 1, 0))
        for end, problem in (
            ((math.nan, 0, 0), "each coordinate"),
            ((2**31, 0, 0), "each coordinate"),
            ((7e4, 0, 0), "long"),
        ):
            with pytest.raises(ValueError, match=problem):
                view.raycast((0, 0, 0), end)
        for size, motion in ((0, 1, 1), (0, 0, 0)), ((17, 1, 1), (0, 0, 0)), ((1, 1, 1), (257, 0, 0)):
            with pytest.raises(ValueError, match="each coordinate"):
                view.move_box(((0, 0, 0), size), motion)
    meshes = ft.sequence(ft.open_view(cubes=False, meshes=True))
    with world.start(meshes) as handle, pytest.raises(ValueError, match="only meshes"):
        handle.view.raycast((0, 0, 0), (1, 1, 1))


@pytest.mark.frametide(terrain=ft.Terrain.EMPTY, materials=ft.Materials(WATER, GLASS))
def test_materials_and_transparent_faces(world):
    materials = world.session.info.config.materials
    assert materials == ft.Materials(WATER, GLASS)
    named = world.run(ft.get_materials()).materials
    assert (named.by_name("water"), named.by_id(101), named.by_id(99)) == (WATER, GLASS, None)
    assert [materials.passable(material) for material in (ft.AIR, 1, 100, 101)] == [True, False, True, False]
    world.run(ft.edit(ft.fill_cube((1, 1, 1), 1), ft.fill_cube((2, 1, 1), GLASS.id)))
    load = world.start(ft.load_chunks(meshes=True))
    world.step_until(load)
    opaque, transparent = next(load.chunks()).expand_apart(materials)
    assert (list(opaque.materials), list(transparent.materials)) == ([1] * 24, [101] * 20)
    assert min(transparent.indices) == 0


def test_a_generator_takes_the_place_of_terrain(address):
    config = ft.WorldConfig(generator="islands")
    assert (encode_config(config).terrain, encode_config(config).generator) == (0, "islands")
    with ends_with(ft.EndReason.BAD_REQUEST) as caught:
        ft.connect(address, create=dataclasses.replace(config, terrain=ft.Terrain.FLAT))
    assert "generator" in caught.value.message
