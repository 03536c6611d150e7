"""Finding a world's server, for a join and a resume alike."""

import random
import threading
from collections.abc import Callable, Iterator
from typing import Unpack

import grpc

from ._errors import EndReason, SessionError
from ._transport import ChannelOptions, Link, is_host_port, session_error
from .v1.kernel_pb2 import SessionResponse

MOST_REDIRECTS = 4

_FIRST_WAIT_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 2.0
_TEMPORARY = frozenset({"WORLD_ELSEWHERE", "CLUSTER", "RATE_LIMITED", "LIMIT", "ISSUER_UNAVAILABLE"})
_jitter = random.SystemRandom()  # Programs that seed the shared generator must not see it move.


def is_loss(error: SessionError) -> bool:
    """Reports whether the transport failed. gRPC's own refusal of a large message would only happen again."""
    final = grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED
    return error.reason == EndReason.DISCONNECTED and error.code not in final


def is_temporary(error: SessionError) -> bool:
    return is_loss(error) or error.reason in _TEMPORARY


def backoff_seconds(attempts: int) -> float:
    """Returns the wait after this many attempts in a row have not given a connection that lasts."""
    if attempts == 0:
        return 0
    return min(_FIRST_WAIT_SECONDS * (1 << min(attempts - 1, 16)), _LONGEST_WAIT_SECONDS) * _jitter.uniform(0.5, 1)


class Route:
    """The address that a session was given, and how to reach any server."""

    def __init__(self, address: str, **options: Unpack[ChannelOptions]) -> None:
        self.address = address
        self._options = options

    def link(self, address: str | None = None) -> Link:
        """Makes a new channel: one that has failed would wait by gRPC's own backoff, or on a dead connection."""
        return Link(address or self.address, **self._options)

    def follow(self, refusal: SessionError) -> Link:
        """Returns a link to where a refusal points. Raises the refusal unless it is a redirect that is safe."""
        address = refusal.metadata.get("address", "")
        if refusal.reason != EndReason.WORLD_ELSEWHERE or not is_host_port(address):
            raise refusal
        try:
            return self.link(address)
        except ValueError as problem:
            raise SessionError(refusal.reason, str(problem), refusal.code, refusal.metadata) from None


class Stream:
    """One call of KernelService/Session."""

    def __init__(self, link: Link, hello: bytes, next_request: Callable[["Stream"], bytes | None]) -> None:
        """A thread of gRPC's calls `next_request`, which blocks, until it returns None."""
        self.link = link
        self.dropped_for: SessionError | None = None
        self._over = threading.Event()
        self._call = link.session(self._requests(hello, next_request))

    def read(self) -> SessionResponse:
        """Waits for a response. Raises `SessionError` at the end of the stream, even an orderly one."""
        try:
            return next(self._call)
        except StopIteration:
            raise SessionError(EndReason.DISCONNECTED, "the server ended the stream", grpc.StatusCode.OK) from None
        except grpc.RpcError as status:
            if self.dropped_for is not None and status.code() == grpc.StatusCode.CANCELLED:
                raise self.dropped_for from None
            raise session_error(status) from None

    def drop(self, reason: SessionError) -> None:
        """Cancels the call, which the server takes for a lost connection."""
        self.dropped_for = self.dropped_for or reason
        self._call.cancel()
        self._over.set()

    def _requests(self, hello: bytes, next_request: Callable[["Stream"], bytes | None]) -> Iterator[bytes]:
        yield hello
        while (request := next_request(self)) is not None:
            yield request
        # Ending here half-closes, which would let the tasks run on and rule out a resume. So the call must be over.
        self._over.wait()
