"""Fails a test that waits for a task while nobody steps its world, since it would wait for ever."""

import asyncio
import math
import threading
from collections.abc import Callable

from .._flows import ServiceThread, survey
from .._process import monotonic
from .._time import Seconds, to_seconds
from .._waiting import Flow, Wait, waits

_TICK_SECONDS = 0.2
_ADVICE = "start the task and call step_until, or run the code with play in a lockstep world"


class Watchdog:
    """Watches the thread that made it or, with `on_loop`, the event loops whose tasks wait on the world.

    `idle_frame` returns the world's frame, or None while a step is under way or the server does not answer.
    """

    def __init__(
        self, world: str, idle_frame: Callable[[], int | None], max_idle: Callable[[], Seconds], *, on_loop: bool
    ) -> None:
        self._world, self._idle_frame, self._max_idle = world, idle_frame, max_idle
        self._thread = None if on_loop else threading.current_thread()
        self._stopped = threading.Event()
        ServiceThread(target=self._watch, name="frametide-watchdog", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        previous, since = None, 0.0
        while not self._stopped.wait(_TICK_SECONDS):
            pending = [wait for wait in waits.copy().values() if self._needs_a_step(wait)]
            test = self._blocked_test(pending) if pending else {}
            frame = self._idle_frame() if test else None
            if frame is None or (test, frame) != previous:
                previous, since = (test, frame), monotonic()
            elif monotonic() - since >= to_seconds(self._max_idle()):
                message = f"the test is blocked on a task in frame {frame}, and nobody steps the world; {_ADVICE}"
                for wait in [wait for wait in pending if wait.flow in test] or pending:
                    wait.fail(AssertionError(message))

    def _needs_a_step(self, wait: Wait) -> bool:
        return wait.latch.world == self._world and wait.is_on_kernel and not wait.has_timeout

    def _blocked_test(self, pending: list[Wait]) -> dict[Flow, object]:
        """Returns what the test's flows are at rest on, or nothing if any may go on without a step."""
        if self._thread is not None:
            flows = survey((), math.inf, lambda flow: flow is self._thread)
        else:
            loops = {wait.flow.get_loop() for wait in pending if isinstance(wait.flow, asyncio.Task)}
            flows = survey(loops, math.inf, lambda flow: isinstance(flow, asyncio.Task))
        return {} if any(map(self._may_go_on, flows.values())) else flows

    def _may_go_on(self, rest: object) -> bool:
        if isinstance(rest, Wait):
            return rest.has_timeout or rest.latch.world not in ("", self._world)
        return rest is None
