"""What a connection sends next. All of it needs the session's lock."""

from ._feed import Window
from ._ledger import Pings, Receipts, Unconfirmed
from ._outbox import Outbox
from ._process import monotonic
from .v1.kernel_pb2 import SessionRequest


class Sender:
    """Makes requests of a session's tasks and acks, and of the connection's own pings, receipts and heartbeats."""

    def __init__(self, outbox: Outbox, window: Window) -> None:
        self.pings = Pings()
        self.receipts = Receipts()
        self.unconfirmed: Unconfirmed | None = None  # with a grace
        self.wakeup = outbox.filled
        self._outbox, self._window = outbox, window
        self._has_sent = False  # since the last heartbeat was offered
        self._must_send = False

    def take(self) -> bytes | None:
        """Returns the next request, which may be empty, or None if there is nothing to send."""
        ping = self.pings.take(monotonic()) if self.pings.is_wanted else 0
        tasks = b"" if ping else self._take_counted()  # A ping goes alone, so that its time is the network's.
        ack = self._window.take_ack()
        if not (tasks or ping or ack or self.receipts.is_due or self._must_send):
            return None
        self._has_sent, self._must_send = True, False
        if not (ping or ack or self.receipts.is_owed):  # the usual case without a grace, which needs no encoding
            return tasks
        return tasks + SessionRequest(ack=ack, ping=ping, received=self.receipts.take()).SerializeToString()

    def ping(self) -> None:
        self.pings.is_wanted = True
        self.wakeup.fire()

    def confirm(self, count: int) -> None:
        if self.unconfirmed is not None:
            was_full = self.unconfirmed.is_full
            self.unconfirmed.confirm(count)
            if was_full:
                self.wakeup.fire()

    def resume(self, confirmed: int) -> None:
        """Starts over on a new connection, whose server has this many requests."""
        assert self.unconfirmed is not None
        self.unconfirmed.rewind()
        self.unconfirmed.confirm(confirmed)
        self.receipts.is_owed = True
        self._window.forget_acks()
        self.pings.restart()

    def tick(self, *, heartbeats: bool) -> None:
        """Sends what has waited in vain for a request to ride on."""
        self._must_send |= self.receipts.is_owed or (heartbeats and not self._has_sent)
        self._has_sent = False
        self.pings.is_wanted |= self.unconfirmed is not None and self.unconfirmed.is_full
        if self._must_send or self.pings.is_wanted:
            self.wakeup.fire()

    def _take_counted(self) -> bytes:
        if self.unconfirmed is None:
            return self._outbox.take()
        if again := self.unconfirmed.take_unsent():
            return again
        request = b"" if self.unconfirmed.is_full else self._outbox.take()
        if request:
            self.pings.is_wanted |= self.unconfirmed.keep(request)
        return request
