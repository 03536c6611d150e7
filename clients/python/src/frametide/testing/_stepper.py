"""Runs the frames of a test world, in step with the world's own sessions and their handlers."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

import grpc

from .. import _actions, _running
from .._admin import Admin
from .._core import Core
from .._errors import EndReason, Error, LimitError, SessionError, TaskTimeoutError
from .._result import Result
from .._shared import BaseHandle
from .._task import Task
from .._time import Seconds, encode_duration, to_seconds
from .._waiting import Latch, Operation, opened
from .._world import Report
from ._handlers import any_running, await_progress, count_changes
from ._players import Player
from ._reports import describe_running
from ._roster import Roster

_TOLERANCE_NANOSECONDS = 1000  # by which the kernel lets a delay end early
_POLL_SECONDS = 0.002
_MOST_EXCHANGES = 100_000  # between handlers and the kernel, with no frame between them
_MOST_SINGLE_FRAMES = 18_000  # the default of step_until while each frame costs a round trip


class Settings(Protocol):
    """The attributes of a world that a test may change at any time."""

    patience: Seconds
    max_wait: Seconds


class Stepper:
    def __init__(self, first: Core, admin: Admin, settings: Settings) -> None:
        self.cores = [first]  # not yet known to have left, oldest first
        self.roster = Roster(self.inspect)
        self._offline: set[Core] = set()
        self._settings = settings
        self._admin = admin
        self._info = first.info

    def inspect(self) -> Operation[Report]:
        return self._admin._inspect_world(self._info.world)

    def disconnect(self, owner_id: int) -> Operation[None]:
        """Returns once an owner is gone. The server would notice a closed connection in its own time."""
        try:
            yield from self._admin._disconnect_owner(self._info.world, owner_id)
        except SessionError as refusal:
            if refusal.code != grpc.StatusCode.NOT_FOUND:
                raise

    def cut(self, core: Core) -> Operation[None]:
        """Drops a session's connection, and returns once the server has noticed."""
        if core not in self.cores or not core.info.grace:
            raise ValueError("only a session of this world with a grace can be cut, as from join(grace=60)")
        yield from self.settle()
        self._offline.add(core)
        core.connection.cut()
        yield from core.state_after(core.connection.outages | 1)
        while any(each.owner_id == core.info.owner_id and not each.away for each in (yield from self.inspect()).owners):
            yield from opened(Latch(on_kernel=False), _POLL_SECONDS)

    def mend(self, core: Core) -> Operation[None]:
        """Lets a session that was cut resume, and returns once it has, and has caught up."""
        self._offline.discard(core)
        core.connection.mend()
        yield from self.settle()

    def settle(self) -> Operation[None]:
        """Waits until nothing is in flight between the kernel and any session, and no handler is running."""
        yield from self.roster.await_joins(to_seconds(self._settings.max_wait))
        if not self._serving:
            yield from self._sync()
            return
        for _ in range(_MOST_EXCHANGES):
            for core in self.cores.copy():
                yield from await_progress(core, to_seconds(self._settings.patience))
            changes = count_changes(self.cores)
            yield from self._sync()  # The kernel has all that was sent.
            yield from self._sync()  # The sessions have all that this caused.
            if self._is_quiet_since(changes):
                return
        raise AssertionError("the handlers never came to rest: one loops without waiting for a frame")

    def step(self, frames: int, delta: Seconds | None, participants: Iterable[str]) -> Operation[None]:
        if participants:
            yield from self.roster.await_joins(to_seconds(self._settings.max_wait))
            yield from self._sync_sessions()
            yield from self._advance(_actions.step(0, participants=participants, max_wait=self._settings.max_wait))
        yield from self._run_frames(_actions.step(frames, delta=delta, **self._options), frames, delta)

    def step_for(self, seconds: Seconds) -> Operation[None]:
        nanoseconds = encode_duration(seconds).ToNanoseconds() - _TOLERANCE_NANOSECONDS
        frames = max(-(-nanoseconds * self._info.config.frame_rate // 1_000_000_000), 1)
        yield from self._run_frames(_actions.step_for(seconds, **self._options), frames, None)

    def step_until(self, handle: BaseHandle, max_frames: int | None) -> Operation[Result]:
        step = _actions.step_until(handle, max_frames=max_frames, **self._options)
        if handle._core in self._offline:
            raise Error("the task's session is cut, and cannot hear of its end; use step or step_for")
        yield from self.settle()
        if self._serving or handle._core.turns is not None:  # Only its owner can name a task in a step.
            yield from self._run_frames_until(partial(_known, handle.done), "the task", max_frames)
        elif not handle.done():
            yield from self._advance(step, handle._core)
        yield from self.settle()
        return (yield from _running.wait(handle._core, handle._root))

    def step_until_left(self, player: Player, max_frames: int | None) -> Operation[None]:
        def has_left() -> Operation[bool]:
            return all(owner.owner_id != player.owner_id for owner in (yield from self.inspect()).owners)

        step = _actions.step_until_done(player.name, max_frames=max_frames, **self._options)
        yield from self.settle()
        if self._serving:
            yield from self._run_frames_until(has_left, f"bot {player.name!r}", max_frames)
        elif not (yield from has_left()):  # Otherwise a later bot may have taken its name.
            yield from self._advance(step)
        yield from self.settle()

    @property
    def _serving(self) -> bool:
        return any(core.activity.inboxes for core in self.cores)

    @property
    def _options(self) -> _actions.StepOptions:
        return {"max_wait": self._settings.max_wait} if self._info.config.lockstep else {}

    def _is_quiet_since(self, changes: int) -> bool:
        # In this order, so that a handler that runs and waits again between the two is noticed.
        return not any_running(self.cores) and count_changes(self.cores) == changes

    def _sync(self) -> Operation[None]:
        yield from self._sync_sessions()
        if self._info.config.lockstep and self.cores:  # Participants' requests are applied only during a step.
            yield from self._advance(_actions.step(0, **self._options))
            if len(self.cores) > 1:
                yield from self._sync_sessions()

    def _sync_sessions(self) -> Operation[None]:
        for core in [core for core in self.cores if core not in self._offline]:
            try:
                yield from _running.sync(core)
            except SessionError as ending:
                if ending.reason == EndReason.DISCONNECTED:
                    raise  # Losing a session cancels its tasks, and the evidence with them.
                if core.is_inherited:
                    raise  # It has ended only in this forked child.
                yield from self.disconnect(core.info.owner_id)
                self.cores.remove(core)

    def _run_frames(self, step: Task, frames: int, delta: Seconds | None) -> Operation[None]:
        yield from self.settle()
        if self._serving:
            for _ in range(frames):
                yield from self._run_frame(delta)
        else:
            yield from self._advance(step)
        yield from self.settle()

    def _run_frames_until(self, ended: Callable[[], Operation[bool]], what: str, most: int | None) -> Operation[None]:
        for frames in itertools.count():
            if (yield from ended()):
                return
            if frames == (most or _MOST_SINGLE_FRAMES):
                raise (yield from self._failure(f"{what} did not end in {frames} frames"))
            yield from self._run_frame()

    def _run_frame(self, delta: Seconds | None = None) -> Operation[None]:
        """Runs one frame, and lets the handlers that it woke act before the next."""
        changes = count_changes(self.cores)
        yield from self._advance(_actions.step(delta=delta, **self._options))
        yield from self._sync_sessions()
        if not self._is_quiet_since(changes):
            yield from self.settle()

    def _advance(self, step: Task, owner: Core | None = None) -> Operation[None]:
        if not self.cores:
            raise Error("the world ended with its last session")
        self.roster.note_step()
        try:
            yield from _running.run(owner or self.cores[0], step)
        except (LimitError, TaskTimeoutError) as error:
            if owner is None and not self._info.config.lockstep:
                raise
            problem = error.message
        else:
            return
        # No TaskError, which a test could take for that of its task.
        raise (yield from self._failure(problem))

    def _failure(self, message: str) -> Operation[AssertionError]:
        report = yield from self.inspect()
        yield from self.roster.await_leavers(report, to_seconds(self._settings.max_wait))
        self.roster.check()  # A bot's error is likely the cause.
        return AssertionError(f"{message}\n{describe_running(report, report.owners)}")


def _known(answer: Callable[[], bool]) -> Operation[bool]:
    yield from ()
    return answer()
