"""The thread on which a participant of a lockstep world takes its turns."""

import queue
from collections.abc import Callable

from ._errors import EndReason, SessionError
from ._flows import ServiceThread
from .v1.kernel_pb2 import SessionResponse

_MOST_RESPONSES = 64


class TurnTaker:
    """A turn may last long, and meanwhile the connection must go on reading pongs, and resume."""

    def __init__(self, take: Callable[[SessionResponse], None], end: Callable[[SessionError], None]) -> None:
        self._take, self._end = take, end
        self._queue: queue.Queue[SessionResponse | SessionError] = queue.Queue(_MOST_RESPONSES)
        self._has_end = False
        ServiceThread(target=self._run, name="frametide-turns", daemon=True).start()

    def put(self, item: SessionResponse | SessionError) -> None:
        """Queues a response or, after the last, why the connection ended."""
        if not self._has_end:
            self._has_end = isinstance(item, SessionError)
            self._queue.put(item)

    def _run(self) -> None:
        while not isinstance(item := self._queue.get(), SessionError):
            try:
                self._take(item)
            except Exception as problem:  # Whatever it is, nothing may be left waiting.
                self._end(SessionError(EndReason.DISCONNECTED, f"cannot read a response: {problem!r}"))
        self._end(item)
