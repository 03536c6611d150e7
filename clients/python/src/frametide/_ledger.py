"""What each side has confirmed to the other. All of it needs the session's lock."""

from collections import deque

from ._errors import EndReason, SessionError
from ._waiting import Latch

_CONFIRM_BYTES = 256 << 10  # of requests or responses, after which the client asks for a confirmation or gives one
_CONFIRM_REQUESTS = 256
_MOST_KEPT_BYTES = 16 << 20
_MOST_KEPT_REQUESTS = 1 << 16
_MOST_TIMED_PINGS = 16


class Unconfirmed:
    """The counted requests that the server may not have, kept to be sent again after a resume."""

    def __init__(self) -> None:
        self._sent: deque[bytes] = deque()
        self._unsent: deque[bytes] = deque()  # on the present connection
        self._confirmed = 0
        self._bytes = 0
        self._unasked_bytes = self._unasked_requests = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= _MOST_KEPT_BYTES or len(self._sent) >= _MOST_KEPT_REQUESTS

    def keep(self, request: bytes) -> bool:
        """Keeps a request that is being sent, and reports whether it is time to ask for a confirmation."""
        self._sent.append(request)
        self._bytes += len(request)
        self._unasked_bytes += len(request)
        self._unasked_requests += 1
        if self._unasked_bytes < _CONFIRM_BYTES and self._unasked_requests < _CONFIRM_REQUESTS:
            return False
        self._unasked_bytes = self._unasked_requests = 0
        return True

    def confirm(self, count: int) -> None:
        """Takes the number of requests that the server has."""
        if not self._confirmed <= count <= self._confirmed + len(self._sent) + len(self._unsent):
            raise SessionError(EndReason.RESUME_FAILED, f"the server's count of requests, {count}, cannot be right")
        for _ in range(count - self._confirmed):
            self._bytes -= len((self._sent or self._unsent).popleft())
        self._confirmed = count

    def rewind(self) -> None:
        self._sent, self._unsent = deque(), self._sent + self._unsent

    def take_unsent(self) -> bytes:
        """Returns the next request to send again, if there is one."""
        if not self._unsent:
            return b""
        self._sent.append(self._unsent.popleft())
        return self._sent[-1]


class Receipts:
    """Which responses have arrived, and whether the server has been told."""

    def __init__(self) -> None:
        self.received = 0
        self.is_owed = False
        self.is_due = False  # It cannot wait for a request to ride on.
        self._owed_bytes = 0

    def note(self, sequence: int, size: int) -> None:
        self.received, self.is_owed = sequence, True
        self._owed_bytes += size
        self.is_due |= self._owed_bytes >= _CONFIRM_BYTES

    def take(self) -> int:
        """Returns the sequence to confirm, or 0."""
        sequence = self.received if self.is_owed else 0
        self.is_owed = self.is_due = False
        self._owed_bytes = 0
        return sequence


class Pings:
    """Matches pongs to pings. A pong also answers every earlier ping, which the server may skip."""

    def __init__(self) -> None:
        self.is_wanted = False
        self._last = 0
        self._sent_at: dict[int, float] = {}
        self._waiting: dict[int, Latch] = {}  # by the first ping that will do

    def want(self) -> Latch:
        """Returns a latch that opens when the next ping has been answered."""
        self.is_wanted = True
        return self._waiting.setdefault(self._last + 1, Latch(on_kernel=False))

    def take(self, at: float) -> int:
        """Returns the number of a ping that is being sent."""
        self.is_wanted = False
        self._last += 1
        if len(self._sent_at) < _MOST_TIMED_PINGS:
            self._sent_at[self._last] = at
        return self._last

    def answer(self, pong: int) -> float | None:
        """Returns when the ping was sent, if that was noted."""
        sent_at = self._sent_at.get(pong)
        self._sent_at = {ping: at for ping, at in self._sent_at.items() if ping > pong}
        for ping in [ping for ping in self._waiting if ping <= pong]:
            self._waiting.pop(ping).open()
        return sent_at

    def restart(self) -> None:
        """Replaces the pings that were lost with a connection."""
        self._sent_at.clear()
        self.is_wanted = True

    def abandon(self) -> None:
        self.answer(self._last + 1)
