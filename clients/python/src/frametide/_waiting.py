"""What lets the blocking and the asyncio client share their logic.

An operation that waits is written once, as a generator that yields the latch it waits for. `block` runs it on the
calling thread and `drive` on the event loop. A timeout, Ctrl-C or a cancellation closes the generator, so its cleanup
is the same for all of them.
"""

import asyncio
import contextlib
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

from ._errors import HandlerCancelledError
from ._time import Seconds, to_seconds

T = TypeVar("T")


class Latch:
    """Opens once. Its wakers run on the thread that opens it, perhaps twice, and must not block."""

    __slots__ = ("_wakers", "is_open")

    def __init__(self) -> None:
        self.is_open = False
        self._wakers: list[Callable[[], object]] = []

    def open(self) -> None:
        self.is_open = True
        for wake in self._wakers.copy():
            wake()

    def add(self, wake: Callable[[], object]) -> None:
        self._wakers.append(wake)
        if self.is_open:
            wake()

    def remove(self, wake: Callable[[], object]) -> None:
        self._wakers.remove(wake)


class Notifier:
    """Wakes those who wait for a change. Both methods need the lock that guards what changes."""

    __slots__ = ("_latch",)

    def __init__(self) -> None:
        self._latch: Latch | None = None

    def next(self) -> Latch:
        if self._latch is None:
            self._latch = Latch()
        return self._latch

    def fire(self) -> None:
        if (latch := self._latch) is not None:
            self._latch = None
            latch.open()


Operation: TypeAlias = Generator[Latch, None, T]


class WaitObserver(Protocol):
    def waiting(self, latch: Latch) -> contextlib.AbstractContextManager[None]: ...


# The handler on whose behalf the code runs, which is told of each wait.
current_handler: ContextVar[WaitObserver | None] = ContextVar("frametide_handler", default=None)


class _Interruption(threading.local):
    """Cancels the handler that runs on this thread, as asyncio cancels a task: once, so that its cleanup can wait."""

    latch: Latch | None = None  # until it has interrupted
    event: threading.Event | None = None

    def arm(self, latch: Latch) -> None:
        self.latch, self.event = latch, threading.Event()
        latch.add(self.event.set)


interruption = _Interruption()


def block(operation: Operation[T], timeout: Seconds | None = None) -> T:
    deadline = None if timeout is None else time.monotonic() + to_seconds(timeout)
    handler, cancelled = current_handler.get(), interruption.latch
    try:
        while True:
            if cancelled is not None and cancelled.is_open:
                interruption.latch = None
                raise HandlerCancelledError
            latch = next(operation)
            woken: queue.SimpleQueue[None] = queue.SimpleQueue()
            latch.add(wake := partial(woken.put, None))
            if cancelled is not None:
                cancelled.add(wake)
            try:
                seconds = None if deadline is None else _seconds_until(deadline)
                if handler is None:
                    woken.get(timeout=seconds)
                else:
                    with handler.waiting(latch):
                        woken.get(timeout=seconds)
            except queue.Empty:
                raise TimeoutError(f"gave up waiting (timeout={timeout})") from None
            finally:
                latch.remove(wake)
                if cancelled is not None:
                    cancelled.remove(wake)
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        operation.close()


def _seconds_until(deadline: float) -> float:
    return min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)


async def drive(operation: Operation[T]) -> T:
    loop, handler = asyncio.get_running_loop(), current_handler.get()
    try:
        while True:
            latch = next(operation)
            if (bell := _bells.get(loop)) is None:
                bell = _bells[loop] = _Bell()
            woken: asyncio.Future[None] = loop.create_future()
            latch.add(wake := partial(bell.ring, woken))
            try:
                if handler is None:
                    await woken
                else:
                    with handler.waiting(latch):
                        await woken
            finally:
                latch.remove(wake)
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        operation.close()


async def begin(operation: Operation[T]) -> T:
    """`drive`, after a turn of the loop: a cancelled caller starts nothing, and earlier cancellations go first."""
    await asyncio.sleep(0)
    return await drive(operation)


class _Bell:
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


_bells: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Bell] = weakref.WeakKeyDictionary()


def in_thread(work: Callable[[], T]) -> Operation[T]:
    """Waits for a blocking call. If the wait is given up, it is for the caller to make that call return."""
    outcome: Future[T] = Future()
    finished = Latch()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        finished.open()

    threading.Thread(target=run, name="frametide-call", daemon=True).start()
    yield finished
    return outcome.result()
