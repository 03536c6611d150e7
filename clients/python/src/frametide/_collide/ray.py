"""Casts a ray. docs/chunks.md has the rules that settle ties."""

import enum
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .._result import Hit
from .._space import AIR, Cut, Int3, Vec3, split_cube
from .solids import AXES, CUTS, NO_AXIS, WORLD_EDGE, ZERO, Solids, X, Y, Z, along, dot, in_range, sign, unit

_MOST_LENGTH = 1 << 16


class RayOutcome(enum.Enum):
    """How a ray through a view ended."""

    CLEAR = "clear"  # It reached its end.
    HIT = "hit"  # It met a solid prism.
    MISSING = "missing"  # It reached a chunk whose cubes the view does not have.


@dataclass(frozen=True, slots=True)
class RayResult:
    """The answer of `View.raycast`."""

    outcome: RayOutcome
    hit: Hit | None = None
    """None if it is `CLEAR`. If it is `MISSING`, the position and the point say how far the ray came."""


class _Crossing(NamedTuple):
    """When a ray enters or leaves a cube, and along which axis: NO_AXIS at its own two ends."""

    time: float
    axis: int


def cast(solids: Solids, start: Iterable[float], end: Iterable[float]) -> RayResult:
    start = in_range("the ray's start", start, -WORLD_EDGE, WORLD_EDGE)
    end = in_range("the ray's end", end, -WORLD_EDGE, WORLD_EDGE)
    delta = Vec3(end.x - start.x, end.y - start.y, end.z - start.z)
    if (length := math.sqrt(dot(delta, delta))) > _MOST_LENGTH:
        raise ValueError(f"the ray is {length} cubes long; the limit is {_MOST_LENGTH}")
    return _Ray(solids, start, delta).walk()


class _Ray:
    """Is at start + time * delta, for a time from 0 to 1."""

    def __init__(self, solids: Solids, start: Vec3, delta: Vec3) -> None:
        self._solids, self._start, self._delta = solids, start, delta
        # A ray that starts on a side starts behind it, and crosses it at time 0.
        behind = (math.ceil(start[axis]) - 1 if delta[axis] > 0 else math.floor(start[axis]) for axis in AXES)
        self._cell = [min(max(number, -WORLD_EDGE), WORLD_EDGE - 1) for number in behind]
        self._in_open = False  # The last prism was passable.
        self._normal = ZERO  # of the last face through which the ray left the open

    def walk(self) -> RayResult:
        """The loop works on locals, as most of a ray's cubes are air."""
        cell, start, delta, read = self._cell, self._start, self._delta, self._solids.cube
        steps, far_sides = [sign(number) for number in delta], [int(number > 0) for number in delta]
        leaves = [(cell[axis] + far_sides[axis] - start[axis]) / delta[axis] if delta[axis] else 1 for axis in AXES]
        entered_at, entered_by = 0.0, NO_AXIS
        while True:
            time, axis = 1.0, NO_AXIS
            if leaves[X] < time:
                time, axis = leaves[X], X
            if leaves[Y] < time:
                time, axis = leaves[Y], Y
            if leaves[Z] < time:
                time, axis = leaves[Z], Z
            cube = read(*cell)
            if cube == AIR:
                self._in_open = True
            elif cube is None:
                return self._result(RayOutcome.MISSING, _Crossing(entered_at, entered_by), AIR, ZERO)
            else:
                material, at = self._cross_cube(cube, _Crossing(entered_at, entered_by), _Crossing(time, axis))
                if material != AIR:
                    return self._result(RayOutcome.HIT, at, material, unit(self._normal))
            if axis == NO_AXIS:
                return RayResult(RayOutcome.CLEAR)
            cell[axis] += steps[axis]
            # This is worked out afresh for each cube, so that no error adds up along the ray.
            leaves[axis] = (cell[axis] + far_sides[axis] - start[axis]) / delta[axis]
            entered_at, entered_by = time, axis

    def _cross_cube(self, cube: int, entry: _Crossing, leaving: _Crossing) -> tuple[int, _Crossing]:
        """Returns the material that the ray hits in its present cube and when, or air."""
        side = ZERO if entry.axis == NO_AXIS else along(entry.axis, -sign(self._delta[entry.axis]))
        cut, before, after = split_cube(cube)
        if cut is Cut.NONE:
            return self._cross_prism(before, side, leaving.time), entry
        plane = CUTS[cut]
        start, rate = plane.side(self._start, self._cell), dot(plane.normal, self._delta)
        enters_second = self._in_second(plane.normal, start, rate, entry, is_leaving=False)
        leaves_second = self._in_second(plane.normal, start, rate, leaving, is_leaving=True)
        if enters_second:
            before, after = after, before
        else:
            plane = plane.flipped()
        if enters_second == leaves_second:
            return self._cross_prism(before, side, leaving.time), entry
        middle = min(max(-start / rate, entry.time), leaving.time) if rate else entry.time
        material = self._cross_prism(before, side, middle)
        if material != AIR:
            return material, entry
        return self._cross_prism(after, plane.normal, leaving.time), _Crossing(middle, NO_AXIS)

    def _in_second(self, normal: Vec3, start: float, rate: float, at: _Crossing, *, is_leaving: bool) -> bool:
        """Reports whether the ray is in a cut's second prism at a crossing. Its side is start + time * rate."""
        if at.axis != NO_AXIS and normal[at.axis]:
            # One prism has this whole side of the cube, so rounding cannot open a crack.
            return (normal[at.axis] * self._delta[at.axis] > 0) == is_leaving
        if rate == 0 and start != 0:
            return start > 0
        if rate != 0 and -start / rate != at.time:
            return (-start / rate < at.time) == (rate > 0)
        # The ray is on the cut. An axis that it crosses earlier has taken it to one side.
        for axis in AXES:
            lead = normal[axis] * self._delta[axis]
            if lead != 0 and (rate == 0 or axis < at.axis):
                return lead > 0
        return rate <= 0

    def _cross_prism(self, material: int, face: Vec3, until: float) -> int:
        """Takes the ray in through a face of a prism, and on until a time. Returns the material of a hit, or air."""
        if self._solids.passable(material):
            self._in_open = True
            return AIR
        if self._in_open:
            self._in_open, self._normal = False, face
        return AIR if until == 0 else material  # At time 0 the prism lies behind the start.

    def _result(self, outcome: RayOutcome, at: _Crossing, material: int, normal: Vec3) -> RayResult:
        """Keeps the point within the present cube, and exactly on the side that it crosses."""
        point = []
        for axis, low in enumerate(map(float, self._cell)):
            if axis == at.axis:
                point.append(low if self._delta[axis] > 0 else low + 1)
            else:
                point.append(min(max(self._start[axis] + at.time * self._delta[axis], low), low + 1))
        return RayResult(outcome, Hit(Int3(*self._cell), material, Vec3(*point), normal))
