"""A participant's turns in a lockstep world. docs/lockstep.md has the rules."""

import asyncio
import contextlib
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator

from ._flows import drain, survey
from ._process import monotonic
from ._waiting import Flow, last_wakers, waits, waking
from .v1 import kernel_pb2
from .v1.event_pb2 import TaskEvent

# Nothing announces that a flow has ended, or waits for another, so a turn polls, less often as it goes on.
_FIRST_POLL_SECONDS = 0.001
_LAST_POLL_SECONDS = 0.008


class Turns:
    """Knows whether a session's turn is open, and when the code that it woke has come to rest.

    That code is each flow that an event woke, and each that began or left its rest during the turn, unless another
    session woke it last. The session's receiving thread opens turns, waits for them and ends them.
    """

    def __init__(self, patience_seconds: float) -> None:
        self.is_open = False
        self.stopped = False
        self.has_strayed = False  # The session has started a task out of turn.
        self._patience = patience_seconds
        self._loops: weakref.WeakSet[asyncio.AbstractEventLoop] = weakref.WeakSet()
        self._outsiders: set[Flow] = set()  # running on their own, so the turn does not wait for them
        self._busy: list[Flow] = []  # once for each block
        self._woke = False
        self._gave_up = False
        self._poked = threading.Event()

    def open(self, connected: Flow | None = None) -> None:
        """Opens a turn. The first wakes the flow that connected."""
        if isinstance(connected, asyncio.Task):
            self._loops.add(connected.get_loop())
        self._outsiders = {flow for flow, rest in self._survey().items() if rest is None}
        self.is_open = True
        if connected is not None:
            self.wake(connected)

    def take(self, events: Iterable[TaskEvent], deliver: Callable[[TaskEvent], None]) -> None:
        """Delivers one event at a time, so that the flows that they wake send their requests in one order.

        The session's lock must be free, since those flows need it.
        """
        if self.is_open:
            self._await_rest()  # of the code that connected
        else:
            self.open()
        for event in events:
            waking.waker = self
            try:
                deliver(event)
            finally:
                waking.waker = None
            self._await_rest()

    def end(self, sequence: int) -> kernel_pb2.SessionRequest:
        """Returns the request that ends the turn. Needs the session's lock, so that no task slips in between."""
        turn = kernel_pb2.Turn(after=sequence, gave_up=self._gave_up)
        self.is_open = self._gave_up = False
        self._outsiders = set()
        return kernel_pb2.SessionRequest(turn=turn)

    def stop(self) -> None:
        self.stopped = True
        self._outsiders = set()  # last_wakers would keep them alive.
        self.poke()

    def wake(self, flow: Flow) -> None:
        last_wakers[flow] = self
        self._outsiders.discard(flow)
        self._woke = True
        if isinstance(flow, asyncio.Task):
            self._loops.add(flow.get_loop())

    def poke(self) -> None:
        self._poked.set()

    @contextlib.contextmanager
    def busy(self, flow: Flow) -> Iterator[None]:
        self._busy.append(flow)
        try:
            yield
        finally:
            self._busy.remove(flow)

    def _await_rest(self) -> None:
        """Waits until the code that was woken is at rest, or has used up the patience."""
        if not self._woke and not self._busy:
            return
        self._woke = False
        deadline = monotonic() + self._patience
        previous, poll_seconds = None, _FIRST_POLL_SECONDS
        while not self.stopped:
            self._poked.clear()
            is_late = monotonic() > deadline
            is_busy = not all(map(_waits_on_kernel, self._busy.copy()))
            flows = self._survey()
            running = [flow for flow, rest in flows.items() if rest is None]
            if is_busy:
                deadline = monotonic() + self._patience
            elif not running and flows == previous:
                return
            elif is_late and (running or previous is not None):
                self._outsiders.update(running)
                self._gave_up = True
                return
            if is_busy or running:
                previous = None
                self._poked.wait(poll_seconds)
                poll_seconds = min(2 * poll_seconds, _LAST_POLL_SECONDS)
            else:
                previous = flows
                for loop in list(self._loops):
                    drain(loop, self._patience)

    def _survey(self) -> dict[Flow, object]:
        return survey(self._loops, self._patience, self._follows)

    def _follows(self, flow: Flow) -> bool:
        waker = last_wakers.get(flow)
        return flow not in self._outsiders and (waker is None or waker is self or waker.stopped)


def _waits_on_kernel(flow: Flow) -> bool:
    wait = waits.get(flow)
    return wait is not None and wait.is_on_kernel
