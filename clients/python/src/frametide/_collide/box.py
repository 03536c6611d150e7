"""Moves a box, which slides along what it meets. docs/chunks.md has the rules.

A box's corner, size and motion are rounded to a grid, and the box only ever moves along an axis or a diagonal. So every
sum is exact, anywhere in the world, and no error builds up that could sink the box or catch it on a seam.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._space import Vec3
from .solids import AXES, WORLD_EDGE, ZERO, Solids, X, Y, Z, along, in_range, sign, unit
from .sweep import Box, Obstacle, overlap, sweep

_GRID_BITS = 16
_GRID = 2.0**-_GRID_BITS
_MOST_SIZE = 16
_MOST_MOTION = 256
_MOST_STEP = 0.25  # how far a box goes along one axis before the others have their turn
_PUSHES = [(x, y, z) for y, x, z in itertools.product((0, 1, -1), repeat=3)][1:]


@dataclass(slots=True)
class BoxResult:
    """The answer of `View.move_box`. A normal has length 1, or 0 if there is no such face."""

    box: Box
    """Where the box ended, rounded to 1/65,536 of a cube."""
    on_ground: bool = False
    """It ends on a floor or a slope, whose normal is `ground`."""
    ground: Vec3 = ZERO
    wall: Vec3 = ZERO
    """The normal of the last upright face that stopped or turned it."""
    ceiling: Vec3 = ZERO
    """Likewise, of the last face that looks down."""
    missing: bool = False
    """It is in, on or was stopped by a chunk whose cubes the view does not have."""
    stuck: bool = False
    """It began too deep in the solid to be pushed out, and so has not moved."""


def move_box(solids: Solids, box: Iterable[Iterable[float]], motion: Iterable[float]) -> BoxResult:
    corner, size = box
    corner = _nearest_on_grid(in_range("the box's corner", corner, -WORLD_EDGE, WORLD_EDGE))
    size = _nearest_on_grid(in_range("the box's size", size, _GRID, _MOST_SIZE))
    motion = _nearest_on_grid(in_range("the motion", motion, -_MOST_MOTION, _MOST_MOTION))
    mover = _Mover(solids, Box(corner, size))
    is_free = mover.push_out()
    if is_free:
        mover.travel(motion)
        mover.find_ground()
    return mover.result


def _nearest_on_grid(vector: Vec3) -> Vec3:
    return Vec3(*(_down_to_grid(number + _GRID / 2) for number in vector))


def _down_to_grid(number: float) -> float:
    return math.floor(number / _GRID) * _GRID


def _moved(box: Box, direction: Sequence[float], distance: float) -> Box:
    return Box(Vec3(*(box.min[axis] + direction[axis] * distance for axis in AXES)), box.size)


class _Mover:
    def __init__(self, solids: Solids, box: Box) -> None:
        self.result = BoxResult(box)
        self._solids = solids

    def push_out(self) -> bool:
        """Frees a box that begins in a prism, as after an edit, by up to a cube. Reports whether it may move."""
        obstacle = overlap(self._solids, self.result.box)
        if obstacle in (Obstacle.NOTHING, Obstacle.MISSING):
            self.result.missing = obstacle is Obstacle.MISSING
            return not self.result.missing
        for doublings, direction in itertools.product(range(_GRID_BITS + 1), _PUSHES):
            pushed = _moved(self.result.box, direction, _GRID * (1 << doublings))
            if overlap(self._solids, pushed) is Obstacle.NOTHING:
                self.result.box = pushed
                return True
        self.result.stuck = True
        return False

    def travel(self, motion: Vec3) -> None:
        steps = math.ceil(max(map(abs, motion)) / _MOST_STEP)
        done = [0.0, 0.0, 0.0]
        for step in range(1, steps + 1):
            reached = [_down_to_grid(number * step / steps) for number in motion]
            x, y, z = (reached[axis] - done[axis] for axis in AXES)
            done = reached
            self._slide(Y, max(y, 0))
            level = self.result.box.min.y
            self._slide(X, x)
            self._slide(Z, z)
            # Taking back the climb keeps the box from flying off the top of a slope.
            climbed = max(self.result.box.min.y - level, 0)
            self._slide(Y, min(y, 0) - climbed)

    def find_ground(self) -> None:
        contact = sweep(self._solids, self.result.box, along(Y, -1), _GRID)
        if contact.obstacle is Obstacle.MISSING:
            self.result.missing = True
        elif contact.obstacle is not Obstacle.NOTHING:
            self.result.on_ground, self.result.ground = True, unit(contact.normal)

    def _slide(self, axis: int, amount: float) -> None:
        """Each cut that the box meets adds an axis to its direction, so it turns at most twice."""
        direction, distance = list(along(axis, sign(amount))), abs(amount)
        is_falling, has_turned = direction[Y] < 0, False
        while distance > 0:
            reach, obstacle, normal = sweep(self._solids, self.result.box, direction, distance)
            gone = _down_to_grid(reach)
            self.result.box = _moved(self.result.box, direction, gone)
            distance -= gone
            self.result.missing |= obstacle is Obstacle.MISSING
            if obstacle in (Obstacle.NOTHING, Obstacle.MISSING) or is_falling:
                return
            if not has_turned:  # After a turn the box can meet an edge head-on, whose normal may be a hidden face's.
                self._note_face(normal)
            turn = next((each for each in AXES if direction[each] == 0 and normal[each] != 0), None)
            if turn is None:
                return
            direction[turn], has_turned = normal[turn], True
            if normal.y <= 0:
                distance = _down_to_grid(distance / 2)

    def _note_face(self, normal: Vec3) -> None:
        if normal.y == 0:
            self.result.wall = unit(normal)
        elif normal.y < 0:
            self.result.ceiling = unit(normal)
