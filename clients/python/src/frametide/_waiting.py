"""What lets the blocking and the asyncio client share their logic.

An operation that waits is written once, as a generator that yields the latch it waits for. `block` runs it on the
calling thread and `drive` on the event loop. A timeout, Ctrl-C or a cancellation closes the generator, so its cleanup
is the same for all of them.
"""

import asyncio
import contextlib
import sys
import threading
import weakref
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar

from ._alarms import Alarm, bell_of
from ._errors import HandlerCancelledError
from ._process import monotonic
from ._time import Seconds, to_seconds

T = TypeVar("T")
Flow: TypeAlias = threading.Thread | asyncio.Task[Any]


class Latch:
    """Opens once. Its wakers run on the thread that opens it, perhaps twice, and must not block."""

    __slots__ = ("_wakers", "is_open", "on_kernel", "world")

    def __init__(self, *, on_kernel: bool = True) -> None:
        self.is_open = False
        self.on_kernel = on_kernel  # False if it opens whether or not a lockstep world's turn ends
        self.world = ""  # of the task that it waits for, if any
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

    def next(self, world: str = "", *, on_kernel: bool = True) -> Latch:
        if self._latch is None or self._latch.is_open:
            self._latch = Latch(on_kernel=on_kernel)
            self._latch.world = world
        return self._latch

    def fire(self) -> None:
        if (latch := self._latch) is not None:
            latch.open()  # First, so that after a Ctrl-C here the next fire still wakes those who wait.
            if self._latch is latch:
                self._latch = None


Operation: TypeAlias = Generator[Latch, None, T]


class Waker(Protocol):
    """A session that follows the flows that its events wake."""

    stopped: bool

    def wake(self, flow: Flow) -> None: ...

    def poke(self) -> None:
        """Says that a flow that it woke has begun to wait."""


class _Waking(threading.local):
    waker: Waker | None = None  # whose event this thread is delivering


class Wait:
    """One flow's wait for one latch. It is in `waits` during its `with` block."""

    __slots__ = ("_ring", "error", "flow", "has_timeout", "latch", "woken")

    def __init__(self, flow: Flow, latch: Latch, ring: Callable[[], object], *, has_timeout: bool = False) -> None:
        self.flow, self.latch, self.has_timeout = flow, latch, has_timeout
        self.woken = False
        self.error: BaseException | None = None
        self._ring = ring

    @property
    def is_on_kernel(self) -> bool:
        return self.latch.on_kernel and not self.woken

    def wake(self) -> None:
        self.woken = True
        if waking.waker is not None:
            waking.waker.wake(self.flow)
        self._ring()

    def fail(self, error: BaseException) -> None:
        self.error = error
        self.wake()

    def __enter__(self) -> None:
        self.latch.add(self.wake)
        waits[self.flow] = self
        if waker := last_wakers.get(self.flow):
            waker.poke()

    def __exit__(self, raised: object, *_: object) -> None:
        waits.pop(self.flow, None)
        self.latch.remove(self.wake)
        if self.error is not None and raised is None:
            raise self.error


waking = _Waking()
waits: dict[Flow, Wait] = {}
last_wakers: weakref.WeakKeyDictionary[Flow, Waker] = weakref.WeakKeyDictionary()


def running_loop() -> asyncio.AbstractEventLoop:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        raise RuntimeError(
            "frametide.aio needs a running asyncio loop; with trio, use the blocking client in trio.to_thread.run_sync"
        ) from None


def current_task() -> asyncio.Task[Any]:
    if (task := asyncio.current_task(running_loop())) is None:
        raise RuntimeError("the asyncio client must be used in an asyncio task")
    return task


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
    deadline = None if timeout is None else monotonic() + to_seconds(timeout)
    handler, cancelled = current_handler.get(), interruption.latch
    try:
        while True:
            if cancelled is not None and cancelled.is_open:
                interruption.latch = None
                raise HandlerCancelledError
            latch = next(operation)
            if sys.is_finalizing():
                raise RuntimeError("the interpreter is exiting, and has stopped the session's threads; use atexit")
            alarm = Alarm()
            wait = Wait(threading.current_thread(), latch, alarm.ring, has_timeout=timeout is not None)
            if cancelled is not None:
                cancelled.add(wait.wake)
            try:
                seconds = None if deadline is None else _seconds_until(deadline)
                if handler is None:
                    with wait:
                        is_woken = alarm.sleep(seconds)
                else:
                    with handler.waiting(latch), wait:
                        is_woken = alarm.sleep(seconds)
                if not is_woken:
                    raise TimeoutError(f"gave up waiting (timeout={timeout})")
            finally:
                if cancelled is not None:
                    cancelled.remove(wait.wake)
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        operation.close()


def _seconds_until(deadline: float) -> float:
    return min(max(deadline - monotonic(), 0), threading.TIMEOUT_MAX)


async def drive(operation: Operation[T]) -> T:
    loop, handler = running_loop(), current_handler.get()
    try:
        while True:
            latch = next(operation)
            woken: asyncio.Future[None] = loop.create_future()
            wait = Wait(current_task(), latch, partial(bell_of(loop).ring, woken))
            if handler is None:
                with wait:
                    await woken
            else:
                with handler.waiting(latch), wait:
                    await woken
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        operation.close()


async def begin(operation: Operation[T]) -> T:
    """`drive`, after a turn of the loop: a cancelled caller starts nothing, and earlier cancellations go first."""
    running_loop()
    await asyncio.sleep(0)
    return await drive(operation)


def opened(latch: Latch, seconds: float | None = None) -> Operation[None]:
    """Waits until a latch is open, or for at most this long."""
    if seconds is None or latch.is_open:
        yield latch
        return
    woken = Latch(on_kernel=latch.on_kernel)
    timer = threading.Timer(seconds, woken.open)
    timer.daemon = True
    timer.start()
    latch.add(woken.open)
    try:
        yield woken
    finally:
        timer.cancel()
        latch.remove(woken.open)


def in_thread(work: Callable[[], T]) -> Operation[T]:
    """Waits for a blocking call. If the wait is given up, it is for the caller to make that call return."""
    outcome: Future[T] = Future()
    finished = Latch(on_kernel=False)

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        finished.open()

    threading.Thread(target=run, name="frametide-call", daemon=True).start()
    yield finished
    return outcome.result()
