"""The chunks of a view, and what has changed among them. All of it needs the session's lock."""

from ._chunk import Chunk, Place
from ._errors import Error
from ._result import Progress
from ._task import Part
from ._waiting import Notifier


class Replica:
    def __init__(self, part: Part, started: bool) -> None:
        self.part = part
        self.started = started  # its task is sure to start before any new one
        self.error: Error | None = None
        self.changed = Notifier()  # of those two
        self.progress = Progress(part.name, 0, 0, 0)
        self.chunks: dict[Place, Chunk] = {}
        self._run: list[tuple[Chunk, bool]] = []  # waits for its last chunk
        # The places that differ from the last take, and whether each was held then. So it never outgrows that view and
        # the present one together.
        self._dirty: dict[Place, bool] = {}

    def report(self, progress: Progress) -> None:
        self.progress, self.started = progress, True
        self.changed.fire()

    def receive(self, chunk: Chunk, dropped: bool, more: bool) -> None:
        self._run.append((chunk, dropped))
        if not more:
            for arrival in self._run:
                self._apply(*arrival)
            self._run.clear()

    def _apply(self, chunk: Chunk, dropped: bool) -> None:
        place = chunk.place
        held = self.chunks.pop(place, None) is not None
        taken = self._dirty.pop(place, held)
        # A mesh that has become empty goes too, as a fresh view would not have it.
        stays = not dropped and (chunk.has_cubes or chunk.faces > 0)
        if stays:
            self.chunks[place] = chunk
        if stays or taken:
            self._dirty[place] = taken

    def take(self) -> tuple[list[Chunk], list[Place]]:
        dirty, self._dirty = self._dirty, {}
        changed = [self.chunks[place] for place in dirty if place in self.chunks]
        return changed, [place for place in dirty if place not in self.chunks]

    def end(self, error: Error) -> None:
        if self.error is None:
            self.error = error
            self._run.clear()
            self.changed.fire()
