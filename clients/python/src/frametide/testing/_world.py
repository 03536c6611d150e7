"""Manual worlds for tests, blocking and with asyncio, and the handles of their bots."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Iterator
from typing import Any, Generic, TypeVar, cast

from .. import aio
from .._blocking import Handle, Session
from .._result import Result
from .._task import Task
from .._time import Seconds
from .._waiting import Operation, begin, block, drive, running_loop
from ._base import BaseWorld
from ._players import Player, TaskPlayer, ThreadPlayer

T = TypeVar("T")

_TURNS = 64


class _BaseBot:
    def __init__(self, world: BaseWorld, player: Player) -> None:
        self._world, self._player = world, player


class Bot(_BaseBot, Generic[T]):
    """A participant that a lockstep world has started. If it fails and nobody asks for its result, the test fails."""

    def result(self, *, max_frames: int | None = None) -> T:
        """Steps until the bot has finished, and returns its result or raises its error. See `World.step_until`."""
        return cast(T, block(self._world._finish(self._player, max_frames)))

    def kill(self) -> None:
        """Ends the bot as a crash would, in this very frame."""
        block(self._world._kill(self._player))


class AsyncBot(_BaseBot, Generic[T]):
    """See `Bot`. Awaiting it gives its `result`."""

    def __await__(self) -> Generator[Any, None, T]:
        return self.result().__await__()

    async def result(self, *, max_frames: int | None = None) -> T:
        return cast(T, await _among_coroutines(self._world._finish(self._player, max_frames)))

    async def kill(self) -> None:
        await _among_coroutines(self._world._kill(self._player))


class World(BaseWorld):
    """A new manual world at frame 0, on a `Server` or at an address. A token, if one is needed, is an admin's.

    With `from_world` it starts as a copy of the world of that name. With `from_recording`, the path of a recording of
    any size, it starts from the end of `from_frame`, or of the last frame. Its own sessions take no turns in lockstep.
    """

    _on_loop = False

    @property
    def session(self) -> Session:
        """The world's first session, to hand to the code under test."""
        return Session(self._first)

    def join(self, client_name: str = "", *, player: str = "", grace: Seconds = 0) -> Session:
        """Connects another session: with `player`, as the signed player with that id. Close it to test a disconnect.

        Sessions send independently. Where it matters whose task starts first, call `step(0)` between the two.
        """
        return Session(block(self._join(client_name, player, grace)))

    @contextlib.contextmanager
    def cut(self, session: Session) -> Iterator[None]:
        """Keeps a session with a grace disconnected through a `with` block, after which it has resumed."""
        block(self._stepper.cut(session._core))
        try:
            yield
        finally:
            block(self._stepper.mend(session._core))

    def start(self, task: Task) -> Handle:
        """Starts a task on `session`."""
        return self.session.start(task)

    def run(self, task: Task) -> Result:
        """Starts a task on `session`, and steps until it has ended. An action, such as `get`, takes no frame."""
        return block(self._run(task))

    def step(self, frames: int = 1, *, delta: Seconds | None = None, participants: Iterable[str] = ()) -> None:
        """Runs frames, after all that any session started, cancelled or closed before.

        All that they caused has reached the sessions when it returns. `step(0)` does only that. While a session
        serves, frames run one at a time, and each waits until every handler has ended or waits on the kernel.
        A lockstep world first waits until its bots, and clients with the names in `participants`, have joined.
        """
        block(self._stepper.step(frames, delta, participants))

    def step_for(self, seconds: Seconds) -> None:
        """`step` for as many frames as this much unscaled time takes."""
        block(self._stepper.step_for(seconds))

    def step_until(self, handle: Handle, *, max_frames: int | None = None) -> Result:
        """Steps until a task of any of the sessions has ended, and returns its result or raises its error.

        After `max_frames` it raises `AssertionError` with what is being waited for. The default is 216,000, or 18,000
        while a session serves.
        """
        return block(self._stepper.step_until(handle, max_frames))

    def play(self, name: str, code: Callable[[Session], T], *, max_frames: int | None = None, player: str = "") -> T:
        """`start_bot`, and then the bot's `result`: runs the code to its end, with exact frames."""
        return self.start_bot(name, code, player=player).result(max_frames=max_frames)

    def start_bot(self, name: str, code: Callable[[Session], T], *, player: str = "") -> Bot[T]:
        """Joins a participant of a lockstep world, which runs `code(session)` on a thread and then leaves.

        It is the signed player with the id `player`, or else an admin.
        """
        bot = ThreadPlayer(name, self._joiner(name, player), code)
        block(self._stepper.roster.admit(bot))
        return Bot(self, bot)

    def spawn_bot(self, name: str, *command: str | os.PathLike[str]) -> Bot[str]:
        """Starts a participant of a lockstep world as a child process. Its result is its standard output.

        It finds FRAMETIDE_ADDR, FRAMETIDE_WORLD and FRAMETIDE_CLIENT_NAME in its environment, and must join under that
        name. It ends with the world or with this process, and so do its own children.
        """
        return Bot(self, self._spawn(name, command))


class AsyncWorld(BaseWorld):
    """`World` with asyncio sessions. Making and closing it block for a moment, and need no event loop."""

    _on_loop = True

    @property
    def session(self) -> aio.Session:
        return aio.Session(self._first)

    async def join(self, client_name: str = "", *, player: str = "", grace: Seconds = 0) -> aio.Session:
        return aio.Session(await begin(self._join(client_name, player, grace)))

    @contextlib.asynccontextmanager
    async def cut(self, session: aio.Session) -> AsyncIterator[None]:
        await _among_coroutines(self._stepper.cut(session._core))
        try:
            yield
        finally:
            await _among_coroutines(self._stepper.mend(session._core))

    def start(self, task: Task) -> aio.Handle:
        return self.session.start(task)

    async def run(self, task: Task) -> Result:
        return await _among_coroutines(self._run(task))

    async def step(self, frames: int = 1, *, delta: Seconds | None = None, participants: Iterable[str] = ()) -> None:
        await _among_coroutines(self._stepper.step(frames, delta, participants))

    async def step_for(self, seconds: Seconds) -> None:
        await _among_coroutines(self._stepper.step_for(seconds))

    async def step_until(self, handle: aio.Handle, *, max_frames: int | None = None) -> Result:
        return await _among_coroutines(self._stepper.step_until(handle, max_frames))

    async def play(
        self, name: str, code: Callable[[aio.Session], Awaitable[T]], *, max_frames: int | None = None, player: str = ""
    ) -> T:
        bot = await self.start_bot(name, code, player=player)
        return await bot.result(max_frames=max_frames)

    async def start_bot(
        self, name: str, code: Callable[[aio.Session], Awaitable[T]], *, player: str = ""
    ) -> AsyncBot[T]:
        """The code runs as a task of this event loop."""
        bot = TaskPlayer(name, self._joiner(name, player), code)
        await drive(self._stepper.roster.admit(bot))
        return AsyncBot(self, bot)

    def spawn_bot(self, name: str, *command: str | os.PathLike[str]) -> AsyncBot[str]:
        return AsyncBot(self, self._spawn(name, command))


async def _among_coroutines(operation: Operation[T]) -> T:
    """Lets the code under test reach its next wait, before the frames and after them."""
    await _give_way()
    result = await drive(operation)
    await _give_way()
    return result


async def _give_way() -> None:
    # asyncio cannot tell when all else is waiting. Each level of tasks, groups and timeouts takes a turn or two.
    running_loop()
    for _ in range(_TURNS):
        await asyncio.sleep(0)
