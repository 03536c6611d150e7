"""Hands a session's events to its tasks. It never waits for the application. All of it needs the session's lock."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

from ._chunk import decode_chunk
from ._errors import Reason, SessionError
from ._feed import OBJECT_BYTES, Delivery, Feed, Window
from ._replies import came_late
from ._result import AssetPiece, Changes, Progress, Result, decode_result
from ._root import Root
from ._task import Part
from ._wire import decode_variables
from .v1 import chunk_pb2, event_pb2

FOLLOW = "View.follow"


def _crossed(failure: Result) -> bool:
    """A follow may cross the end of its view on the wire, and a reply the end of its call. Neither is a failure."""
    return (failure.name, failure.reason) == (FOLLOW, Reason.NOT_FOUND) or came_late(failure)


class Router:
    def __init__(self, backlog_bytes: int) -> None:
        self.window = Window()
        self.manual = False
        self._backlog_bytes = backlog_bytes
        self._roots: dict[int, Root] = {}
        self._parts: dict[int, tuple[Root, Part]] = {}  # of kept roots

    def add(self, root: Root) -> None:
        self._roots[root.id] = root
        if root.kept:
            for part in root.parts:
                self._parts[part.id] = root, part

    def find(self, task_id: int) -> Root | None:
        return self._roots.get(task_id)

    def finish(self, task_id: int, result: Result) -> bool:
        """Ends a root, and reports whether there was one."""
        if (root := self._roots.pop(task_id, None)) is None:
            return False
        for part in root.parts:
            self._parts.pop(part.id, None)
        root.finish(result)
        return True

    def roots(self) -> Iterable[Root]:
        return self._roots.values()

    def has_step(self) -> bool:
        return any(root.task._node.kind == "step" for root in self._roots.values())

    def fail_all(self, error: SessionError) -> None:
        roots, self._roots, self._parts = self._roots, {}, {}
        for root in roots.values():
            root.finish(error)

    def receive(self, sequence: int, events: Iterable[event_pb2.TaskEvent]) -> list[Result]:
        """Delivers events of one response, and returns the failures of forgotten tasks."""
        unobserved = []
        self.window.received = sequence
        for event in events:
            kind = event.WhichOneof("kind")
            if kind == "completion":
                completion = event.completion
                result = decode_result(completion, event.frame, event.timing)
                if task_id := completion.id:
                    self._complete(task_id, result, completion)
                elif result.reason and not _crossed(result):
                    unobserved.append(result)
            elif kind is not None:
                if kind in ("chunk", "asset_data"):
                    self.window.last_bulk = sequence
                if route := self._route(getattr(event, kind).id):
                    self._deliver(*route, kind, event)
        return unobserved

    def _route(self, task_id: int) -> tuple[Root, Part] | None:
        """Returns None if nobody can read what the task delivers."""
        root = self._roots.get(task_id)
        return (root, root.as_part()) if root is not None and root.kept else self._parts.get(task_id)

    def _complete(self, task_id: int, result: Result, completion: event_pb2.Completion) -> None:
        if not self.finish(task_id, result) and task_id in self._parts:
            root, part = self._parts[task_id]
            # In a repeat, the next round has the same id.
            root.feeds.partial_chunks.pop(task_id, None)
            root.feeds.partial_changes.pop(task_id, None)
            if part.kind == "view":
                root.end_view(result)
            if part.index is not None:
                size = completion.ByteSize() + OBJECT_BYTES * (1 + len(result.results))
                root.feeds.each.push(Delivery(dataclasses.replace(result, index=part.index), size), self._backlog_bytes)

    def _deliver(self, root: Root, part: Part, kind: str, event: event_pb2.TaskEvent) -> None:
        match kind:
            case "progress":
                progress = Progress(part.name, event.frame, event.progress.done, event.progress.total)
                root.feeds.progress.report(part.id, progress)
                if root.view and part.kind == "view":
                    root.view.report(progress)
            case "changes":
                self._deliver_changes(root, part, event)
            case "call" if root.inbox is not None:
                root.inbox.receive(event.call)
            case "signals":
                for signal in event.signals.signals:
                    encoded = signal.SerializeToString()
                    delivery = Delivery((part.name, event.frame, encoded), len(encoded) + OBJECT_BYTES)
                    root.feeds.signals.push(delivery, self._backlog_bytes)
            case "chunk":
                self._deliver_chunk(root, part, event.chunk)
            case "asset_data":
                piece = AssetPiece(part.name, part.path, event.asset_data.offset, event.asset_data.data)
                self._push_bulk(root.feeds.assets, piece, len(piece.data))

    def _deliver_changes(self, root: Root, part: Part, event: event_pb2.TaskEvent) -> None:
        variables, size = root.feeds.partial_changes.pop(part.id, ({}, 0))
        variables.update(decode_variables(event.changes.variables))
        size += event.changes.ByteSize()
        if event.changes.more:
            root.feeds.partial_changes[part.id] = variables, size
            return
        size += OBJECT_BYTES * (1 + len(variables))
        root.feeds.changes.push(Delivery(Changes(part.name, event.frame, variables), size), self._backlog_bytes)

    def _deliver_chunk(self, root: Root, part: Part, piece: chunk_pb2.Chunk) -> None:
        partial = root.feeds.partial_chunks
        if piece.continued or part.id in partial:
            if part.id not in partial:
                partial[part.id] = decode_chunk(piece, part.name, b""), bytearray()
            first, mesh = partial[part.id]
            mesh += piece.mesh
            if piece.continued:
                return
            del partial[part.id]
            chunk = dataclasses.replace(first, _mesh=bytes(mesh))
        else:
            chunk = decode_chunk(piece, part.name, piece.mesh)
        if root.view and part.kind == "view":
            root.view.receive(chunk, piece.dropped, piece.more)
        else:
            self._push_bulk(root.feeds.chunks, chunk, len(chunk._mesh) + len(chunk._indices) + 8 * len(chunk._palette))

    def _push_bulk(self, feed: Feed[Any], item: object, size: int) -> None:
        # While a feed is being read the window bounds it, except in a manual world, which ignores acks.
        limit = math.inf if feed in self.window.reading and not self.manual else self._backlog_bytes
        feed.push(Delivery(item, size + OBJECT_BYTES, self.window.received), limit)
