"""Waking a thread or an event loop from another thread."""

import asyncio
import contextlib
import threading
import weakref
from collections import deque


class Alarm:
    """Wakes one sleeping thread from any other. It is a bare lock, since gevent can patch queues but not threads."""

    __slots__ = ("_lock",)

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lock.acquire()

    def ring(self) -> None:
        try:  # noqa: SIM105 - this is on the path of every wait
            self._lock.release()
        except RuntimeError:  # It has rung already.
            pass

    def sleep(self, seconds: float | None) -> bool:
        """Reports whether it rang in time."""
        return self._lock.acquire(timeout=-1 if seconds is None else seconds)


class Bell:
    """Wakes futures of one loop from any thread, with one system call for all that are due together."""

    def __init__(self) -> None:
        self._due: deque[asyncio.Future[None]] = deque()
        self._rung = False

    def ring(self, future: asyncio.Future[None]) -> None:
        self._due.append(future)
        if not self._rung:
            self._rung = True
            with contextlib.suppress(RuntimeError):  # The loop is closed, so nobody waits.
                future.get_loop().call_soon_threadsafe(self._answer)

    def _answer(self) -> None:
        self._rung = False
        while self._due:
            if not (future := self._due.popleft()).done():
                future.set_result(None)


_bells: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Bell] = weakref.WeakKeyDictionary()


def bell_of(loop: asyncio.AbstractEventLoop) -> Bell:
    return _bells.get(loop) or _bells.setdefault(loop, Bell())
