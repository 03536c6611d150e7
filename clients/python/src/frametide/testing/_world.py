"""Manual worlds, with a check for leaked tasks."""

import asyncio
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Self, TypeVar, Unpack

import grpc

from .. import _actions, aio
from .._admin import Admin
from .._blocking import Handle, Session
from .._connect import join
from .._core import Core
from .._errors import EndReason, Error, LimitError, SessionError
from .._result import Result
from .._shared import BaseHandle
from .._task import Task
from .._time import Seconds
from .._transport import ChannelOptions
from .._waiting import Operation, begin, block, drive
from .._world import OwnerReport, TaskReport, WorldConfig

T = TypeVar("T")

_MOST_LISTED = 20  # tasks side by side, to keep a report readable
_TURNS = 64


class LeakError(AssertionError):
    """Tasks were still running when a test ended."""


class _BaseWorld:
    def __init__(
        self,
        address: str,
        config: WorldConfig | None = None,
        *,
        client_name: str = "test",
        **options: Unpack[ChannelOptions],
    ) -> None:
        manual = dataclasses.replace(config or WorldConfig(), manual=True)
        self._first = block(join(address, "", manual, client_name=client_name, **options))
        self._address, self._options = address, options
        self._admin = Admin(address, **options)
        self._cores = [self._first]  # not yet known to have left, oldest first
        self.name = self._first.info.world

    def check_leaks(self) -> None:
        """Raises `LeakError` if any task is running, with what each waits for."""
        if running := block(self._running()):
            raise LeakError(f"the test leaked tasks; await or cancel them\n{running}")

    def close(self) -> None:
        """Removes the world without a check. The end of a `with` block checks first, unless it raised."""
        for core in self._cores:
            core.close()
        self._admin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        try:
            if raised is None:
                self.check_leaks()
        finally:
            self.close()

    def _join(self, client_name: str) -> Operation[Core]:
        core = yield from join(self._address, self.name, None, client_name=client_name, **self._options)
        self._cores.append(core)
        return core

    def _settle(self) -> Operation[None]:
        """Waits until nothing is in flight between the kernel and any session."""
        for core in self._cores.copy():
            try:
                yield from core.sync()
            except SessionError as ending:
                if ending.reason == EndReason.DISCONNECTED:
                    raise  # Losing a session cancels its tasks, and the evidence with them.
                yield from self._await_departure(core)
                self._cores.remove(core)

    def _await_departure(self, core: Core) -> Operation[None]:
        """The server would notice a disconnect in its own time."""
        try:
            yield from self._admin._disconnect_owner(self.name, core.info.owner_id)
        except SessionError as refusal:
            if refusal.code != grpc.StatusCode.NOT_FOUND:
                raise

    def _step(self, step: Task) -> Operation[None]:
        yield from self._settle()
        if not self._cores:
            raise Error("the world ended with its last session")
        yield from self._cores[0].run(step)
        yield from self._settle()

    def _step_until(self, handle: BaseHandle, max_frames: int | None) -> Operation[Result]:
        step = _actions.step_until(handle, max_frames=max_frames)
        yield from self._settle()
        if not handle.done():
            try:
                yield from handle._core.run(step)
            except LimitError as limit:
                # No TaskError, which a test could take for that of its task.
                raise AssertionError(f"{limit.message}\n{(yield from self._running())}") from None
        yield from self._settle()
        return (yield from handle._core.wait(handle._root))

    def _run(self, task: Task) -> Operation[Result]:
        yield from self._settle()
        return (yield from self._step_until(BaseHandle(self._first, self._first.start(task, kept=False)), None))

    def _running(self) -> Operation[str]:
        yield from self._settle()
        if not self._cores:
            return ""
        report = yield from self._admin._inspect_world(self.name)
        if report.live_tasks == 0:
            return ""
        lines = [f"still running after frame {self._cores[0].now.frame}:"]
        for owner in report.owners:
            if owner.live_tasks:
                lines += _describe_owner(owner)
        if report.truncated:
            lines.append(f"  ({report.live_tasks} tasks in all)")
        return "\n".join(lines)


def _describe_owner(owner: OwnerReport) -> list[str]:
    put_off = f" (put off: {owner.waiting_for})" if owner.waiting_for else ""
    return [f"  session {owner.client_name!r}{put_off}", *_describe(owner.tasks, 0)]


def _describe(tasks: Sequence[TaskReport], depth: int) -> Iterator[str]:
    indent = "  " * (2 + depth)
    for task in tasks[:_MOST_LISTED]:
        name = f" {task.name!r}" if task.name else ""
        scope = f" in scope {task.scope!r}" if task.scope and depth == 0 else ""
        yield f"{indent}{task.kind}{name}{scope}, started in frame {task.started_frame}, waits for {task.waiting_for}"
        yield from _describe(task.children, depth + 1)
    if len(tasks) > _MOST_LISTED:
        yield f"{indent}and {len(tasks) - _MOST_LISTED} more"


class World(_BaseWorld):
    """A new manual world at frame 0, on the server at an address. A token, if one is needed, must be an admin's."""

    @property
    def session(self) -> Session:
        """The world's first session, to hand to the code under test."""
        return Session(self._first)

    def join(self, client_name: str = "") -> Session:
        """Connects another player. Close it to test a disconnect.

        Sessions send independently. Where it matters whose task starts first, call `step(0)` between the two.
        """
        return Session(block(self._join(client_name)))

    def start(self, task: Task) -> Handle:
        """Starts a task on `session`."""
        return self.session.start(task)

    def run(self, task: Task) -> Result:
        """Starts a task on `session`, and steps until it has ended. An action, such as `get`, takes no frame."""
        return block(self._run(task))

    def step(self, frames: int = 1, *, delta: Seconds | None = None) -> None:
        """Runs frames, after all that any session started, cancelled or closed before.

        All that they caused has reached the sessions when it returns. `step(0)` does only that.
        """
        block(self._step(_actions.step(frames, delta=delta)))

    def step_for(self, seconds: Seconds) -> None:
        """`step` for as many frames as this much unscaled time takes."""
        block(self._step(_actions.step_for(seconds)))

    def step_until(self, handle: Handle, *, max_frames: int | None = None) -> Result:
        """Steps until a task of any of the sessions has ended, and returns its result or raises its error.

        After `max_frames`, or 216,000, it raises `AssertionError` with what is being waited for.
        """
        return block(self._step_until(handle, max_frames))


class AsyncWorld(_BaseWorld):
    """`World` with asyncio sessions. Making and closing it block for a moment, and need no event loop."""

    @property
    def session(self) -> aio.Session:
        return aio.Session(self._first)

    async def join(self, client_name: str = "") -> aio.Session:
        return aio.Session(await begin(self._join(client_name)))

    def start(self, task: Task) -> aio.Handle:
        return self.session.start(task)

    async def run(self, task: Task) -> Result:
        return await _among_coroutines(self._run(task))

    async def step(self, frames: int = 1, *, delta: Seconds | None = None) -> None:
        await _among_coroutines(self._step(_actions.step(frames, delta=delta)))

    async def step_for(self, seconds: Seconds) -> None:
        await _among_coroutines(self._step(_actions.step_for(seconds)))

    async def step_until(self, handle: aio.Handle, *, max_frames: int | None = None) -> Result:
        return await _among_coroutines(self._step_until(handle, max_frames))


async def _among_coroutines(operation: Operation[T]) -> T:
    """Lets the code under test reach its next wait, before the frames and after them."""
    await _give_way()
    result = await drive(operation)
    await _give_way()
    return result


async def _give_way() -> None:
    # asyncio cannot tell when all else is waiting. Each level of tasks, groups and timeouts takes a turn or two.
    for _ in range(_TURNS):
        await asyncio.sleep(0)
