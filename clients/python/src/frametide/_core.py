"""One session's state, for the blocking client and the asyncio one alike."""

import contextlib
import copy
import itertools
import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, TypeVar

import grpc

from . import _departure
from ._clock import WorldClock
from ._connection import Connection, SessionState
from ._countdowns import NOTED_KINDS, Countdowns
from ._errors import EndReason, Reason, SessionError, WrongStateError
from ._feed import Feed
from ._handling import Activity
from ._outbox import FULL_BYTES, MOST_BYTES, Limits, Outbox, over_limit
from ._participant import TurnTaker
from ._process import check_threads, disown_on_fork, monotonic
from ._replies import refusal, unanswered_call, unsendable
from ._result import Result
from ._root import Root
from ._route import Route
from ._router import Router
from ._sender import Sender
from ._task import ID_TAG, Part, Task, check_owner, checked
from ._time import to_seconds
from ._turns import Turns
from ._waiting import Flow, Latch, Notifier, Operation
from ._wire import varint
from ._world import Info, decode_info
from .v1 import event_pb2, kernel_pb2, task_pb2, world_pb2

T = TypeVar("T")

_log = logging.getLogger("frametide")
_FORGET = task_pb2.TaskSpec(forget=True).SerializeToString()
_NO_STEP = "a participant of a lockstep world cannot step; step from a session that connects with takes_turns=False"
_FORKED = "the session belongs to the process from which this one was forked; connect again in this one"
_NO_COPY = "a session, its handles and the tasks that name them stay in their process; pass the address, and connect"


def _closed() -> SessionError:
    return SessionError(EndReason.CLOSED, "the session was closed", grpc.StatusCode.CANCELLED)


class Core:
    """Starts tasks, and hands them the events that its connection receives."""

    # These are set before `open` returns.
    info: Info
    clock: WorldClock
    _countdowns: Countdowns
    _limits: Limits

    def __init__(self, route: Route, hello: kernel_pb2.Hello, backlog_bytes: int, flow: Flow | None = None) -> None:
        """`flow` is the code that connects, which a lockstep world's first turn waits for."""
        check_threads()
        link = route.link()
        self.hello = hello
        self.backlog_bytes = backlog_bytes
        self.ids = itertools.count(1)
        self.ended = Latch()
        self.turns: Turns | None = None  # of a participant
        self._turn_taker: TurnTaker | None = None
        self._connecting = flow
        self._greeted = Latch(on_kernel=False)
        # Guards what follows, and every root. Nothing blocks while holding it. It is reentrant because the collector
        # may close an abandoned loop, and a signal handler may close the session, on a thread that holds it.
        self.lock = threading.RLock()
        self.error: SessionError | None = None
        self.now = world_pb2.Now()
        self.activity = Activity(self.lock)
        self._state_changed = Notifier()
        self._outbox = Outbox()
        self._router = Router(backlog_bytes)
        self._sender = Sender(self._outbox, self._router.window)
        self.connection = Connection(route, self._sender, self, self.lock)
        self.is_inherited = False  # through a fork
        disown_on_fork(self)
        self.connection.start(link, hello)

    def __reduce__(self) -> NoReturn:
        raise TypeError(_NO_COPY)

    def disown(self) -> bool:
        self.lock._at_fork_reinit()  # type: ignore[attr-defined]
        was_open, self.is_inherited = not self.ended.is_open, True
        self.error = self.error or SessionError(EndReason.WRONG_STATE, _FORKED, grpc.StatusCode.FAILED_PRECONDITION)
        self.ended.is_open = True  # Those who were waiting are the parent's threads, so nobody is woken.
        for root in self._router.roots():
            root.disown(self.error)
        return was_open

    def open(self) -> Operation[None]:
        try:
            yield self._greeted
            self.check()
        except BaseException:
            self.hang_up()
            raise

    def check(self) -> None:
        if self.error is not None:
            raise copy.copy(self.error)

    def close(self, *, wait: bool = True) -> None:
        """Leaves after the tasks that were started. Without `wait`, `ended` says when that is done."""
        if sys.is_finalizing():  # The threads have been stopped, and the connection ends with the process.
            return
        wait = wait and not self.lock._is_owned()  # type: ignore[attr-defined]
        with self.lock:
            if self.error is not None:
                return
            self._fail(_closed())
            last = _departure.last_request(is_old_server=self.connection.is_old_server)
            self._outbox.seal(last, self._limits.batch_bytes)
        (_departure.await_end if wait else _departure.await_end_in_background)(self.ended, self.hang_up)

    def hang_up(self) -> None:
        """Ends the session at once, as a crash would."""
        if not self.is_inherited:
            self._end(_closed())

    def ping(self) -> Operation[float]:
        began = monotonic()
        with self.lock:
            self.check()
            if self.connection.is_old_server:
                raise SessionError(EndReason.WRONG_STATE, "the server is too old to answer pings")
            answered = self._sender.pings.want()
            self.connection.ping()
        yield answered
        self.check()
        return monotonic() - began

    def state_after(self, outages: int) -> Operation[SessionState]:
        """Waits until the connection's count of outages has reached a number, and returns the state that began then."""
        while True:
            with self.lock:
                if outages <= self.connection.outages:
                    return SessionState.RECONNECTING if outages % 2 else SessionState.CONNECTED
                if self.error is not None:
                    return SessionState.CLOSED
                changed = self._state_changed.next()
            yield changed

    def start(self, task: Task, task_id: int = 0, *, kept: bool = True) -> Root:
        parts: list[Part] = []
        with self.lock:
            spec = self._prepare(task, parts)
            root = Root(self, task_id or next(self.ids), task, parts or (), kept)
            self._router.add(root)
            self._post(ID_TAG + varint(root.id) + spec)
            root.is_posted = True
            if task._node.kind in NOTED_KINDS:
                self._countdowns.note(task, root)
        return root

    def forget(self, task: Task) -> None:
        with self.lock:
            self._post(_FORGET + self._prepare(task, []))
            if task._node.kind in NOTED_KINDS:
                self._countdowns.note(task, None)

    def cancel(self, root: Root) -> None:
        """Asks the kernel, once. The task ends when the kernel says so, as it may have finished first."""
        with self.lock:
            if root.outcome is None and not root.cancelling:
                self.send_cancel(task_pb2.Cancel(id=root.id))
                root.cancelling = True
                if root.inbox is not None:
                    root.inbox.end()

    def give_up(self, task_id: int) -> None:
        """Cancels a root however far its start got. One that may not have been sent would never end by itself."""
        with self.lock:
            if (root := self._router.find(task_id)) is not None:
                self.cancel(root)
                if not root.is_posted:
                    self._router.finish(task_id, Result(reason=Reason.REQUESTED, cancelled=True))

    def send_cancel(self, cancel: task_pb2.Cancel) -> None:
        self._send(task_pb2.TaskSpec(forget=True, cancel=cancel))

    def refuse(self, call: int, message: str) -> None:
        """Fails a call that one of the session's serves was given."""
        self._send(refusal(call, message, self._limits.message_bytes))

    @property
    def is_full(self) -> bool:
        return self._outbox.size >= FULL_BYTES

    @property
    def is_stepping(self) -> bool:
        with self.lock:
            return self._router.has_step()

    def room(self) -> Operation[None]:
        while self.is_full:
            with self.lock:
                if not self.is_full or self.error is not None:
                    return
                drained = self._outbox.drained.next(on_kernel=False)
            yield drained

    def take(self, root: Root, feed: Feed[T]) -> Operation[T | None]:
        """Waits for the next delivery. Returns None after the last, if the task succeeded."""
        while True:
            with self.lock:
                if feed.overflowed:
                    raise feed.overflow_error(f"over {self.backlog_bytes} bytes were left unread (backlog_bytes)")
                if feed.deliveries:
                    item = feed.pop()
                    self._offer_ack()
                    return item
                if root.outcome is not None:
                    root.result()
                    return None
                changed = feed.changed.next(self.info.world)
            yield changed

    @contextlib.contextmanager
    def pacing(self, feed: Feed[Any]) -> Iterator[None]:
        """Makes the server wait for whoever reads a feed of bulk."""
        with self.lock:
            self._router.window.reading.append(feed)
        try:
            yield
        finally:
            with self.lock:
                self._router.window.reading.remove(feed)
                self._offer_ack()

    def _send(self, spec: task_pb2.TaskSpec) -> None:
        with self.lock:
            if self.error is None:
                self._post(spec.SerializeToString())

    def _post(self, spec: bytes) -> None:
        if self.turns is None:
            self._outbox.add(spec, self._limits.batch_bytes)
        else:
            self._outbox.add(spec, self._limits.batch_bytes, self.turns.is_open)
            self.turns.has_strayed |= not self.turns.is_open

    def _prepare(self, task: Task, parts: list[Part]) -> bytes:
        check_owner(checked(task)._node.owner, self)
        self.check()
        if self.turns is not None and task._node.kind == "step":
            raise WrongStateError(Result(task._name, reason=Reason.WRONG_STATE, message=_NO_STEP))
        if self._outbox.size >= MOST_BYTES:
            raise over_limit(task, f"{MOST_BYTES} bytes of tasks are waiting for the server; await session.sync()")
        return self._limits.encode(task, self.ids, parts)

    def _offer_ack(self) -> None:
        if self._router.window.due():
            self._outbox.filled.fire()

    def accept(self, response: kernel_pb2.SessionResponse) -> None:
        if not self._greeted.is_open:
            with self.lock:
                self._greet(response)
        if self._turn_taker is None:
            self._deliver(response, response.events)
        else:
            self._turn_taker.put(response)

    def pong(self, response: kernel_pb2.SessionResponse, sent_at: float) -> None:
        self.clock.pong(response, sent_at)

    def tick(self, seconds: float) -> None:
        if self._greeted.is_open and self.error is None:
            self.clock.tick(seconds)

    def set_connected(self, is_connected: bool) -> None:
        if self.error is None:
            self.clock.set_connected(is_connected)
            self._state_changed.fire()

    def end(self, error: SessionError) -> None:
        if self._turn_taker is not None:
            self._turn_taker.put(error)
        if self._turn_taker is None or self.error is not None:
            self._end(error)

    def _take_turn(self, response: kernel_pb2.SessionResponse) -> None:
        assert self.turns is not None
        with self.lock:
            self._note_time(response)
        if self.error is None and (self.turns.is_open or response.events):
            self.turns.take(response.events, lambda event: self._deliver(response, [event]))
            with self.lock:
                if self.error is None:
                    self._outbox.seal(self.turns.end(response.sequence), self._limits.batch_bytes)

    def _note_time(self, response: kernel_pb2.SessionResponse) -> None:
        if response.HasField("now"):
            self.now = copy.copy(response.now)  # Any part of a response would keep all of it in memory.
            self.clock.estimator.observe(self.now, monotonic())

    def _greet(self, response: kernel_pb2.SessionResponse) -> None:
        self.info = decode_info(response.welcome)
        self.clock = WorldClock(self.info.config, self.connection.ping)
        self._countdowns = Countdowns(self.clock, self.info.world, self._router.roots)
        self._note_time(response)
        if self.info.grace:
            self.clock.use()
        self._limits = Limits(self.info.limits)
        self._router.manual = self.info.config.manual
        if self.hello.takes_turns and (lockstep := self.info.config.lockstep):
            self.turns = Turns(to_seconds(lockstep.patience))
            self.turns.open(self._connecting)
            self._turn_taker = TurnTaker(self._take_turn, self._end)
        self._connecting = None
        self._greeted.open()

    def _deliver(self, response: kernel_pb2.SessionResponse, events: Iterable[event_pb2.TaskEvent]) -> None:
        with self.lock:
            self._note_time(response)
            unobserved = self._router.receive(response.sequence, events)
            self._offer_ack()
            for failure in unobserved:
                if (call := unanswered_call(failure)) is not None:
                    self.refuse(call, unsendable(failure.message))
                    self.activity.note()
        for failure in unobserved:
            _log.error("forgotten %s", failure.error)

    def _fail(self, error: SessionError) -> None:
        """Ends all that the application waits for, but not yet the connection."""
        self.error = error
        self._router.fail_all(error)
        self._sender.pings.abandon()
        self._state_changed.fire()
        self._outbox.drained.fire()
        if self.turns is not None:
            self.turns.stop()

    def _end(self, error: SessionError) -> None:
        with self.lock:
            if self.error is None:
                self._fail(error)
            self._outbox.abandon()
        self.connection.stop()
        self._greeted.open()
        self.ended.open()
