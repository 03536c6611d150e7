"""One session's stream and state, for the blocking client and the asyncio one alike."""

import contextlib
import copy
import itertools
import logging
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import grpc

from ._actions import done
from ._errors import EndReason, Reason, SessionError, WrongStateError
from ._feed import Feed
from ._flows import ServiceThread
from ._handling import Activity
from ._outbox import FULL_BYTES, MOST_BYTES, Limits, Outbox, over_limit
from ._replies import refusal, unanswered_call, unsendable
from ._result import Result
from ._root import Root
from ._router import Router
from ._task import ID_TAG, Part, Task, check_owner, checked
from ._time import to_seconds
from ._transport import Link, session_error
from ._turns import Turns
from ._waiting import Flow, Latch, Operation, block
from ._wire import varint
from ._world import Info, decode_info
from .v1 import event_pb2, kernel_pb2, task_pb2, world_pb2

T = TypeVar("T")

_log = logging.getLogger("frametide")
_FORGET = task_pb2.TaskSpec(forget=True).SerializeToString()
_BARRIER = done()
_LEAVE_SECONDS = 5  # how long closing waits for the server to take a participant's last requests
_NO_STEP = "a participant of a lockstep world cannot step; step from a session that connects with takes_turns=False"


class Core:
    """Has a thread that receives, and lends gRPC a generator that sends."""

    info: Info  # set, with _limits, before `open` returns
    _limits: Limits

    def __init__(
        self, link: Link, hello: kernel_pb2.Hello, backlog_bytes: int, *, owns_link: bool, flow: Flow | None = None
    ) -> None:
        """`flow` is the code that connects, which a lockstep world's first turn waits for."""
        self.link = link
        self.hello = hello
        self.backlog_bytes = backlog_bytes
        self.ids = itertools.count(1)
        self.ended = Latch()
        self._owns_link = owns_link
        self.turns: Turns | None = None  # of a participant
        self._connecting = flow
        self._greeted = Latch(on_kernel=False)
        self._stream_ended = threading.Event()
        # Guards what follows, and every root. Nothing blocks while holding it. It is reentrant because the collector
        # may close an abandoned loop, and a signal handler may close the session, on a thread that holds it.
        self.lock = threading.RLock()
        self.error: SessionError | None = None
        self.now = world_pb2.Now()
        self.activity = Activity(self.lock)
        self._outbox = Outbox()
        self._router = Router(backlog_bytes)
        self._call = link.session(self._requests())
        ServiceThread(target=self._receive, name="frametide-session", daemon=True).start()

    def open(self) -> Operation[None]:
        try:
            yield self._greeted
            self.check()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        if self.error is not None:
            raise copy.copy(self.error)

    def close(self) -> None:
        closed = SessionError(EndReason.CLOSED, "the session was closed", grpc.StatusCode.CANCELLED)
        self._end(closed, leave=self.turns is not None)

    def start(self, task: Task, *, kept: bool = True) -> Root:
        parts: list[Part] = []
        with self.lock:
            spec = self._prepare(task, parts)
            root = Root(self, next(self.ids), task, parts or (), kept)
            self._router.add(root)
            self._post(ID_TAG + varint(root.id) + spec)
        return root

    def forget(self, task: Task) -> None:
        with self.lock:
            self._post(_FORGET + self._prepare(task, []))

    def cancel(self, root: Root) -> None:
        """Asks the kernel, once. The task ends when the kernel says so, as it may have finished first."""
        with self.lock:
            if root.outcome is None and not root.cancelling:
                root.cancelling = True
                self.send_cancel(task_pb2.Cancel(id=root.id))
                if root.inbox is not None:
                    root.inbox.end()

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
                if not self.is_full:
                    return
                drained = self._outbox.drained.next(on_kernel=False)
            yield drained

    def wait(self, root: Root) -> Operation[Result]:
        with self.lock:
            ended = root.ended.next(self.info.world) if root.outcome is None else None
        if ended is not None:
            yield ended
        return root.result()

    def wait_or_cancel(self, root: Root) -> Operation[Result]:
        try:
            return (yield from self.wait(root))
        finally:
            self.cancel(root)

    def run(self, task: Task) -> Operation[Result]:
        yield from self.room()
        return (yield from self.wait_or_cancel(self.start(task, kept=False)))

    def sync(self) -> Operation[None]:
        yield from self.run(_BARRIER)

    def confirm(self, root: Root) -> Operation[None]:
        """Waits until the kernel has started a lasting task. Raises if it refused, and cancels it if given up."""
        try:
            yield from self.sync()
            if root.outcome is not None:
                root.result()
        except BaseException:
            self.cancel(root)
            raise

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

    def _requests(self) -> Iterator[bytes]:
        yield kernel_pb2.SessionRequest(hello=self.hello).SerializeToString()
        while request := block(self._next_request()):
            yield request
        # Ending here half-closes, which would let the tasks run on. So the call must be over first.
        self._stream_ended.wait()

    def _next_request(self) -> Operation[bytes]:
        """Returns nothing once the session has ended."""
        while True:
            with self.lock:
                if self.error is not None:
                    return self._outbox.take()  # what a participant sent before it left
                tasks, ack = self._outbox.take(), self._router.window.take_ack()
                if tasks or ack:
                    return tasks + kernel_pb2.SessionRequest(ack=ack).SerializeToString()
                filled = self._outbox.filled.next()
            yield filled

    def _receive(self) -> None:
        try:
            for response in self._call:
                self._accept(response)
            error = SessionError(EndReason.DISCONNECTED, "the server ended the stream", grpc.StatusCode.OK)
        except grpc.RpcError as status:
            error = session_error(status)
        except Exception as problem:  # Whatever it is, nothing may be left waiting.
            error = SessionError(EndReason.DISCONNECTED, f"cannot read a response: {problem!r}")
        self._end(error)
        self._call.cancel()
        self._stream_ended.set()
        if self._owns_link:
            self.link.channel.close()

    def _accept(self, response: kernel_pb2.SessionResponse) -> None:
        with self.lock:
            if response.HasField("now"):
                self.now = copy.copy(response.now)  # Any part of a response would keep all of it in memory.
            is_first = not self._greeted.is_open
            if is_first:
                self._greet(response.welcome)
        if self.turns is None:
            self._deliver(response.sequence, response.events)
        elif self.error is None and (is_first or response.events):
            self.turns.take(response.events, lambda event: self._deliver(response.sequence, [event]))
            with self.lock:
                if self.error is None:
                    self._outbox.seal(self.turns.end(response.sequence), self._limits.batch_bytes)

    def _greet(self, welcome: kernel_pb2.Welcome) -> None:
        self.info = decode_info(welcome)
        self._limits = Limits(self.info.limits)
        self._router.manual = self.info.config.manual
        if self.hello.takes_turns and (lockstep := self.info.config.lockstep):
            self.turns = Turns(to_seconds(lockstep.patience))
            self.turns.open(self._connecting)
        self._connecting = None
        self._greeted.open()

    def _deliver(self, sequence: int, events: Iterable[event_pb2.TaskEvent]) -> None:
        with self.lock:
            unobserved = self._router.receive(sequence, events)
            self._offer_ack()
            for failure in unobserved:
                if (call := unanswered_call(failure)) is not None:
                    self.refuse(call, unsendable(failure.message))
                    self.activity.note()
        for failure in unobserved:
            _log.error("forgotten %s", failure.error)

    def _end(self, error: SessionError, *, leave: bool = False) -> None:
        with self.lock:
            if self.error is not None:
                return
            self.error = error
            self._router.fail_all(error)
            if self.turns is not None:
                self.turns.stop()
            if leave:
                self._outbox.seal(kernel_pb2.SessionRequest(leave=True), self._limits.batch_bytes)
            else:
                self._outbox.abandon()
        try:
            if leave:  # Cancelling the call would drop the requests of the open turn.
                self._stream_ended.wait(_LEAVE_SECONDS)
        finally:
            self._call.cancel()
            self._greeted.open()
            self.ended.open()
