"""Deliveries that wait to be read, and the acks that follow from reading them. All of it needs the session's lock."""

from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

from ._errors import BacklogError, Error, LimitError, Reason
from ._result import Progress, Result
from ._waiting import Notifier

T = TypeVar("T")

OBJECT_BYTES = 256  # roughly what a delivery's or a variable's objects take beyond their content
_PROGRESS_BACKLOG = 1024


class Delivery(NamedTuple, Generic[T]):
    item: T
    size: int = 0
    sequence: int = 0  # of its response, if it is bulk
    task: int = 0  # the id, if it is progress


class Feed(Generic[T]):
    """A bounded queue of deliveries."""

    def __init__(self) -> None:
        self.deliveries: deque[Delivery[T]] = deque()
        self.changed = Notifier()
        self.overflowed = False
        self._size = 0

    def push(self, delivery: Delivery[T], limit_bytes: float) -> None:
        """Adds a delivery or, past the limit, gives up on the feed for good: a reader must never see a gap."""
        if self._size > limit_bytes:
            self.deliveries.clear()
            self._size, self.overflowed = 0, True
        if not self.overflowed:
            self.deliveries.append(delivery)
            self._size += delivery.size
        self.changed.fire()

    def pop(self) -> T:
        delivery = self.deliveries.popleft()
        self._size -= delivery.size
        return delivery.item

    def overflow_error(self, message: str) -> Error:
        return BacklogError(message)


class SignalFeed(Feed[tuple[str, int, bytes]]):
    """Holds the arguments of `decode_signal`, since decoded JSON can take many times the memory of its text."""

    def overflow_error(self, message: str) -> Error:
        return LimitError(Result(reason=Reason.LIMIT, message=message))  # as when the server's backlog overflows


class ProgressFeed(Feed[Progress]):
    """A report supersedes the earlier ones of its task, so a full feed keeps only the latest of each."""

    _thinned = 0

    def report(self, task: int, progress: Progress) -> None:
        self.push(Delivery(progress, task=task), 0)
        if len(self.deliveries) > _PROGRESS_BACKLOG + self._thinned:
            latest = {delivery.task: delivery for delivery in self.deliveries}
            self.deliveries = deque(delivery for delivery in self.deliveries if latest[delivery.task] is delivery)
            self._thinned = len(self.deliveries)


class Window:
    """Decides which responses to acknowledge.

    Bulk that a loop is reading counts as handled once the loop has taken it, so a slow loop slows the server. Bulk that
    nobody is reading counts at once: holding it back would stall every load of the session.
    """

    def __init__(self) -> None:
        self.received = 0  # the sequence of the latest response
        self.last_bulk = 0  # and of the latest with bulk in it
        self.reading: list[Feed[Any]] = []  # once for each loop
        self._acked = 0

    def due(self) -> int:
        """Returns the sequence to acknowledge, or 0 if that would free nothing."""
        if self._acked >= self.last_bulk:
            return 0
        unread = [feed.deliveries[0].sequence - 1 for feed in self.reading if feed.deliveries]
        handled = min(unread, default=self.received)
        return handled if handled > self._acked else 0

    def forget_acks(self) -> None:
        """Makes the latest ack due again, since it may have been lost with a connection."""
        self._acked = 0

    def take_ack(self) -> int:
        ack = self.due()
        self._acked = max(self._acked, ack)
        return ack
