"""The cubes that rays and boxes meet, and the planes that bound their prisms."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .._chunk import Chunk, Place
from .._materials import Materials
from .._space import Cut, Int3, Vec3

NO_AXIS, X, Y, Z = -1, 0, 1, 2
AXES = X, Y, Z
WORLD_EDGE = 1 << 30
ZERO = Vec3(0.0, 0.0, 0.0)

_SQRT_HALF = 0.7071067811865476


class Solids:
    """The chunks of a view, which must not change while this is in use."""

    def __init__(self, chunks: Mapping[Place, Chunk], materials: Materials) -> None:
        self.passable = materials.passable
        self._chunks = chunks
        self._position = 0, 0, 0
        self._chunk: Chunk | None = None  # the last, since the next cube is most often in it

    def cube(self, x: int, y: int, z: int) -> int | None:
        position = x >> 4, y >> 4, z >> 4
        if self._chunk is None or position != self._position:
            self._position, self._chunk = position, self._chunks.get(Place(Int3(*position)))
        if self._chunk is None or not (palette := self._chunk._palette):
            return None
        return palette[0] if len(palette) == 1 else self._chunk.at(x & 15, y & 15, z & 15)


class Plane(NamedTuple):
    """Bounds the points p of a unit cube with dot(normal, p) < offset. The normal's components are -1, 0 or 1."""

    normal: Vec3
    offset: int

    def flipped(self) -> "Plane":
        x, y, z = self.normal
        return Plane(Vec3(-x, -y, -z), -self.offset)

    def side(self, point: Sequence[float], cell: Sequence[int]) -> float:
        """Is negative if a point is within the plane of the cube at a cell, and 0 if it is on that plane."""
        return dot(self.normal, (point[X] - cell[X], point[Y] - cell[Y], point[Z] - cell[Z])) - self.offset


# The plane that bounds the first prism of each cut.
CUTS = {
    Cut.X_LESS_Y: Plane(Vec3(1, -1, 0), 0),
    Cut.X_PLUS_Y: Plane(Vec3(1, 1, 0), 1),
    Cut.Y_LESS_Z: Plane(Vec3(0, 1, -1), 0),
    Cut.Y_PLUS_Z: Plane(Vec3(0, 1, 1), 1),
    Cut.Z_LESS_X: Plane(Vec3(-1, 0, 1), 0),
    Cut.Z_PLUS_X: Plane(Vec3(1, 0, 1), 1),
}


def dot(normal: Sequence[float], vector: Sequence[float]) -> float:
    return normal[X] * vector[X] + normal[Y] * vector[Y] + normal[Z] * vector[Z]


def unit(normal: Vec3) -> Vec3:
    """Scales the normal of a side or of a cut to length 1."""
    scale = 1.0 if dot(normal, normal) < 2 else _SQRT_HALF
    return Vec3(normal.x * scale, normal.y * scale, normal.z * scale)


def along(axis: int, length: int) -> Vec3:
    return Vec3(*(length if each == axis else 0 for each in AXES))


def sign(number: float) -> int:
    return -1 if number < 0 else 1


def in_range(what: str, vector: Iterable[float], low: float, high: float) -> Vec3:
    """Also refuses NaN."""
    checked = Vec3(*vector)
    if not all(low <= number <= high for number in checked):
        raise ValueError(f"{what} is {tuple(checked)}; each coordinate must be from {low:.10g} to {high:.10g}")
    return Vec3(*map(float, checked))
