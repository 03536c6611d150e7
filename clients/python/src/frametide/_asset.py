"""Reading one file of the server's asset folder, at the reader's pace."""

import contextlib
import os
from functools import partial
from typing import TypeVar

from ._core import Core
from ._errors import Error
from ._feed import Feed
from ._loads import load_asset
from ._task import Task
from ._waiting import Operation
from .v1 import kernel_pb2

T = TypeVar("T")


class AssetLoad:
    def __init__(self, session: Core, owner: Core, task: Task, cleanup: contextlib.ExitStack) -> None:
        self.size = 0
        self._session, self._owner, self._cleanup = session, owner, cleanup
        self._closed = False
        self._unread = bytearray()
        with owner.lock:  # so that the server waits for the reader from the first byte
            self._root = owner.start(task)
            if owner is not session or session.info.config.manual:
                cleanup.enter_context(owner.pacing(self._root.feeds.assets))
        cleanup.callback(owner.cancel, self._root)

    def learn_size(self) -> Operation[None]:
        first = yield from self._take(self._root.feeds.progress)
        self.size = first.total if first else 0

    def read(self, size: int, *, at_least: float) -> Operation[bytes]:
        """Returns up to size bytes, or all if that is negative. A read that is given up loses nothing."""
        self._check()
        while len(self._unread) < at_least and (piece := (yield from self._take(self._root.feeds.assets))):
            self._unread += piece.data
        data = bytes(self._unread if size < 0 else self._unread[:size])
        del self._unread[: len(data)]
        return data

    def close(self) -> None:
        self._closed = True
        self._cleanup.close()

    def _take(self, feed: Feed[T]) -> Operation[T | None]:
        try:
            return (yield from self._owner.take(self._root, feed))
        except Error:
            # What the caller did says more than what that made of the load.
            self._check()
            self._session.check()
            raise

    def _check(self) -> None:
        if self._closed:
            raise ValueError("read of a closed asset")


def open_asset(session: Core, path: str | os.PathLike[str], offset: int) -> Operation[AssetLoad]:
    task = load_asset(path, offset=offset)
    cleanup = contextlib.ExitStack()
    try:
        # Acks are for a whole session, so two readers in one would each wait for the other to be read. A manual world
        # has no window, and there the load keeps its order with the session's steps. A signed player's second session
        # would replace the first, so its reader does not hold the server back.
        shares = session.info.config.manual or session.info.player
        owner = session if shares else (yield from _join_again(session, cleanup))
        load = AssetLoad(session, owner, task, cleanup)
        yield from load.learn_size()
    except BaseException:
        cleanup.close()
        raise
    return load


def _join_again(session: Core, cleanup: contextlib.ExitStack) -> Operation[Core]:
    """Returns a new owner, which ends with the session or the cleanup."""
    first = session.hello
    hello = kernel_pb2.Hello(
        world=session.info.world,
        client_name=first.client_name,
        window_bytes=first.window_bytes,
        heartbeats=True,
        grace=first.grace if first.HasField("grace") else None,
    )
    session.check()
    owner = Core(session.connection.route, hello, session.backlog_bytes)
    yield from owner.open()
    close = partial(owner.close, wait=False) if owner.info.grace else owner.hang_up
    session.ended.add(close)
    cleanup.callback(close)
    cleanup.callback(session.ended.remove, close)
    return owner
