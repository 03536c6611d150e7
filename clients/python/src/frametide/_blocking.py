"""The blocking client. All of it is safe to use from several threads."""

import asyncio
import io
import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, TypeVar, Unpack

from . import _running
from ._asset import AssetLoad, open_asset
from ._chunk import Chunk
from ._connect import SessionOptions, join
from ._connection import SessionState
from ._errors import SessionError
from ._feed import Feed
from ._result import AssetPiece, Changes, Progress, Result, Signal, decode_signal
from ._serve import Serve
from ._serve_threads import Handler, check_blocking_handler, serve_on_threads
from ._shared import BaseHandle, BaseRunner, BaseScope, BaseSession
from ._stalls import holding_up
from ._task import Task
from ._time import Seconds, to_seconds
from ._view import BaseView
from ._waiting import block
from ._world import WorldConfig

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

T = TypeVar("T")


def connect(
    address: str,
    *,
    world: str = "",
    create: WorldConfig | None = None,
    timeout: Seconds | None = 30,
    **options: Unpack[SessionOptions],
) -> "Session":
    """Joins a world on the server at HOST:PORT, or on the server to which that one points.

    Args:
        world: the world to join. Without it, "default" or, with `create`, a new one with a generated name.
        create: makes the world if it is missing, and fails if it exists with another config.
        timeout: bounds only the connecting.
        client_name: names the session in reports and in the server's log.
        from_world: with `create`, starts the new world as a copy of this one. Admins only.
        from_recording: as `from_world`, with the bytes of a file that `frametide serve --record` wrote as the source.
            They must fit in a request: `frametide replay --save` cuts a frame out of a larger file.
        from_frame: the frame of that recording at whose end the world starts; by default the last.
        takes_turns: False keeps the session out of a lockstep world's turns, so that it can step.
        grace: how long the session outlives a lost connection, while it reconnects by itself. By default it ends.
        token: a bearer token, or a function that gives one for each connection, on a thread of the session's. Beyond
            loopback it needs `tls` or `plaintext_token`.
        tls: True for gRPC's default authorities, or a `TLS`.
        plaintext_token: lets the token cross a network that is trusted, or encrypted by other means.
        window_bytes: how far the server may run ahead of a loop over chunks or assets; 1 MiB.
        backlog_bytes: how much a handle keeps unread for each of its iterators; 64 MiB.
        grpc_options: channel arguments, which override ours.
    """
    return Session(block(join(address, world, create, threading.current_thread(), **options), timeout))


class View(BaseView):
    """The client's copy of the world around a moving viewer, kept current whether or not anybody reads it.

    Chunks that belong together, such as those of one edit, appear at once, so it never shows a seam.
    """

    def wait(self, timeout: Seconds | None = None) -> None:
        """Returns once the view is current, after the earlier edits and through any later moves."""
        block(self._wait(), timeout)


class Handle(BaseHandle):
    """A task that has been started. Leaving a `with` block cancels it.

    Its iterators cover the whole tree. They stop when the task ends, and raise its error if it did not succeed. Their
    `timeout` is for each item. A timeout here raises `TimeoutError`, and leaves the task running.
    """

    __slots__ = ()

    @property
    def view(self) -> View:
        """The view of the `open_view` in the task's tree."""
        return View(self._core, self._root)

    def result(self, timeout: Seconds | None = None) -> Result:
        """Waits for the task, any number of times. Raises `TaskError` or `SessionError` if it did not succeed."""
        return self._root.result() if self.done() else block(_running.wait(self._core, self._root), timeout)

    def progress(self, timeout: Seconds | None = None) -> Iterator[Progress]:
        """Yields the progress of loads, views and repeats. A reader far behind skips to the latest of each task."""
        return self._read(self._feeds.progress, timeout)

    def changes(self, timeout: Seconds | None = None) -> Iterator[Changes]:
        """Yields what watches deliver."""
        return self._read(self._feeds.changes, timeout)

    def signals(self, timeout: Seconds | None = None) -> Iterator[Signal]:
        """Yields what listens deliver. It never skips: a reader too far behind gets `LimitError`."""
        return itertools.starmap(decode_signal, self._read(self._feeds.signals, timeout))

    def each(self, timeout: Seconds | None = None) -> Iterator[Result]:
        """Yields the results of a `when_each` as its tasks end, failures too. `index` is the task's place."""
        return self._read(self._feeds.each, timeout)

    def chunks(self, timeout: Seconds | None = None) -> Iterator[Chunk]:
        """Yields what `load_chunks` delivers. A real-time world stays at most one window ahead of the loop.

        The session's loads and views share that window, so the loop's body may wait for any task but those.
        """
        return self._read_paced(self._feeds.chunks, timeout)

    def assets(self, timeout: Seconds | None = None) -> Iterator[AssetPiece]:
        """Yields what `load_asset` delivers, paced as `chunks` is. A file's pieces come in order."""
        return self._read_paced(self._feeds.assets, timeout)

    def _read(self, feed: Feed[T], timeout: Seconds | None) -> Iterator[T]:
        while (item := block(self._core.take(self._root, feed), timeout)) is not None:
            yield item

    def _read_paced(self, feed: Feed[T], timeout: Seconds | None) -> Iterator[T]:
        with self._core.pacing(feed):
            yield from self._read(feed, timeout)


class Listener(Handle):
    """The handle of `Session.listen`. A loop over it is one over its `signals`."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Signal]:
        return self.signals()


class Serving(Handle):
    """The handle of `Session.serve`. Its `result` waits for as long as it serves, and raises why it stopped.

    Cancelling it cancels the handlers too. Leaving a `with` block does that, and waits until they have ended.
    """

    __slots__ = ("_serve",)

    def __init__(self, serve: Serve) -> None:
        super().__init__(serve.core, serve.root)
        self._serve = serve

    def __exit__(self, *_: object) -> None:
        self.cancel()
        block(self._serve.stopped())


class _Runner(BaseRunner):
    def run(self, task: Task, timeout: Seconds | None = None) -> Result:
        """Starts a task and waits for its result. What it delivers on the way is discarded.

        Ctrl-C cancels it. So does the timeout, on this machine's clock, which then raises `TimeoutError`.
        """
        if timeout is not None and to_seconds(timeout) <= 0:
            raise TimeoutError(f"no time to start a task (timeout={timeout})")
        if (loop := asyncio._get_running_loop()) is None:
            return block(self._run(task), timeout)
        with holding_up(loop, self._core, task):
            return block(self._run(task), timeout)

    def start(self, task: Task) -> Handle:
        """Starts a task and returns its handle. It blocks only while the server is megabytes behind."""
        if self._core.is_full:
            block(self._core.room())
        return _running.guarded(self._core, lambda task_id: Handle(self._core, self._start(task, task_id)))

    def forget(self, task: Task) -> None:
        """Starts a task that nobody will wait for. If it fails, that goes to the logger "frametide"."""
        if self._core.is_full:
            block(self._core.room())
        self._forget(task)

    def listen(self, topic: str) -> Listener:
        """Starts a `listen`, and returns once the kernel has it: every signal emitted after that is delivered."""
        return _running.guarded(self._core, lambda task_id: Listener(self._core, block(self._listen(topic, task_id))))

    def serve(self, method: str, handler: Handler, *, max_handlers: int | None = None) -> Serving:
        """Answers the calls of a method with `handler(value, sender)`, and returns once calls come here.

        Only admins serve. What the handler returns is the reply, and what it raises fails the call with `RaisedError`.
        Each call gets a thread, in the order of delivery, and may use any session. If its caller goes or the serve
        ends, its next wait raises `HandlerCancelledError`, and its `cancellation()` is set.

        Calls wait while `max_handlers` are being handled: by default the server's max-serve-calls.
        """
        check_blocking_handler(handler)
        dispatch = partial(serve_on_threads, handler=handler)
        return _running.guarded(
            self._core, lambda task_id: Serving(block(self._serve(method, max_handlers, dispatch, task_id)))
        )


class Scope(BaseScope, _Runner):
    """Starts tasks as a session does, and cancels them all when it is closed, as at the end of a `with` block."""


class Session(BaseSession, _Runner):
    """Owns tasks in one world. When it ends, for any reason, the kernel cancels them all."""

    def scope(self, name: str | None = None) -> Scope:
        """Returns a scope, by default with a name of its own."""
        return Scope(self._core, name)

    def busy(self) -> AbstractContextManager[None]:
        """Keeps a lockstep world's turn open through a `with` block of outside work, however long that takes.

        A wait on the kernel in the block still ends the turn. In other worlds it does nothing.
        """
        return self._busy(threading.current_thread())

    def sync(self, timeout: Seconds | None = None) -> None:
        """Returns once the kernel has all that was started and cancelled, and the session all the kernel had for it."""
        block(_running.sync(self._core), timeout)

    def ping(self, timeout: Seconds | None = None) -> float:
        """Waits for one round trip, whatever the world is doing, and returns its seconds."""
        return block(self._core.ping(), timeout)

    def states(self, timeout: Seconds | None = None) -> Iterator[SessionState]:
        """Yields the state as of this call and then each change, up to `CLOSED`. The timeout is for each."""

        def read(first: int) -> Iterator[SessionState]:
            for outages in itertools.count(first):
                state = block(self._core.state_after(outages), timeout)
                yield state
                if state is SessionState.CLOSED:
                    return

        return read(self._first_state())

    def wait_closed(self, timeout: Seconds | None = None) -> SessionError:
        """Waits until the session has ended, and returns why."""
        return block(self._wait_closed(), timeout)

    def open_asset(
        self, path: str | os.PathLike[str], *, offset: int = 0, timeout: Seconds | None = None
    ) -> "AssetReader":
        """Opens a file of the server's asset folder, which takes a frame. The timeout is for that, and for each piece.

        A real-time world stays one window ahead of the reader, and one that is left unread holds up nothing else.
        """
        return AssetReader(block(open_asset(self._core, path, offset), timeout), timeout)


class _RawAsset(io.RawIOBase):
    def __init__(self, load: AssetLoad, timeout: Seconds | None) -> None:
        self._load = load
        self._timeout = timeout

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer).cast("B")
        data = block(self._load.read(len(target), at_least=1), self._timeout)
        target[: len(data)] = data
        return len(data)


class AssetReader(io.BufferedReader):
    """A binary file that cannot seek. It reaches its end only after all of an asset that did not change meanwhile."""

    def __init__(self, load: AssetLoad, timeout: Seconds | None) -> None:
        super().__init__(_RawAsset(load, timeout))
        self._load = load
        self.size = load.size
        """Of the whole file, whatever the offset."""

    def close(self) -> None:
        self._load.close()  # First, to free a read that is under way.
        super().close()
