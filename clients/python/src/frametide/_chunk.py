"""Chunks as they are delivered."""

import functools
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from ._errors import Error
from ._materials import Materials
from ._mesh import FACE_BYTES, Geometry, expand, split
from ._space import AIR, CHUNK_SIDE, Int3
from .v1 import chunk_pb2

_VOLUME = CHUNK_SIDE**3


class Place(NamedTuple):
    """What a chunk covers. No two chunks of a view have the same, so it is the key for whatever is made from them."""

    position: Int3
    """In chunks; of a merged core, its lowest chunk."""
    merged: bool = False
    """It is a core of 27 chunks, which has a mesh and no cubes."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """An immutable block of the world, 16 cubes a side; or, in the distance of a view, a merged core."""

    place: Place
    name: str
    """Of the task that loaded it."""
    revision: int
    """The latest edit that touched it or, with a mesh, its neighbours; 0 if none has."""
    _palette: tuple[int, ...] = field(repr=False)
    _indices: bytes = field(repr=False)
    _mesh: bytes = field(repr=False)

    @property
    def position(self) -> Int3:
        return self.place.position

    @property
    def has_cubes(self) -> bool:
        return bool(self._palette)

    @property
    def faces(self) -> int:
        """How many its mesh has: 0 if none is visible, or if it came without a mesh."""
        return len(self._mesh) // FACE_BYTES

    def at(self, x: int, y: int, z: int) -> int:
        """Returns a cube of the chunk, or `AIR` if it came without cubes. Each coordinate runs from 0 to 15."""
        if not 0 <= x | y | z < CHUNK_SIDE:
            raise IndexError(f"cube ({x}, {y}, {z}) is outside its chunk")
        bits = len(self._indices) * 8 // _VOLUME
        if bits == 0:
            return self._palette[0] if self._palette else AIR
        byte, shift = divmod((x + CHUNK_SIDE * (z + CHUNK_SIDE * y)) * bits, 8)
        return self._palette[int.from_bytes(self._indices[byte : byte + 2], "little") >> shift & (1 << bits) - 1]

    def expand(self) -> Geometry:
        """Returns the chunk's mesh as vertex buffers."""
        return self._expand(self._mesh)

    def expand_apart(self, materials: Materials) -> tuple[Geometry, Geometry]:
        """Returns the opaque faces and the transparent ones, which are drawn later. Give it the world's materials."""
        opaque, transparent = split(self._mesh, materials.transparent)
        return self._expand(opaque), self._expand(transparent)

    def _expand(self, mesh: bytes) -> Geometry:
        try:
            return expand(mesh)
        except ValueError as error:
            raise Error(f"the server sent a malformed mesh at {tuple(self.position)}: {error}") from None


def decode_chunk(chunk: chunk_pb2.Chunk, name: str, mesh: bytes) -> Chunk:
    position = Int3(chunk.position.x, chunk.position.y, chunk.position.z)
    palette, indices = tuple(chunk.cubes.palette), chunk.cubes.indices
    if chunk.HasField("cubes") and not _fits(len(palette), indices):
        raise ValueError(f"the cubes of chunk {tuple(position)} do not fit their palette")
    return Chunk(Place(position, chunk.merged), name, chunk.revision, palette, indices, mesh)


def _fits(entries: int, indices: bytes) -> bool:
    if not 0 < entries <= _VOLUME:
        return False
    bits = next(bits for bits in (0, 1, 2, 4, 8, 16) if entries <= 1 << bits)
    if len(indices) != bits * _VOLUME // 8:
        return False
    if bits == 16:
        highest: int = max(struct.unpack(f"<{_VOLUME}H", indices))
        return highest < entries
    return bits == 0 or not indices.translate(None, _valid_bytes(entries, bits))


@functools.cache
def _valid_bytes(entries: int, bits: int) -> bytes:
    mask = (1 << bits) - 1
    return bytes(byte for byte in range(256) if all(byte >> shift & mask < entries for shift in range(0, 8, bits)))
