"""Manual worlds, with a check for leaked tasks."""

import asyncio
import dataclasses
import itertools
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
from .._time import Seconds, encode_duration, to_seconds
from .._transport import ChannelOptions
from .._waiting import Operation, begin, block, drive
from .._world import OwnerReport, TaskReport, WorldConfig
from ._handlers import any_running, await_progress, count_changes

T = TypeVar("T")

_MOST_LISTED = 20  # tasks side by side, to keep a report readable
_TURNS = 64
_TOLERANCE_NANOSECONDS = 1000  # by which the kernel lets a delay end early
_MOST_EXCHANGES = 100_000  # between handlers and the kernel, with no frame between them
_MOST_SINGLE_FRAMES = 18_000  # the default of step_until while each frame costs a round trip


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
        self._first = block(join(address, "", manual, None, client_name=client_name, takes_turns=False, **options))
        self._address, self._options = address, options
        self._admin = Admin(address, **options)
        self._cores = [self._first]  # not yet known to have left, oldest first
        self.name = self._first.info.world
        self.patience: Seconds = 1
        """How long a step waits for a handler that neither ends nor waits on the kernel, before frames go on."""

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
        core = yield from join(
            self._address, self.name, None, None, client_name=client_name, takes_turns=False, **self._options
        )
        self._cores.append(core)
        return core

    @property
    def _serving(self) -> bool:
        return any(core.activity.inboxes for core in self._cores)

    def _settle(self) -> Operation[None]:
        """Waits until nothing is in flight between the kernel and any session, and no handler is running."""
        if not self._serving:
            yield from self._sync()
            return
        for _ in range(_MOST_EXCHANGES):
            yield from self._await_handlers()
            changes = count_changes(self._cores)
            yield from self._sync()  # The kernel has all that was sent.
            yield from self._sync()  # The sessions have all that this caused.
            if self._is_quiet_since(changes):
                return
        raise AssertionError("the handlers never came to rest: one loops without waiting for a frame")

    def _await_handlers(self) -> Operation[None]:
        for core in self._cores.copy():
            yield from await_progress(core, to_seconds(self.patience))

    def _is_quiet_since(self, changes: int) -> bool:
        # In this order, so that a handler that runs and waits again between the two is noticed.
        return not any_running(self._cores) and count_changes(self._cores) == changes

    def _sync(self) -> Operation[None]:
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

    def _step(self, frames: int, delta: Seconds | None) -> Operation[None]:
        yield from self._run_frames(_actions.step(frames, delta=delta), frames, delta)

    def _step_for(self, seconds: Seconds) -> Operation[None]:
        nanoseconds = encode_duration(seconds).ToNanoseconds() - _TOLERANCE_NANOSECONDS
        frames = max(-(-nanoseconds * self._first.info.config.frame_rate // 1_000_000_000), 1)
        yield from self._run_frames(_actions.step_for(seconds), frames, None)

    def _run_frames(self, step: Task, frames: int, delta: Seconds | None) -> Operation[None]:
        yield from self._settle()
        if self._serving:
            for _ in range(frames):
                yield from self._run_frame(delta)
        else:
            yield from self._stepper().run(step)
        yield from self._settle()

    def _run_frame(self, delta: Seconds | None = None) -> Operation[None]:
        """Runs one frame, and lets the handlers that it woke act before the next."""
        changes = count_changes(self._cores)
        yield from self._stepper().run(_actions.step(delta=delta))
        yield from self._sync()
        if not self._is_quiet_since(changes):
            yield from self._settle()

    def _stepper(self) -> Core:
        if not self._cores:
            raise Error("the world ended with its last session")
        return self._cores[0]

    def _step_until(self, handle: BaseHandle, max_frames: int | None) -> Operation[Result]:
        step = _actions.step_until(handle, max_frames=max_frames)
        yield from self._settle()
        if self._serving:
            for frames in itertools.count():
                if handle.done():
                    break
                if frames == (max_frames or _MOST_SINGLE_FRAMES):
                    raise AssertionError(f"the task did not end in {frames} frames\n{(yield from self._running())}")
                yield from self._run_frame()
        elif not handle.done():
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

        All that they caused has reached the sessions when it returns. `step(0)` does only that. While a session
        serves, frames run one at a time, and each waits until every handler has ended or waits on the kernel.
        """
        block(self._step(frames, delta))

    def step_for(self, seconds: Seconds) -> None:
        """`step` for as many frames as this much unscaled time takes."""
        block(self._step_for(seconds))

    def step_until(self, handle: Handle, *, max_frames: int | None = None) -> Result:
        """Steps until a task of any of the sessions has ended, and returns its result or raises its error.

        After `max_frames` it raises `AssertionError` with what is being waited for. The default is 216,000, or 18,000
        while a session serves.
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
        await _among_coroutines(self._step(frames, delta))

    async def step_for(self, seconds: Seconds) -> None:
        await _among_coroutines(self._step_for(seconds))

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
