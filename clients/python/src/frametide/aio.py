"""The asyncio client. Tasks, results and errors are those of `frametide`, whose classes document the calls.

    async with frametide.aio.connect("127.0.0.1:7700") as session:
        result = await session.run(frametide.delay(0.5))

Nothing here blocks the event loop, but for the round trip of leaving a lockstep world, and only a serve belongs to
one loop. For a deadline, use `asyncio.timeout`.
"""

import itertools
import math
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import partial
from typing import Any, BinaryIO, Generic, Self, TypeVar, Unpack

from . import _running
from ._asset import AssetLoad, open_asset
from ._chunk import Chunk
from ._connect import SessionOptions, join
from ._connection import SessionState
from ._errors import SessionError
from ._feed import Feed
from ._loads import ORIGIN
from ._result import AssetPiece, Changes, Progress, Result, Signal, decode_signal
from ._rules import PlayerRules, Saved
from ._serve import Serve, check_handler
from ._serve_asyncio import Handler, serve_on_loop
from ._shared import BaseHandle, BaseRunner, BaseScope, BaseSession, Closing
from ._task import Task
from ._view import BaseView
from ._waiting import Latch, begin, current_task, drive, opened
from ._world import Report, WorldConfig
from ._world_service import BaseAdmin

__all__ = ["Admin", "AssetReader", "Handle", "Listener", "Scope", "Serving", "Session", "View", "connect"]

_T = TypeVar("_T")
_C = TypeVar("_C", bound="AbstractAsyncContextManager[object, None]")


class _AsyncClosing(Closing):
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class _Opening(Generic[_C]):
    """Gives its result to `await`, or to `async with`, which also closes or cancels it."""

    def __init__(self, opening: Coroutine[Any, Any, _C]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, _C]:
        return self._opening.__await__()

    async def __aenter__(self) -> _C:
        self._opened = await self._opening
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.__aexit__(None, None, None)


def connect(
    address: str, *, world: str = "", create: WorldConfig | None = None, **options: Unpack[SessionOptions]
) -> "_Opening[Session]":
    """`frametide.connect`, for `await` or `async with`."""

    async def opening() -> Session:
        return Session(await begin(join(address, world, create, current_task(), **options)))

    return _Opening(opening())


class View(BaseView):
    """See `frametide.View`."""

    async def wait(self) -> None:
        await begin(self._wait())


class Handle(BaseHandle):
    """See `frametide.Handle`. As with an `asyncio.Task`, cancelling an `await handle` cancels the task."""

    __slots__ = ()

    @property
    def view(self) -> View:
        return View(self._core, self._root)

    def __await__(self) -> Generator[Any, None, Result]:
        if self.done():
            return self._root.result()
        return (yield from drive(_running.wait_or_cancel(self._core, self._root)).__await__())

    async def result(self) -> Result:
        """Like `await handle`, but cancelling it ends only the wait."""
        return await drive(_running.wait(self._core, self._root))

    def progress(self) -> AsyncGenerator[Progress, None]:
        return self._read(self._feeds.progress)

    def changes(self) -> AsyncGenerator[Changes, None]:
        return self._read(self._feeds.changes)

    async def signals(self) -> AsyncGenerator[Signal, None]:
        feed = self._feeds.signals
        while (item := await begin(self._core.take(self._root, feed))) is not None:
            yield decode_signal(*item)

    def each(self) -> AsyncGenerator[Result, None]:
        return self._read(self._feeds.each)

    def chunks(self) -> AsyncGenerator[Chunk, None]:
        return self._read_paced(self._feeds.chunks)

    def assets(self) -> AsyncGenerator[AssetPiece, None]:
        return self._read_paced(self._feeds.assets)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.cancel()

    async def _read(self, feed: Feed[_T]) -> AsyncGenerator[_T, None]:
        # Each item takes a turn of the loop, so that a long backlog starves nobody and can be cancelled.
        while (item := await begin(self._core.take(self._root, feed))) is not None:
            yield item

    async def _read_paced(self, feed: Feed[_T]) -> AsyncGenerator[_T, None]:
        with self._core.pacing(feed):
            while (item := await begin(self._core.take(self._root, feed))) is not None:
                yield item


class Listener(Handle):
    """See `frametide.Listener`."""

    __slots__ = ()

    def __aiter__(self) -> AsyncGenerator[Signal, None]:
        return self.signals()


class Serving(Handle):
    """See `frametide.Serving`. Only `async with` waits for the handlers."""

    __slots__ = ("_serve",)

    def __init__(self, serve: Serve) -> None:
        super().__init__(serve.core, serve.root)
        self._serve = serve

    async def __aexit__(self, *_: object) -> None:
        self.cancel()
        await drive(self._serve.stopped())


class _Runner(BaseRunner, _AsyncClosing):
    async def run(self, task: Task) -> Result:
        """Starts a task and waits for its result. Cancelling the caller cancels it in the kernel."""
        return await begin(self._run(task))

    def start(self, task: Task) -> Handle:
        """Starts a task at once. It cannot wait, so it raises `LimitError` if the server is 64 MiB behind."""
        return _running.guarded(self._core, lambda task_id: Handle(self._core, self._start(task, task_id)))

    def forget(self, task: Task) -> None:
        """`start`, for a task that nobody will wait for. If it fails, that goes to the logger "frametide"."""
        self._forget(task)

    def listen(self, topic: str) -> _Opening[Listener]:
        """`frametide.Session.listen`, for `await` or `async with`."""

        async def opening() -> Listener:
            return Listener(self._core, await begin(self._listen(topic)))

        return _Opening(opening())

    def serve(self, method: str, handler: Handler, *, max_handlers: int | None = None) -> _Opening[Serving]:
        """`frametide.Session.serve`, for `await` or `async with`.

        Each call is handled by an `asyncio.Task` on this loop, which is cancelled if its caller goes or the serve ends.
        The handler may be a plain function.
        """
        check_handler(handler)

        async def opening() -> Serving:
            return Serving(await begin(self._serve(method, max_handlers, partial(serve_on_loop, handler=handler))))

        return _Opening(opening())


class Scope(BaseScope, _Runner):
    """See `frametide.Scope`."""


class Session(BaseSession, _Runner):
    """See `frametide.Session`."""

    def scope(self, name: str | None = None) -> Scope:
        return Scope(self._core, name)

    def busy(self) -> AbstractContextManager[None]:
        return self._busy(current_task())

    async def sync(self) -> None:
        await begin(_running.sync(self._core))

    async def ping(self) -> float:
        return await begin(self._core.ping())

    def states(self) -> AsyncGenerator[SessionState, None]:
        async def read(first: int) -> AsyncGenerator[SessionState, None]:
            for outages in itertools.count(first):
                state = await begin(self._core.state_after(outages))
                yield state
                if state is SessionState.CLOSED:
                    return

        return read(self._first_state())

    def close(self) -> None:
        """Leaves in the background, which `wait_closed`, the end of an `async with` and the program's exit wait for."""
        self._core.close(wait=self._core.turns is not None)  # A participant's turn must not end before it has left.

    async def __aexit__(self, *_: object) -> None:
        self.close()
        left = Latch(on_kernel=False)  # Unlike `wait_closed`, this does not end another session's lockstep turn.
        self._core.ended.add(left.open)
        await drive(opened(left))

    async def wait_closed(self) -> SessionError:
        return await drive(self._wait_closed())

    def open_asset(self, path: str | os.PathLike[str], *, offset: int = 0) -> "_Opening[AssetReader]":
        """`frametide.Session.open_asset`, for `await` or `async with`."""

        async def opening() -> AssetReader:
            return AssetReader(await begin(open_asset(self._core, path, offset)))

        return _Opening(opening())


class AssetReader(_AsyncClosing):
    """A file of the server's asset folder. `async for` yields its bytes as they come."""

    def __init__(self, load: AssetLoad) -> None:
        self._load = load
        self.size = load.size
        """Of the whole file, whatever the offset."""

    async def read(self, size: int = -1) -> bytes:
        """Returns `size` bytes, or fewer at the end of the file; by default, all that is left."""
        return await begin(self._load.read(size, at_least=math.inf if size < 0 else size))

    async def __aiter__(self) -> AsyncGenerator[bytes, None]:
        while data := await begin(self._load.read(-1, at_least=1)):
            yield data

    def close(self) -> None:
        self._load.close()

    def __del__(self) -> None:
        self.close()  # as a file does, so that a forgotten reader does not stay among the world's owners


class Admin(BaseAdmin, _AsyncClosing):
    """See `frametide.Admin`."""

    async def create_world(self, world: str, config: WorldConfig | None = None, *, from_world: str = "") -> Report:
        return await begin(self._create_world(world, config, from_world))

    async def list_worlds(self) -> list[Report]:
        return await begin(self._list_worlds())

    async def inspect_world(self, world: str) -> Report:
        return await begin(self._inspect_world(world))

    async def delete_world(self, world: str, *, erase: bool = False) -> None:
        await begin(self._delete_world(world, erase))

    async def disconnect_owner(self, world: str, owner_id: int) -> None:
        await begin(self._disconnect_owner(world, owner_id))

    async def disconnect_player(self, world: str, player: str) -> None:
        await begin(self._disconnect_player(world, player))

    async def update_world(
        self, world: str, *, players: PlayerRules | None = None, saved: Saved | None = None
    ) -> Report:
        return await begin(self._update_world(world, players, saved))

    async def backup_world(self, world: str, folder: str | os.PathLike[str]) -> None:
        await begin(self._backup_world(world, folder))

    async def import_scene(
        self,
        world: str,
        file: BinaryIO,
        origin: Iterable[int] = ORIGIN,
        *,
        progress: Callable[[Progress], object] | None = None,
    ) -> Result:
        return await begin(self._import_scene(world, file, origin, progress))
