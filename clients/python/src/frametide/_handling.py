"""The calls that a session's serves have been given, and what their handlers are doing."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator

from ._waiting import Latch, Notifier
from .v1 import event_pb2


class Activity:
    """Knows whether any handler of a session is running, as opposed to waiting on the kernel. Needs the lock."""

    def __init__(self, lock: threading.RLock) -> None:
        self.lock = lock
        self.inboxes: set[Inbox] = set()  # of the serves that last, or still have a handler
        self.changes = 0  # counts what may have sent a request or made a handler run
        self.changed = Notifier()

    def running(self) -> list["Handling"]:
        return [handling for inbox in self.inboxes for handling in inbox.runnable() if handling.is_running]

    def note(self) -> None:
        self.changes += 1
        self.changed.fire()


class Handling:
    """One call, from its delivery until its handler has ended."""

    def __init__(self, activity: Activity, call: event_pb2.IncomingCall) -> None:
        self.number = call.call
        self.encoded = call.SerializeToString()  # Any part of a response would keep all of it in memory.
        self.cancelled = Latch()  # opened with the lock held
        self.gave_way = Latch()  # at the handler's first wait on the kernel, or at its end
        self.finished = False
        self._activity = activity
        self._waits: dict[object, Latch] = {}
        self._excused = False

    @property
    def is_running(self) -> bool:
        """True also if the handler is about to run, or waits for anything but the kernel. Needs the lock."""
        return not self._excused and (not self._waits or any(latch.is_open for latch in self._waits.values()))

    def excuse(self) -> None:
        """Counts the handler as waiting until it next waits on the kernel or is cancelled. Needs the lock."""
        self._excused = True

    def cancel(self) -> None:
        """Needs the lock."""
        if not self.cancelled.is_open:
            self._waits.clear()  # They are about to be interrupted.
            self._note()
            self.cancelled.open()

    @contextlib.contextmanager
    def waiting(self, latch: Latch) -> Iterator[None]:
        """Surrounds each wait on the kernel. An asyncio handler with subtasks has several at once."""
        key = object()
        with self._activity.lock:
            self._waits[key] = latch
            self._note()
        self.gave_way.open()
        try:
            yield
        finally:
            with self._activity.lock:
                self._waits.pop(key, None)
                self._note()

    def _note(self) -> None:
        self._excused = False
        if not self.finished:  # A subtask may outlive its handler.
            self._activity.note()


class Inbox:
    """The calls of one serve. The server bounds the queue, since a call that it cancels leaves it. Needs the lock."""

    def __init__(self, activity: Activity, max_handlers: int) -> None:
        self.changed = Notifier()
        self.ended = False
        self.admits: Callable[[event_pb2.IncomingCall], bool] = lambda _: True  # If not, it has failed the call.
        self._activity = activity
        self._max_handlers = max_handlers
        self._queued: OrderedDict[int, Handling] = OrderedDict()
        self._started: dict[int, Handling] = {}
        activity.inboxes.add(self)

    def runnable(self) -> list[Handling]:
        """Returns the calls whose handlers have started, and the next if there is room for it."""
        upcoming = [next(iter(self._queued.values()))] if self._can_start() else []
        return [*self._started.values(), *upcoming]

    def receive(self, call: event_pb2.IncomingCall) -> None:
        if call.cancelled:
            self._queued.pop(call.call, None)
            if handling := self._started.get(call.call):
                handling.cancel()
        elif not self.ended and self.admits(call):
            self._queued[call.call] = Handling(self._activity, call)
        self._note()

    def start_next(self) -> Handling | None:
        if not self._can_start():
            return None
        number, handling = self._queued.popitem(last=False)
        self._started[number] = handling
        return handling

    def finish(self, handling: Handling) -> None:
        del self._started[handling.number]
        handling.finished = True
        handling.gave_way.open()
        self._note()

    def end(self) -> None:
        """Cancels every handler, and starts no more."""
        self.ended = True
        self._queued.clear()
        for handling in self._started.values():
            handling.cancel()
        self._note()

    def _can_start(self) -> bool:
        return bool(self._queued) and len(self._started) < self._max_handlers

    def _note(self) -> None:
        if self.ended and not self._started:
            self._activity.inboxes.discard(self)
        self._activity.note()
        self.changed.fire()
