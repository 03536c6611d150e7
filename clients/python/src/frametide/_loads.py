"""Tasks over the chunk world and the server's asset folder."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from ._space import encode_int3, encode_vec3, uint32
from ._task import Task, leaf
from ._wire import one_line, text, whole
from .v1 import chunk_pb2, task_pb2

ORIGIN = (0, 0, 0)


def load_chunks(center: Iterable[int] = ORIGIN, radius: int = 0, *, cubes: bool = True, meshes: bool = False) -> Task:
    """Delivers a box of chunks to `Handle.chunks`, nearest first, and reports progress. Its value is their number.

    Center and radius count chunks, so radius 2 is a box of 125.
    """
    content = _content(cubes, meshes)
    return leaf(
        "load_chunks",
        chunk_pb2.LoadChunks(center=encode_int3(center), radius=uint32("radius", radius), content=content),
    )


def open_view(
    position: Iterable[float] = ORIGIN,
    radius: int = 0,
    *,
    far_radius: int = 0,
    cubes: bool = True,
    meshes: bool = False,
) -> Task:
    """Delivers the chunks around a position to `Handle.view`, and keeps them current until it is cancelled.

    The position is in cubes, and `radius` in chunks along each axis. With `far_radius`, in cores of 27 chunks, each
    core that `radius` touches comes whole, and every other core this near as one merged mesh.

    It never succeeds: to wait for its chunks, see `View.wait`. A tree may have one, anywhere but in a repeat.
    """
    view = chunk_pb2.View(
        position=encode_vec3(position),
        radius=uint32("radius", radius),
        far_radius=uint32("far_radius", far_radius),
        content=_content(cubes, meshes),
    )
    task = leaf("view", view)
    task._node.has_meshes_only = not cubes
    return task


def _content(cubes: bool, meshes: bool) -> chunk_pb2.Content:
    if meshes:
        return chunk_pb2.CONTENT_CUBES_AND_MESHES if cubes else chunk_pb2.CONTENT_MESHES
    if not cubes:
        raise ValueError("a chunk must come with cubes, a mesh or both")
    return chunk_pb2.CONTENT_UNSPECIFIED


@dataclass(frozen=True, slots=True)
class Fill:
    """One step of an `edit`. Make one with `fill_cube` or `fill_box`."""

    _spec: chunk_pb2.Fill

    def __hash__(self) -> int:
        return hash(self._spec.SerializeToString())

    def __repr__(self) -> str:
        return f"<Fill {one_line(self._spec)}>"


def fill_cube(position: Iterable[int], cube: int, *, expect: int | None = None) -> Fill:
    """Sets the cube at a position. See `fill_box` for `expect`."""
    expected = None if expect is None else uint32("expect", expect)
    return Fill(chunk_pb2.Fill(min=encode_int3(position), cube=uint32("a cube", cube), expect=expected))


def fill_box(low: Iterable[int], high: Iterable[int], cube: int, *, expect: int | None = None) -> Fill:
    """Sets every cube from one corner to the other, inclusive.

    With `expect`, the whole edit fails with `ConditionError` unless each of them is that cube, so that two players
    cannot dig the same ore.
    """
    fill = fill_cube(low, cube, expect=expect)
    fill._spec.max.CopyFrom(encode_int3(high))
    return fill


def edit(*fills: Fill) -> Task:
    """Applies fills in order, all or none. In a persistent world it ends once they are on disk.

    `Result.revision` is set if they were applied, even if the task then failed or was cancelled.
    """
    for fill in fills:
        if not isinstance(fill, Fill):
            raise TypeError(f"expected a Fill from fill_cube or fill_box, not {type(fill).__name__}")
    return leaf("edit", chunk_pb2.Edit(fills=[fill._spec for fill in fills]))


def get_cube(position: Iterable[int]) -> Task:
    """Reads the cube at a position, after the session's earlier edits."""
    return leaf("get_cube", encode_int3(position))


def raycast(start: Iterable[float], end: Iterable[float]) -> Task:
    """Puts the first solid prism between two points in `Result.hit`, after the session's earlier edits.

    `View.raycast` gives the same answer with no round trip.
    """
    return leaf("raycast", chunk_pb2.Raycast(**{"from": encode_vec3(start), "to": encode_vec3(end)}))


def get_materials() -> Task:
    """Puts the world's materials that have names in `Result.materials`, and the colours of all in `Result.colors`."""
    return leaf("get_materials", task_pb2.Empty())


def load_asset(path: str | os.PathLike[str], *, offset: int = 0) -> Task:
    """Delivers a file of the server's asset folder to `Handle.assets`, and reports progress. Its value is the size.

    `offset` skips bytes, to resume; the progress and the value still count the whole file.
    """
    path = _asset_path(path)
    return leaf("load_asset", task_pb2.LoadAsset(path=path, offset=whole("offset", offset)), path=path)


def load_scene(path: str | os.PathLike[str], origin: Iterable[int] = ORIGIN) -> Task:
    """Places a MagicaVoxel file of the server's asset folder as one `edit`. Its value is how many cubes it set."""
    return leaf("load_scene", task_pb2.LoadScene(path=_asset_path(path), origin=encode_int3(origin)))


def _asset_path(path: str | os.PathLike[str]) -> str:
    return path.as_posix() if isinstance(path, PurePath) else text("a path", os.fspath(path))
