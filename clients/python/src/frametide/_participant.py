"""The thread on which a participant of a lockstep world takes its turns."""

import threading
from collections import deque
from collections.abc import Callable

from ._errors import EndReason, SessionError
from ._flows import ServiceThread
from .v1.kernel_pb2 import SessionResponse

_MOST_RESPONSES = 64


class TurnTaker:
    """A turn may last long, and meanwhile the connection must go on reading pongs, and resume."""

    def __init__(self, take: Callable[[SessionResponse], None], end: Callable[[SessionError], None]) -> None:
        self._take, self._end = take, end
        # Not a queue.Queue, which gevent can replace with one that wakes no other thread.
        self._queue: deque[SessionResponse | SessionError] = deque()
        self._changed = threading.Condition()
        self._has_end = False
        ServiceThread(target=self._run, name="frametide-turns", daemon=True).start()

    def put(self, item: SessionResponse | SessionError) -> None:
        """Queues a response or, after the last, why the connection ended."""
        if not self._has_end:
            self._has_end = isinstance(item, SessionError)
            with self._changed:
                self._changed.wait_for(lambda: len(self._queue) < _MOST_RESPONSES)
                self._queue.append(item)
                self._changed.notify_all()

    def _next(self) -> SessionResponse | SessionError:
        with self._changed:
            self._changed.wait_for(lambda: self._queue)
            self._changed.notify_all()
            return self._queue.popleft()

    def _run(self) -> None:
        while not isinstance(item := self._next(), SessionError):
            try:
                self._take(item)
            except Exception as problem:  # Whatever it is, nothing may be left waiting.
                self._end(SessionError(EndReason.DISCONNECTED, f"cannot read a response: {problem!r}"))
        self._end(item)
