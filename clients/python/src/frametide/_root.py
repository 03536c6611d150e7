"""The state of a task that has been started. The session's lock guards it."""

import copy
from collections.abc import Sequence

from ._chunk import Chunk
from ._clock import Countdown
from ._errors import NotFoundError, Reason, SessionError
from ._feed import Feed, ProgressFeed, SignalFeed
from ._handling import Inbox
from ._replica import Replica
from ._result import AssetPiece, Changes, Result
from ._task import Part, Task
from ._waiting import Notifier
from ._wire import Value


class Feeds:
    """What the tasks of one tree have delivered."""

    def __init__(self) -> None:
        self.progress = ProgressFeed()
        self.changes: Feed[Changes] = Feed()
        self.signals = SignalFeed()
        self.each: Feed[Result] = Feed()
        self.chunks: Feed[Chunk] = Feed()
        self.assets: Feed[AssetPiece] = Feed()
        # By task: what goes on in its next event.
        self.partial_changes: dict[int, tuple[dict[str, Value], int]] = {}  # with their size in bytes
        self.partial_chunks: dict[int, tuple[Chunk, bytearray]] = {}


class Root:
    __slots__ = (
        "_feeds",
        "cancelling",
        "countdown",
        "ended",
        "id",
        "inbox",
        "is_posted",
        "kept",
        "outcome",
        "owner",
        "parts",
        "task",
        "view",
    )

    def __init__(self, owner: object, task_id: int, task: Task, parts: Sequence[Part], kept: bool) -> None:
        self.owner = owner
        self.id = task_id
        self.task = task
        self.parts = parts
        self.kept = kept  # somebody holds a handle, and so may read its deliveries
        self.is_posted = False
        self.cancelling = False
        self.outcome: Result | SessionError | None = None
        self.ended = Notifier()
        self.view: Replica | None = None
        self.inbox: Inbox | None = None  # if the task is a serve
        self.countdown: Countdown | None = None  # if it is a wait for a time or a frame
        self._feeds: Feeds | None = None
        if kept and task._node.has_view:
            below = next((part for part in parts if part.kind == "view"), None)
            self.view = Replica(below or self.as_part(), started=below is None)

    def as_part(self) -> Part:
        return Part(self.id, self.task._node.kind, self.task._name, self.task._node.path)

    @property
    def feeds(self) -> Feeds:
        if self._feeds is None:  # Most tasks deliver nothing.
            self._feeds = Feeds()
        return self._feeds

    def finish(self, outcome: Result | SessionError) -> None:
        self.outcome = outcome
        self.end_view(outcome)
        if self.inbox is not None:
            self.inbox.end()
        self.ended.fire()
        if feeds := self._feeds:
            for feed in (feeds.progress, feeds.changes, feeds.signals, feeds.each, feeds.chunks, feeds.assets):
                feed.changed.fire()

    def disown(self, error: SessionError) -> None:
        """`finish` in a forked child, where it must not cancel the parent's handlers."""
        self.ended, self.inbox = Notifier(), None
        self.outcome = error
        self.end_view(error)

    def end_view(self, outcome: Result | SessionError) -> None:
        if self.view is not None:
            error = outcome if isinstance(outcome, SessionError) else outcome.error
            unstarted = Result(self.view.part.name, reason=Reason.NOT_FOUND, message="the view's tree ended without it")
            self.view.end(error or NotFoundError(unstarted))

    def result(self) -> Result:
        """Needs no lock, but the task must have ended."""
        if isinstance(self.outcome, SessionError):
            raise copy.copy(self.outcome)  # Each caller gets a traceback of its own.
        assert self.outcome is not None
        if error := self.outcome.error:
            raise error
        return self.outcome
