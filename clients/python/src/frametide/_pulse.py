"""A connection's timers."""

import math
import threading
import time
from collections.abc import Callable

from ._flows import ServiceThread
from ._process import monotonic

TICK_SECONDS = 0.5
PROBE_SECONDS = 4.0
RESUMABLE_PATIENCE_SECONDS = 8.0
PATIENCE_SECONDS = 15.0  # After 8 s of packet loss, TCP may deliver only at 13.5 s.

_HURRIED_SECONDS = 0.05


class Pulse:
    """Calls `tick` on a thread with the seconds that have passed, less any for which this process was frozen."""

    def __init__(self, tick: Callable[[float], None]) -> None:
        self.period = TICK_SECONDS
        self._tick = tick
        self._hurried = threading.Event()
        self._stopped = False
        ServiceThread(target=self._run, name="frametide-pulse", daemon=True).start()

    def hurry(self) -> None:
        """Makes the next tick come within a twentieth of a second."""
        if not self._hurried.is_set():
            self._hurried.set()

    def stop(self) -> None:
        self._stopped = True
        self._hurried.set()

    def _run(self) -> None:
        while not self._stopped:
            began = monotonic()
            if self._hurried.wait(self.period) and not self._stopped:
                time.sleep(min(_HURRIED_SECONDS, max(began + self.period - monotonic(), 0)))
                self._hurried.clear()
            self._tick(min(monotonic() - began, self.period))


class Silence:
    """Measures how long the server has not been heard."""

    def __init__(self) -> None:
        self.patience = math.inf
        self.heard = False  # since the last tick
        self._seconds = 0.0

    @property
    def is_too_long(self) -> bool:
        return self._seconds >= self.patience

    def add(self, seconds: float) -> bool:
        """Takes a tick, and reports whether it is time to ask for a sign of life."""
        before, self._seconds = self._seconds, 0 if self.heard else self._seconds + seconds
        self.heard = False
        return before < PROBE_SECONDS <= self._seconds
