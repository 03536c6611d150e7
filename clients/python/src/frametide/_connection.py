"""The layer under a session: one stream at a time, and with a grace as many in a row as it takes."""

import enum
import itertools
import math
import threading
from typing import Protocol

import grpc

from . import _pulse
from ._errors import EndReason, SessionError
from ._flows import ServiceThread
from ._ledger import Unconfirmed
from ._process import monotonic
from ._route import MOST_REDIRECTS, Route, Stream, backoff_seconds, is_loss, is_temporary
from ._sender import Sender
from ._time import decode_duration
from ._transport import Link
from ._waiting import Operation, block
from .v1.kernel_pb2 import Hello, Resume, SessionRequest, SessionResponse, Welcome

_LASTING_SECONDS = 1  # A connection that lasted this long, or brought events, starts the backoff afresh.


class SessionState(enum.Enum):
    """How a session stands with its server."""

    CONNECTED = "connected"
    RECONNECTING = "reconnecting"  # within its grace
    CLOSED = "closed"


class Receiver(Protocol):
    """The session above a connection. Its lock is held for all but `accept` and `end`."""

    def accept(self, response: SessionResponse) -> None:
        """Takes each numbered response, once and in order."""

    def pong(self, response: SessionResponse, sent_at: float) -> None: ...

    def tick(self, seconds: float) -> None: ...

    def set_connected(self, is_connected: bool) -> None: ...

    def end(self, error: SessionError) -> None:
        """Takes the cause of the connection's end. It may be called again."""


def lost(message: str) -> SessionError:
    return SessionError(EndReason.DISCONNECTED, message, grpc.StatusCode.UNAVAILABLE)


class Connection:
    """Has a thread that connects, receives and resumes. The session's lock guards its state."""

    def __init__(self, route: Route, sender: Sender, receiver: Receiver, lock: threading.RLock) -> None:
        self.route = route
        self.outages = 0  # counts each beginning and each end of one, so it is odd while reconnecting
        self.grace = 0.0
        self.is_old_server = False  # which ignores `ping` and `leave`
        self._sender, self._receiver, self._lock = sender, receiver, lock
        self._stream: Stream | None = None  # perhaps still waiting for its Welcome
        self._live: Stream | None = None
        self._world, self._resume_token, self._last_address = "", b"", route.address
        self._heartbeat = 0.0
        self._silence = _pulse.Silence()
        self._is_delivering = False
        self._away_seconds = 0.0
        self._attempts = 0
        self._stopped = threading.Event()
        self._may_resume = threading.Event()
        self._may_resume.set()

    @property
    def is_reconnecting(self) -> bool:
        return self.outages % 2 == 1

    def start(self, link: Link, hello: Hello) -> None:
        self._pulse = _pulse.Pulse(self._tick)
        ServiceThread(target=self._run, args=(link, hello), name="frametide-session", daemon=True).start()

    def stop(self) -> None:
        """Hangs up, and resumes no more."""
        self._stopped.set()
        self._may_resume.set()
        self._pulse.stop()
        self._drop(lost("the session was closed"))

    def ping(self) -> None:
        if not self.is_old_server:
            self._sender.ping()

    def cut(self) -> None:
        """Drops the connection as a failing network would, and keeps it from resuming until `mend`."""
        self._may_resume.clear()
        self._drop(lost("the connection was cut"))

    def mend(self) -> None:
        self._may_resume.set()

    def _drop(self, reason: SessionError) -> None:
        with self._lock:
            self._live = None
            if self._stream is not None:
                self._stream.drop(reason)
            self._sender.wakeup.fire()

    def _run(self, link: Link, hello: Hello) -> None:
        try:
            stream, first = self._dial(link, hello)
            self._go_live(stream, first.welcome)
            self._accept(first)
            error = self._read(stream)
            while self.grace and is_loss(error):
                error = self._read(self._resume())
        except SessionError as refusal:
            error = refusal
        except Exception as problem:  # Whatever it is, nothing may be left waiting.
            error = SessionError(EndReason.DISCONNECTED, f"cannot read a response: {problem!r}")
        self._receiver.end(error)
        self.stop()
        if self._stream is not None:
            self._stream.link.channel.close()

    def _dial(self, link: Link, hello: Hello) -> tuple[Stream, SessionResponse]:
        """Opens a stream, through any redirects, and waits for its first response."""
        redirects = 0
        while True:
            try:
                stream = Stream(link, SessionRequest(hello=hello).SerializeToString(), self._next_request)
                with self._lock:
                    self._stream, self._silence.heard = stream, True
                    if self._stopped.is_set() or not self._may_resume.is_set():
                        self._drop(lost("the connection was given up"))
                return stream, stream.read()
            except SessionError as refusal:
                self._drop(refusal)
                link.channel.close()
                if redirects == MOST_REDIRECTS:
                    raise
                link = self.route.follow(refusal)
                hello.world = refusal.metadata.get("world") or hello.world
                redirects += 1

    def _go_live(self, stream: Stream, welcome: Welcome) -> None:
        with self._lock:
            if self.outages:
                self._sender.resume(welcome.requests)
                self._note_change()
            else:
                self._world, self.is_old_server = welcome.world, "max-grace-seconds" not in welcome.limits
                if welcome.resume_token:
                    self.grace, self._sender.unconfirmed = decode_duration(welcome.grace), Unconfirmed()
            self._resume_token, self._last_address = welcome.resume_token, stream.link.address
            self._heartbeat = decode_duration(welcome.heartbeat)
            self._silence.heard, self._silence.patience = True, self._patience()
            if self._heartbeat:
                self._pulse.period = min(self._heartbeat / 3, _pulse.TICK_SECONDS)
                self._pulse.hurry()
            self._live = None if stream.dropped_for else stream
            self._sender.wakeup.fire()

    def _patience(self) -> float:
        if self.is_old_server:
            return math.inf  # gRPC's keepalive has to do.
        patience = _pulse.RESUMABLE_PATIENCE_SECONDS if self.grace else _pulse.PATIENCE_SECONDS
        return min(patience, 3 * self._heartbeat or patience)

    def _read(self, stream: Stream) -> SessionError:
        """Delivers a stream's responses, and returns why it ended."""
        began = monotonic()
        while True:
            try:
                response = stream.read()
            except SessionError as error:
                self._drop(error)
                stream.link.channel.close()
                if monotonic() - began > _LASTING_SECONDS:
                    self._attempts = 0
                return error
            self._silence.heard = True
            if response.sequence or response.events:
                self._attempts = 0
                self._accept(response)
            elif response.pong:
                self._accept_pong(response)

    def _accept(self, response: SessionResponse) -> None:
        if self.grace:
            with self._lock:
                self._sender.receipts.note(response.sequence, response.ByteSize())
                if self._sender.receipts.is_due:
                    self._sender.wakeup.fire()
            self._pulse.hurry()
        self._is_delivering = True
        self._receiver.accept(response)
        self._is_delivering = False

    def _accept_pong(self, response: SessionResponse) -> None:
        with self._lock:
            self._sender.confirm(response.requests)
            sent_at = self._sender.pings.answer(response.pong)
            if sent_at is not None:
                self._receiver.pong(response, sent_at)

    def _resume(self) -> Stream:
        """Returns a stream that carries on the session, or raises why there is none."""
        with self._lock:
            self._away_seconds, self._silence.patience = 0, _pulse.RESUMABLE_PATIENCE_SECONDS
            self._note_change()
        deadline = monotonic() + self.grace
        resume = Resume(token=self._resume_token, received=self._sender.receipts.received)
        addresses = itertools.cycle((self._last_address, self.route.address))
        while True:
            self._may_resume.wait()
            if self._stopped.wait(min(backoff_seconds(self._attempts), max(deadline - monotonic(), 0))):
                raise lost("the session was closed")
            self._attempts += 1
            try:
                hello = Hello(world=self._world, resume=resume, heartbeats=True)
                stream, first = self._dial(self._link(next(addresses)), hello)
            except SessionError as error:
                if not is_temporary(error):
                    raise
                if monotonic() >= deadline:
                    raise self._grace_ran_out(f"the last attempt to resume failed with: {error.message}") from None
            else:
                self._go_live(stream, first.welcome)
                return stream

    def _link(self, address: str) -> Link:
        try:
            return self.route.link(address)
        except (OSError, ValueError) as problem:  # as while a certificate's file is being replaced
            raise lost(str(problem)) from None

    def _grace_ran_out(self, detail: str) -> SessionError:
        message = f"the grace of {self.grace:g} s ran out; {detail}"
        return SessionError(EndReason.RESUME_FAILED, message, grpc.StatusCode.FAILED_PRECONDITION)

    def _note_change(self) -> None:
        self.outages += 1
        self._receiver.set_connected(not self.is_reconnecting)

    def _tick(self, seconds: float) -> None:
        with self._lock:
            self._silence.heard |= self._is_delivering  # Nobody is listening.
            needs_probe = self._silence.add(seconds)
            if self._silence.is_too_long:
                self._drop(lost(f"the server was silent for {self._silence.patience:g} s"))
            elif self._live is not None and not self.is_old_server:
                self._sender.pings.is_wanted |= needs_probe
                self._sender.tick(heartbeats=self._heartbeat > 0)
                self._receiver.tick(seconds)
            self._away_seconds += seconds
            is_stuck = self.is_reconnecting and self._away_seconds > self.grace + 2 * self._silence.patience
        if is_stuck:  # as in a token function that never returns
            self._receiver.end(self._grace_ran_out("an attempt to resume did not end"))

    def _next_request(self, stream: Stream) -> bytes | None:
        return block(self._await_request(stream))

    def _await_request(self, stream: Stream) -> Operation[bytes | None]:
        while True:
            with self._lock:
                if stream.dropped_for is not None:
                    return None
                if stream is self._live and (request := self._sender.take()) is not None:
                    return request
                wakeup = self._sender.wakeup.next()
            yield wakeup
