"""Keeps a session's countdowns in step with the scales of their scopes. All of it needs the session's lock."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from ._clock import WAITS, Countdown, WorldClock
from ._root import Root
from ._task import Task
from .v1.task_pb2 import TaskSpec

NOTED_KINDS = WAITS | {"set_time_scale"}

_MOST_SCALE = 100


class Countdowns:
    """Knows the scales that roots set or hold, and not those inside a tree, whose moment it cannot know."""

    def __init__(self, clock: WorldClock, world: str, running: Callable[[], Iterable[Root]]) -> None:
        self._clock, self._world, self._running = clock, world, running
        self._factors: dict[str, dict[Root | None, float]] = {}  # by scope: what roots hold, and what was last set

    def note(self, task: Task, root: Root | None) -> None:
        """Takes a task that is being sent. A hold that is forgotten does not count, since its end is not reported."""
        if task._node.kind in WAITS:
            if root is not None and root.kept:
                root.countdown = Countdown(task, self._clock, self._scale_of(task._scope))
            return
        change = TaskSpec.FromString(task._node.encoded).set_time_scale
        if not change.HasField("scope") or not 0 <= change.scale <= _MOST_SCALE:
            return
        if not change.hold:
            self._set(change.scope, None, change.scale)
        elif root is not None:
            self._set(change.scope, root, change.scale)
            root.ended.next(self._world).add(partial(self._set, change.scope, root, 1))

    def _scale_of(self, scope: str) -> float:
        factors = self._factors.get(scope)
        return min(math.prod(factors.values()), _MOST_SCALE) if factors else 1

    def _set(self, scope: str, holder: Root | None, factor: float) -> None:
        factors = self._factors.setdefault(scope, {})
        factors[holder] = factor
        if factor == 1:
            del factors[holder]
        if not factors:
            del self._factors[scope]
        scale = self._scale_of(scope)
        for root in self._running():
            if root.countdown is not None and root.task._scope == scope:
                root.countdown.rescale(scale)
