"""Terrain of your own: serves a function as the `TerrainService` that `frametide serve --generator` names."""

import struct
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import grpc

from ._shared import Closing
from ._space import CHUNK_SIDE, Int3
from .v1 import chunk_pb2, terrain_pb2

__all__ = ["Generator", "Service"]

_VOLUME = CHUNK_SIDE**3

Generator = Callable[[int, Int3], int | Sequence[int]]
"""Takes a world's seed and a chunk's position, in chunks, and must always give the same cubes for them.

It returns one cube for the whole chunk, or 4,096 with that of x, y and z at `x + 16 * z + 256 * y`.
"""


class Service(Closing):
    """Serves a generator without TLS, on a few threads, until it is closed.

    An exception in the generator is logged, and fails the tasks that need the chunks with UNAVAILABLE and its text.
    """

    def __init__(self, generator: Generator, address: str = "127.0.0.1:0") -> None:
        def generate(request: terrain_pb2.GenerateRequest, _: grpc.ServicerContext) -> terrain_pb2.GenerateResponse:
            chunks = [_pack(generator(request.seed, Int3(p.x, p.y, p.z))) for p in request.positions]
            return terrain_pb2.GenerateResponse(chunks=chunks)

        method = grpc.unary_unary_rpc_method_handler(
            generate, terrain_pb2.GenerateRequest.FromString, terrain_pb2.GenerateResponse.SerializeToString
        )
        handler = grpc.method_handlers_generic_handler("frametide.v1.TerrainService", {"Generate": method})
        self._threads = ThreadPoolExecutor(4, "frametide-terrain")
        # A second service on the port must fail, and not take a share of the calls.
        self._server = grpc.server(self._threads, [handler], options=[("grpc.so_reuseport", 0)])
        port = self._server.add_insecure_port(address)
        self.address = f"{address.rpartition(':')[0]}:{port}"
        """HOST:PORT, for `--generator`."""
        self._server.start()

    def wait(self) -> None:
        """Blocks until the service is closed."""
        self._server.wait_for_termination()

    def close(self) -> None:
        self._server.stop(None).wait()
        self._threads.shutdown(wait=False, cancel_futures=True)


def _pack(cubes: int | Sequence[int]) -> chunk_pb2.Cubes:
    if isinstance(cubes, int):
        return chunk_pb2.Cubes(palette=[cubes])
    if len(cubes) != _VOLUME:
        raise ValueError(f"a chunk has {_VOLUME} cubes, and the generator returned {len(cubes)}")
    palette = {cube: index for index, cube in enumerate(dict.fromkeys(cubes))}
    bits = next(bits for bits in (0, 1, 2, 4, 8, 16) if len(palette) <= 1 << bits)
    if bits == 0:
        return chunk_pb2.Cubes(palette=palette)
    entries = map(palette.__getitem__, cubes)
    if bits == 16:
        return chunk_pb2.Cubes(palette=palette, indices=struct.pack(f"<{_VOLUME}H", *entries))
    # Each large integer holds the entries that have one place in their bytes, so one shift moves them all there.
    wide, per_byte = bytes(entries), 8 // bits
    packed = sum(int.from_bytes(wide[place::per_byte], "little") << place * bits for place in range(per_byte))
    return chunk_pb2.Cubes(palette=palette, indices=packed.to_bytes(_VOLUME // per_byte, "little"))
