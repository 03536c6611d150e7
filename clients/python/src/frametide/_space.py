"""Positions and cubes. Space is right-handed, with y up."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from ._wire import finite, whole
from .v1 import chunk_pb2

CHUNK_SIDE = 16
AIR = 0

_MAX_MATERIAL = 0xFFF


class Int3(NamedTuple):
    """A position on a grid. Wherever one is taken, any three ints will do."""

    x: int
    y: int
    z: int


class Vec3(NamedTuple):
    """A point or a direction, in cubes. Wherever one is taken, any three numbers will do."""

    x: float
    y: float
    z: float


class Cut(enum.IntEnum):
    """The plane between a cube's prisms, named by where in the unit cube the first prism lies."""

    NONE = 0
    X_LESS_Y = 1
    X_PLUS_Y = 2  # x + y < 1
    Y_LESS_Z = 3
    Y_PLUS_Z = 4
    Z_LESS_X = 5
    Z_PLUS_X = 6


def chunk_of(position: Iterable[float]) -> Int3:
    """Returns the position of the chunk that holds a cube or a point."""
    x, y, z = position
    return Int3(int(x // CHUNK_SIDE), int(y // CHUNK_SIDE), int(z // CHUNK_SIDE))


def prisms(cut: Cut, first: int, second: int) -> int:
    """Returns a cube of two materials, where 0 is air: a slope is one prism of air. A whole cube is its material."""
    first, second = (whole("a material", material, high=_MAX_MATERIAL) for material in (first, second))
    return first if Cut(cut) is Cut.NONE or first == second else cut << 24 | second << 12 | first


def split_cube(cube: int) -> tuple[Cut, int, int]:
    """Returns the arguments of `prisms` for a cube. Both materials are equal in a whole one."""
    cut, first = Cut(cube >> 24), cube & _MAX_MATERIAL
    return cut, first, first if cut is Cut.NONE else cube >> 12 & _MAX_MATERIAL


def encode_int3(position: Iterable[int]) -> chunk_pb2.Int3:
    x, y, z = (whole("a coordinate", number, -(2**31), 2**31 - 1) for number in position)
    return chunk_pb2.Int3(x=x, y=y, z=z)


def encode_vec3(position: Iterable[float]) -> chunk_pb2.Vec3:
    x, y, z = map(finite, position)
    return chunk_pb2.Vec3(x=x, y=y, z=z)


def uint32(what: str, number: int) -> int:
    return whole(what, number, high=2**32 - 1)
