"""What a view offers without waiting, in the blocking client and the asyncio one alike."""

import copy
from collections.abc import Iterable

from . import _running
from ._actions import done
from ._chunk import Chunk, Place
from ._collide.box import BoxResult, move_box
from ._collide.ray import RayResult, cast
from ._collide.solids import Solids
from ._core import Core
from ._errors import Error, NotFoundError, Reason, TaskCancelledError
from ._groups import when_any
from ._result import Progress
from ._root import Root
from ._router import FOLLOW
from ._space import CHUNK_SIDE, chunk_of, encode_vec3, uint32
from ._task import Task, leaf
from ._waiting import Operation
from .v1 import chunk_pb2

_DONE = done()


class BaseView:
    def __init__(self, core: Core, root: Root) -> None:
        if root.view is None:
            raise ValueError("the task has no view; build one with open_view")
        self._core = core
        self._replica = root.view
        self._has_cubes = not root.task._node.has_meshes_only

    @property
    def error(self) -> Error | None:
        """None until the view's task has ended, and then why it did. The view keeps what it held."""
        return self._replica.error

    @property
    def progress(self) -> Progress:
        """How far it has loaded. The total is 0 until the first report."""
        return self._replica.progress

    def cube(self, position: Iterable[int]) -> int | None:
        """Returns the cube at a position, or None if the view does not hold it, as in a merged core."""
        x, y, z = position
        with self._core.lock:
            chunk = self._replica.chunks.get(Place(chunk_of((x, y, z))))
        return chunk.at(x % CHUNK_SIDE, y % CHUNK_SIDE, z % CHUNK_SIDE) if chunk and chunk.has_cubes else None

    def raycast(self, start: Iterable[float], end: Iterable[float]) -> RayResult:
        """Finds the first solid prism between two points, at most 65,536 cubes apart, with no round trip."""
        with self._core.lock:
            return cast(self._solids(), start, end)

    def move_box(self, box: Iterable[Iterable[float]], motion: Iterable[float]) -> BoxResult:
        """Moves a `Box`, which slides along what it meets, walks up slopes and stands on them, with no round trip.

        Along each axis the box is at most 16 cubes, and the motion at most 256.
        """
        with self._core.lock:
            return move_box(self._solids(), box, motion)

    def chunks(self) -> list[Chunk]:
        """Returns all that it holds, in the order of arrival. A view of meshes alone holds no empty one."""
        with self._core.lock:
            return list(self._replica.chunks.values())

    def take_changes(self) -> tuple[list[Chunk], list[Place]]:
        """Returns the chunks that are new or replaced since the last call, and the places that are gone.

        No place is there twice, and what came and went in between is left out. Apply both before drawing.
        """
        with self._core.lock:
            return self._replica.take()

    def follow(self, position: Iterable[float]) -> None:
        """Moves the viewer without waiting or leaving a task running; meant for every frame. Raises `error`."""
        self._check()
        # Losing the race ends the move's wait, and leaves the view moved.
        self._core.forget(when_any(self.move_to(position), _DONE).named(FOLLOW))

    def ready(self) -> Task:
        """A task that ends when the view is current. A later move that changes the view cancels it as `REPLACED`."""
        return self._move(chunk_pb2.MoveView())

    def move_to(self, position: Iterable[float]) -> Task:
        """A task that moves the viewer, and then is `ready`.

        The view changes only once the viewer is more than 16 cubes from the middle of its centre chunk.
        """
        return self._move(chunk_pb2.MoveView(position=encode_vec3(position)))

    def resize(self, radius: int | None = None, *, far_radius: int | None = None) -> Task:
        """A task that sets the radii that are given, and then is `ready`."""
        near = None if radius is None else uint32("radius", radius)
        far = None if far_radius is None else uint32("far_radius", far_radius)
        return self._move(chunk_pb2.MoveView(radius=near, far_radius=far))

    def _solids(self) -> Solids:
        if not self._has_cubes:
            raise ValueError("rays and boxes need cubes, and the view has only meshes; open it with cubes=True")
        return Solids(self._replica.chunks, self._core.info.config.materials)

    def _move(self, move: chunk_pb2.MoveView) -> Task:
        move.id = self._replica.part.id
        return leaf("move_view", move, owner=self._core)

    def _check(self) -> None:
        if self._replica.error is not None:
            raise copy.copy(self._replica.error)

    def _wait(self) -> Operation[None]:
        gone = False  # says the kernel; the event that tells why is near
        while True:
            with self._core.lock:
                self._check()
                changed = self._replica.changed.next() if gone or not self._replica.started else None
            if changed is not None:
                yield changed
                continue
            try:
                yield from _running.run(self._core, self.ready())
                return
            except NotFoundError:
                gone = True
            except TaskCancelledError as error:
                if error.reason != Reason.REPLACED:
                    raise
