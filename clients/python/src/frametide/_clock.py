"""A session's estimate of its world's time, and of how far its waits have got. All of it needs the session's lock."""

import copy
import math
from collections.abc import Callable

from ._estimator import Anchor, Estimator, Reading
from ._process import monotonic
from ._task import Task
from ._time import Clock, Time, decode_duration
from ._world import WorldConfig
from .v1.kernel_pb2 import SessionResponse
from .v1.task_pb2 import TaskSpec

WAITS = frozenset({"delay", "delay_frames", "at_time", "at_frame"})

_SETTLED_SAMPLES = 4  # Until this many pongs agree, each is followed by another ping,
_MOST_QUICK_PINGS = 8  # but only so many times in a row.
_SETTLED_PING_SECONDS = 10
_ALMOST_ONE = math.nextafter(1, 0)  # Only the kernel can say that a wait has ended.


class Arrival:
    """The moment at which the server takes a request."""

    __slots__ = ("anchor", "reading", "sent_at")

    def __init__(self, anchor: Anchor | None, sent_at: float) -> None:
        self.anchor = anchor  # None while the request waits for a resume
        self.sent_at = sent_at
        self.reading: Reading | None = None  # once a pong has made it certain enough to keep


class WorldClock:
    """Pings only once the estimate has been asked for."""

    def __init__(self, config: WorldConfig, ping: Callable[[], None]) -> None:
        self.estimator = Estimator(config.frame_rate, manual=config.manual)
        self._ping = ping
        self._is_used = False
        self._quick_pings = 0
        self._idle_seconds = 0.0
        self._after_resume: Arrival | None = None  # shared by the requests that wait for it

    def use(self) -> Estimator:
        if not self._is_used:
            self._is_used = True
            self._ping()
        return self.estimator

    def time(self) -> Time:
        return self.use().time(monotonic())

    def pong(self, response: SessionResponse, sent_at: float) -> None:
        if response.HasField("now"):
            age = decode_duration(response.frame_age)
            self.estimator.sample(copy.copy(response.now), age, sent_at, monotonic())
        is_unsettled = self._is_used and self.estimator.agreeing_samples < _SETTLED_SAMPLES
        if is_unsettled and self._quick_pings < _MOST_QUICK_PINGS:
            self._quick_pings += 1
            self._ping()

    def tick(self, seconds: float) -> None:
        self._idle_seconds += seconds
        if self._is_used and self._idle_seconds >= _SETTLED_PING_SECONDS:
            self._idle_seconds = self._quick_pings = 0
            self._ping()

    def set_connected(self, is_connected: bool) -> None:
        if is_connected and self._after_resume is not None:
            self._after_resume.anchor, self._after_resume.sent_at = self.estimator.anchor, monotonic()
        self._after_resume = None if is_connected else Arrival(None, 0)

    def arrival(self) -> Arrival:
        """Returns the arrival of a request that is being sent."""
        return self._after_resume or Arrival(self.estimator.anchor, monotonic())

    def read_at(self, arrival: Arrival) -> Reading | None:
        """Estimates the clocks at an arrival, unless its request has yet to be sent."""
        if arrival.reading is not None or arrival.anchor is None:
            return arrival.reading
        round_trip = self.estimator.round_trip
        reading = self.estimator.project(arrival.anchor, arrival.sent_at + (round_trip or 0) / 2)
        if round_trip is not None:
            arrival.reading = reading
        return reading


class Countdown:
    """Estimates how far one running wait has got."""

    __slots__ = ("_clock", "_passed", "_progress", "_scope_scale", "_since", "_task")

    def __init__(self, task: Task, clock: WorldClock, scope_scale: float) -> None:
        self._task, self._clock, self._scope_scale = task, clock, scope_scale
        self._since = clock.arrival()  # of the wait, or of the last change of its scope's scale
        self._passed = 0.0  # before that
        self._progress = 0.0

    def progress(self) -> float:
        spec = TaskSpec.FromString(self._task._node.encoded)
        kind = self._task._node.kind
        goal: float = getattr(spec, kind) if "frame" in kind else decode_duration(getattr(spec, kind))
        # The real clock keeps pace with the unscaled one, unless the world is overloaded.
        hand = "frame" if "frame" in kind else "scaled" if self._is_scaled else "unscaled"
        reading = self._clock.use().read(monotonic())
        now: float = getattr(reading, hand)
        since: float = getattr(self._clock.read_at(self._since) or reading, hand)
        length = goal - since if kind.startswith("at_") else goal
        passed = self._passed + max(now - since, 0) * (self._scope_scale if self._follows_scope else 1)
        self._progress = max(self._progress, min(passed / length if length > 0 else 1, _ALMOST_ONE))
        return self._progress

    def rescale(self, scope_scale: float) -> None:
        """Takes a scale of its scope that is being sent."""
        if self._follows_scope:
            change = self._clock.arrival()
            start, end = self._clock.read_at(self._since), self._clock.read_at(change)
            if start and end:
                self._passed += max(end.scaled - start.scaled, 0) * self._scope_scale
            self._since, self._scope_scale = change, scope_scale

    @property
    def _is_scaled(self) -> bool:
        return Clock(self._task._options.get("clock", Clock.SCALED)) is Clock.SCALED

    @property
    def _follows_scope(self) -> bool:
        return self._task._node.kind == "delay" and self._is_scaled
