"""One session's stream and state, for the blocking client and the asyncio one alike."""

import contextlib
import copy
import itertools
import logging
import threading
from collections.abc import Iterator
from typing import Any, TypeVar

import grpc

from ._actions import done
from ._errors import EndReason, SessionError
from ._feed import Feed
from ._handling import Activity
from ._outbox import FULL_BYTES, MOST_BYTES, Limits, Outbox, over_limit
from ._replies import refusal, unanswered_call, unsendable
from ._result import Result
from ._root import Root
from ._router import Router
from ._task import ID_TAG, Part, Task, check_owner, checked
from ._transport import Link, session_error
from ._waiting import Latch, Operation, block
from ._wire import varint
from ._world import Info, decode_info
from .v1 import kernel_pb2, task_pb2, world_pb2

T = TypeVar("T")

_log = logging.getLogger("frametide")
_FORGET = task_pb2.TaskSpec(forget=True).SerializeToString()
_BARRIER = done()


class Core:
    """Has a thread that receives, and lends gRPC a generator that sends."""

    info: Info  # set, with _limits, before `open` returns
    _limits: Limits

    def __init__(self, link: Link, hello: kernel_pb2.Hello, backlog_bytes: int, *, owns_link: bool) -> None:
        self.link = link
        self.hello = hello
        self.backlog_bytes = backlog_bytes
        self.ids = itertools.count(1)
        self.ended = Latch()
        self._owns_link = owns_link
        self._greeted = Latch()
        # Guards what follows, and every root. Nothing blocks while holding it. It is reentrant because the collector
        # may close an abandoned loop, and a signal handler may close the session, on a thread that holds it.
        self.lock = threading.RLock()
        self.error: SessionError | None = None
        self.now = world_pb2.Now()
        self.activity = Activity(self.lock)
        self._outbox = Outbox()
        self._router = Router(backlog_bytes)
        self._call = link.session(self._requests())
        threading.Thread(target=self._receive, name="frametide-session", daemon=True).start()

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
        self._end(SessionError(EndReason.CLOSED, "the session was closed", grpc.StatusCode.CANCELLED))

    def start(self, task: Task, *, kept: bool = True) -> Root:
        parts: list[Part] = []
        with self.lock:
            spec = self._prepare(task, parts)
            root = Root(self, next(self.ids), task, parts or (), kept)
            self._router.add(root)
            self._outbox.add(ID_TAG + varint(root.id) + spec, self._limits.batch_bytes)
        return root

    def forget(self, task: Task) -> None:
        with self.lock:
            self._outbox.add(_FORGET + self._prepare(task, []), self._limits.batch_bytes)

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

    def room(self) -> Operation[None]:
        while self.is_full:
            with self.lock:
                if not self.is_full:
                    return
                drained = self._outbox.drained.next()
            yield drained

    def wait(self, root: Root) -> Operation[Result]:
        with self.lock:
            ended = root.ended.next() if root.outcome is None else None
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
                changed = feed.changed.next()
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
                self._outbox.add(spec.SerializeToString(), self._limits.batch_bytes)

    def _prepare(self, task: Task, parts: list[Part]) -> bytes:
        check_owner(checked(task)._node.owner, self)
        self.check()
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
        # Ending here half-closes, which would let the tasks run on. So the call must be cancelled first.
        self._call.cancel()

    def _next_request(self) -> Operation[bytes]:
        """Returns nothing once the session has ended."""
        while True:
            with self.lock:
                if self.error is not None:
                    return b""
                tasks, ack = self._outbox.take(), self._router.window.take_ack()
                if tasks or ack:
                    return tasks + kernel_pb2.SessionRequest(ack=ack).SerializeToString()
                filled = self._outbox.filled.next()
            yield filled

    def _receive(self) -> None:
        try:
            for response in self._call:
                for failure in self._accept(response):
                    _log.error("forgotten %s", failure.error)
            error = SessionError(EndReason.DISCONNECTED, "the server ended the stream", grpc.StatusCode.OK)
        except grpc.RpcError as status:
            error = session_error(status)
        except Exception as problem:  # Whatever it is, nothing may be left waiting.
            error = SessionError(EndReason.DISCONNECTED, f"cannot read a response: {problem!r}")
        self._end(error)
        if self._owns_link:
            self.link.channel.close()

    def _accept(self, response: kernel_pb2.SessionResponse) -> list[Result]:
        with self.lock:
            if response.HasField("now"):
                self.now = copy.copy(response.now)  # Any part of a response would keep all of it in memory.
            if not self._greeted.is_open:
                self.info = decode_info(response.welcome)
                self._limits = Limits(self.info.limits)
                self._router.manual = self.info.config.manual
                self._greeted.open()
            unobserved = self._router.receive(response)
            self._offer_ack()
            for failure in unobserved:
                if (call := unanswered_call(failure)) is not None:
                    self.refuse(call, unsendable(failure.message))
                    self.activity.note()
            return unobserved

    def _end(self, error: SessionError) -> None:
        with self.lock:
            if self.error is not None:
                return
            self.error = error
            self._router.fail_all(error)
            self._outbox.abandon()
        self._call.cancel()
        self._greeted.open()
        self.ended.open()
