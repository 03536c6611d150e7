"""Finds what a box meets as it moves along an axis or a diagonal."""

import enum
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from .._space import AIR, Vec3, split_cube
from .solids import AXES, CUTS, ZERO, Plane, Solids, X, Y, Z, along, dot


class Box(NamedTuple):
    """A box that is aligned with the axes. Wherever one is taken, its two fields may be any three numbers."""

    min: Vec3
    """Its lowest corner."""
    size: Vec3


class Obstacle(enum.IntEnum):
    """Of two at the same distance the higher counts, and of two equal ones the first by y, then z, then x."""

    NOTHING = 0
    CUT = 1
    MISSING = 2
    SIDE = 3


class Contact(NamedTuple):
    distance: float
    obstacle: Obstacle = Obstacle.NOTHING
    normal: Vec3 = ZERO


_SIDES = [(plane, Obstacle.SIDE) for axis in AXES for plane in (Plane(along(axis, -1), 0), Plane(along(axis, 1), 1))]


def overlap(solids: Solids, box: Box) -> Obstacle:
    """Returns the highest obstacle that is within a box. One that only touches it is not."""
    return sweep(solids, box, ZERO, 1).obstacle


def sweep(solids: Solids, box: Box, direction: Sequence[float], distance: float) -> Contact:
    """Returns the first contact of a box that moves by direction * distance. A direction has only -1, 0 and 1."""
    spans = []
    for axis in Y, Z, X:
        low, reach = box.min[axis], direction[axis] * distance
        spans.append(range(math.floor(low + min(reach, 0)), math.ceil(low + box.size[axis] + max(reach, 0))))
    first = Contact(distance)
    for y, z, x in itertools.product(*spans):
        cube = solids.cube(x, y, z)
        contact = None if cube == AIR else _meet_cube(solids, cube, (x, y, z), box, direction)
        if contact is None or contact.distance >= distance:
            continue
        if (contact.distance, -contact.obstacle) < (first.distance, -first.obstacle):
            first = contact
    return first


def _meet_cube(
    solids: Solids, cube: int | None, cell: Sequence[int], box: Box, direction: Sequence[float]
) -> Contact | None:
    """The box overlaps the solid part of a cube while it reaches within each of the six sides, and within the cut."""
    planes = _SIDES
    if cube is not None:
        cut, first, second = split_cube(cube)
        if solids.passable(first) and solids.passable(second):
            return None
        # The cut comes first so that it wins a tie: at the foot of a slope the box meets the slope.
        if solids.passable(second):
            planes = [(CUTS[cut], Obstacle.CUT), *_SIDES]
        elif solids.passable(first):
            planes = [(CUTS[cut].flipped(), Obstacle.CUT), *_SIDES]
    enter, leave = Contact(-math.inf, Obstacle.SIDE), math.inf
    for plane, face in planes:
        gap = plane.side(box.min, cell)
        for axis in AXES:
            if plane.normal[axis] < 0:
                gap -= box.size[axis]
        closing = -dot(plane.normal, direction)
        if closing > 0 and gap / closing > enter.distance:
            enter = Contact(gap / closing, face, plane.normal)
        elif closing < 0:
            leave = min(leave, gap / closing)
        elif closing == 0 and gap >= 0:
            return None
    if leave <= max(enter.distance, 0):
        return None
    return enter._replace(obstacle=Obstacle.MISSING) if cube is None else enter
