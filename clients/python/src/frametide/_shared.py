"""What never waits, and so is the same in the blocking client and the asyncio one."""

import abc
import contextlib
import logging
import sys
from collections.abc import Callable
from functools import partial
from typing import Self

from . import _running
from ._connection import SessionState
from ._core import Core
from ._errors import Reason, SessionError, TaskCancelledError
from ._messages import listen
from ._result import Result
from ._root import Feeds, Root
from ._serve import Serve
from ._task import Task, checked
from ._time import Time, decode_time
from ._waiting import Flow, Operation
from ._wire import text
from ._world import Info
from .v1 import task_pb2

_log = logging.getLogger("frametide")


class Closing(abc.ABC):
    """Closes at the end of a `with` block."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class BaseRunner(Closing):
    """Starts tasks: a session, or a scope of one."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def _admit(self, task: Task) -> Task:
        return task

    def _start(self, task: Task, task_id: int = 0, *, kept: bool = True) -> Root:
        with self._core.lock:
            return self._core.start(self._admit(task), task_id, kept=kept)

    def _forget(self, task: Task) -> None:
        with self._core.lock:
            self._core.forget(self._admit(task))

    def _run(self, task: Task) -> Operation[Result]:
        return _running.run_started(self._core, partial(self._start, task, kept=False))

    def _listen(self, topic: str, task_id: int = 0) -> Operation[Root]:
        root = self._start(listen(topic), task_id)
        yield from _running.confirm(self._core, root)
        return root

    def _serve(
        self, method: str, max_handlers: int | None, dispatch: Callable[[Serve], None], task_id: int = 0
    ) -> Operation[Serve]:
        serve = Serve(self._core, partial(self._start, task_id=task_id), method, max_handlers)
        yield from _running.confirm(self._core, serve.root)
        try:
            dispatch(serve)
        except BaseException:
            serve.stop()
            raise
        return serve


class BaseSession(BaseRunner):
    @property
    def info(self) -> Info:
        """Describes the session and its world."""
        return self._core.info

    @property
    def now(self) -> Time:
        """The world's time as of its latest events. It stands still on an idle session, unlike `estimated_now`."""
        return decode_time(self._core.now)

    @property
    def estimated_now(self) -> Time:
        """The world's time at this moment. It moves smoothly and never goes back; in a manual world it is `now`."""
        with self._core.lock:
            return self._core.clock.time()

    @property
    def round_trip(self) -> float | None:
        """The seconds to the server and back, smoothed. It is None until a ping has been answered."""
        with self._core.lock:
            return self._core.clock.use().round_trip

    @property
    def player(self) -> str:
        """The subject of the session's signed token, or "" if it has none."""
        return self._core.info.player

    @property
    def state(self) -> SessionState:
        """Only a session with a grace is ever `RECONNECTING`."""
        if self._core.error is not None:
            return SessionState.CLOSED
        return SessionState.RECONNECTING if self._core.connection.is_reconnecting else SessionState.CONNECTED

    @property
    def error(self) -> SessionError | None:
        """None while the session lasts, and then why it ended."""
        return self._core.error

    def close(self) -> None:
        """Leaves, so the kernel cancels the session's tasks, and all that is pending raises `SessionError`.

        It first delivers the tasks that were started, and waits up to 5 s for the server to have them.
        """
        self._core.close()

    def __repr__(self) -> str:
        state = self.error.reason.lower() if self.error else "open"
        return f"<Session of owner {self.info.owner_id} in world {self.info.world!r}: {state}>"

    def _busy(self, flow: Flow) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._core.turns is None else self._core.turns.busy(flow)

    def _first_state(self) -> int:
        """Returns the argument of `Core.state_after` for the present state."""
        with self._core.lock:
            return self._core.connection.outages if self._core.error is None else sys.maxsize

    def _wait_closed(self) -> Operation[SessionError]:
        yield self._core.ended
        assert self._core.error is not None
        return self._core.error


class BaseScope(BaseRunner):
    def __init__(self, core: Core, name: str | None) -> None:
        super().__init__(core)
        if name == "":
            raise ValueError("a scope's name cannot be empty")
        self.name = f"scope-{next(core.ids)}" if name is None else text("a scope", name)
        """For `set_time_scale` and `cancel_scope`. Scopes of one session and name are the same to the kernel."""
        self._closed = False

    def close(self) -> None:
        """Cancels the scope's tasks. After that it starts nothing, and raises `TaskCancelledError` instead."""
        with self._core.lock:
            if not self._closed:
                self._closed = True
                self._core.send_cancel(task_pb2.Cancel(scope=self.name))

    def _admit(self, task: Task) -> Task:
        if checked(task)._scope not in ("", self.name):
            _log.warning("%r is started in the scope %r, which replaces its in_scope(%r)", task, self.name, task._scope)
        task = task.in_scope(self.name)
        if self._closed:
            message = f"scope {self.name!r} is closed"
            raise TaskCancelledError(Result(task._name, reason=Reason.REQUESTED, message=message, cancelled=True))
        return task


class BaseHandle:
    __slots__ = ("_core", "_root")

    def __init__(self, core: Core, root: Root) -> None:
        self._core = core
        self._root = root

    def done(self) -> bool:
        """Reports whether the task is known to have ended, however it did."""
        return self._root.outcome is not None

    @property
    def estimated_progress(self) -> float:
        """How far a `delay`, `delay_frames`, `at_time` or `at_frame` has got, from 0 to 1, with no round trip.

        It is 1 only once the task has ended. For any other task it is 0 until then.
        """
        with self._core.lock:
            if self.done():
                return 1.0
            return self._root.countdown.progress() if self._root.countdown else 0.0

    def cancel(self) -> None:
        """Cancels the task, unless it has ended. It does not wait, but what the session starts next sees it gone."""
        self._core.cancel(self._root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def __repr__(self) -> str:
        return f"<Handle of {self._root.task!r}: {'running' if self._root.outcome is None else self._root.outcome}>"

    @property
    def _feeds(self) -> Feeds:
        with self._core.lock:
            return self._root.feeds
