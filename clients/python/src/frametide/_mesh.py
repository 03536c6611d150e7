"""Expands the packed faces that chunk.proto specifies.

The loop over faces does little: faces that differ only in their corner share a pattern, whose coordinates are the
bytes of one integer. Those count half cubes, and become floats all at once.
"""

import functools
import math
import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

FACE_BYTES = 8

_REACH = 48  # the side of a merged core
_SIDES = 6
# U and V of each even facing. The next facing has them swapped.
_STEPS = (
    ((0, 0, 1), (0, 1, 0)),
    ((1, 0, 0), (0, 0, 1)),
    ((0, 1, 0), (1, 0, 0)),
    ((1, 1, 0), (0, 0, 1)),
    ((-1, 1, 0), (0, 0, 1)),
    ((0, 1, 1), (1, 0, 0)),
    ((0, -1, 1), (1, 0, 0)),
    ((1, 0, 1), (0, 1, 0)),
    ((1, 0, -1), (0, 1, 0)),
)
_SHAPES = ("ABCD", "ABC", "BCD", "CDA", "DAB", "ABM", "BCM", "CDM", "DAM")
_CORNERS = {"A": (0, 0), "B": (2, 0), "C": (2, 2), "D": (0, 2), "M": (1, 1)}  # in half widths and half heights
_IN_REACH = bytes(range(2 * _REACH + 1))
# For each byte of a float, its value for every number of half cubes.
_FLOAT_BYTES = [array("f", (halves / 2 for halves in range(256))).tobytes()[byte::4] for byte in range(4)]
_OUT_OF_REACH = f"a corner lies outside 0 to {_REACH}"


@dataclass(frozen=True, slots=True)
class Geometry:
    """A mesh as vertex buffers, which NumPy and graphics libraries take without a copy."""

    positions: "array[float]"
    """x, y and z of each vertex as float32, in cubes from the lowest corner of its chunk."""
    normals: "array[float]"
    """Likewise; of unit length, and pointing into the air."""
    materials: "array[int]"
    """A uint32 for each vertex."""
    indices: "array[int]"
    """Three uint32 for each triangle, counter-clockwise seen from the air."""


class _Pattern(NamedTuple):
    offsets: int  # of each coordinate from corner A
    spread: int  # multiplies corner A into every vertex
    vertices: int
    normals: bytes
    materials: bytes


def expand(mesh: bytes) -> Geometry:
    if len(mesh) % FACE_BYTES:
        raise ValueError(f"it has {len(mesh)} bytes, and must have a multiple of {FACE_BYTES}")
    if any(mesh[axis::FACE_BYTES].translate(None, _IN_REACH[: _REACH + 1]) for axis in range(3)):
        raise ValueError(_OUT_OF_REACH)
    halves, normals, materials = bytearray(), bytearray(), bytearray()
    indices: list[int] = []
    n = 0
    for face in struct.unpack(f"<{len(mesh) // FACE_BYTES}Q", mesh):
        offsets, spread, vertices, face_normals, face_materials = _pattern(face >> 24)
        halves += (offsets + (face & 0xFFFFFF) * spread).to_bytes(3 * vertices, "little")
        normals += face_normals
        materials += face_materials
        indices += (n, n + 1, n + 2, n, n + 2, n + 3) if vertices == 4 else (n, n + 1, n + 2)
        n += vertices
    # A coordinate below 0 has borrowed from the next, and so is too large as well.
    if halves.translate(None, _IN_REACH):
        raise ValueError(_OUT_OF_REACH)
    positions = bytearray(4 * len(halves))
    for byte, table in enumerate(_FLOAT_BYTES):
        positions[byte::4] = halves.translate(table)
    return Geometry(array("f", positions), array("f", normals), array("I", materials), array("I", indices))


def split(mesh: bytes, is_chosen: Callable[[int], bool]) -> tuple[bytes, bytes]:
    """Returns the faces whose materials are not chosen, and those whose are. A partial face stays partial."""
    halves = bytearray(), bytearray()
    for start in range(0, len(mesh), FACE_BYTES):
        face = mesh[start : start + FACE_BYTES]
        halves[is_chosen(int.from_bytes(face[6:], "little") & 0xFFF)].extend(face)
    return bytes(halves[0]), bytes(halves[1])


@functools.lru_cache(maxsize=8192)
def _pattern(face: int) -> _Pattern:
    """Takes a face without its corner."""
    facing, width, height = face & 0xFF, face >> 8 & 0xFF, face >> 16 & 0xFF
    material, shape = face >> 24 & 0xFFF, face >> 36
    known = facing < 2 * len(_STEPS) and shape < len(_SHAPES) and material != 0
    sized = (0 < width <= _REACH and 0 < height <= _REACH) if shape == 0 else (width == height == 1 and facing < _SIDES)
    if not (known and sized):
        raise ValueError(f"no face has {facing=}, {width=}, {height=}, {material=} and {shape=}")
    u, v = _STEPS[facing // 2][facing % 2], _STEPS[facing // 2][1 - facing % 2]
    corners = [_CORNERS[name] for name in _SHAPES[shape]]
    offsets = [along * width * u[axis] + up * height * v[axis] for along, up in corners for axis in range(3)]
    cross = [u[axis - 2] * v[axis - 1] - u[axis - 1] * v[axis - 2] for axis in range(3)]
    return _Pattern(
        offsets=sum(offset << 8 * i for i, offset in enumerate(offsets)),
        spread=sum(2 << 24 * i for i in range(len(corners))),
        vertices=len(corners),
        normals=array("f", [number / math.hypot(*cross) for number in cross]).tobytes() * len(corners),
        materials=array("I", [material]).tobytes() * len(corners),
    )
