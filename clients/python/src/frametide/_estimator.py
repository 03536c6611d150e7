"""Estimates a world's time from responses and pongs. It reads no clock: `at` is local time, in seconds."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from ._time import Time, decode_duration, decode_time
from .v1.world_pb2 import Now

_MOST_SAMPLES = 8
_SAMPLE_SLACK_SECONDS = 0.001
_SLEW_SECONDS = 0.15  # in which a correction shrinks to about a third
_MOST_SLEWED_SECONDS = 1  # A reading that is further behind, as after a laptop's sleep, jumps forward.
_FRAME_ROUNDING = 1e-3


class Reading(NamedTuple):
    frame: float
    scaled: float
    unscaled: float


class Anchor(NamedTuple):
    """A time that the server reported, and when that arrived."""

    now: Now
    at: float


class _Sample(NamedTuple):
    round_trip: float
    offset: float  # the world's unscaled time less local time, to within half the round trip

    def agrees_with(self, other: "_Sample") -> bool:
        return abs(self.offset - other.offset) <= (self.round_trip + other.round_trip) / 2 + _SAMPLE_SLACK_SECONDS


class _Slewed:
    """Follows an estimate that is corrected from time to time. It spreads each jump, and never goes back."""

    def __init__(self) -> None:
        self._last = -math.inf
        self._correction = 0.0
        self._corrected_at = -math.inf

    def correct(self, before: float, after: float, at: float) -> None:
        correction = self._smooth(before, at) - after
        self._correction = 0 if correction < -_MOST_SLEWED_SECONDS else correction
        self._corrected_at = at

    def read(self, estimate: float, at: float) -> float:
        self._last = self._smooth(estimate, at)
        return self._last

    def _smooth(self, estimate: float, at: float) -> float:
        return max(self._last, estimate + self._correction * math.exp((self._corrected_at - at) / _SLEW_SECONDS))


class Estimator:
    def __init__(self, frame_rate: int, *, manual: bool) -> None:
        self.anchor = Anchor(Now(), 0)
        self.round_trip: float | None = None  # the median, so that a pong that waited for a busy process is left out
        self._frame_rate, self._manual = frame_rate, manual
        self._round_trips: deque[float] = deque(maxlen=_MOST_SAMPLES)
        self._samples: list[_Sample] = []
        self._offset: float | None = None
        self._scaled, self._unscaled = _Slewed(), _Slewed()
        self._has_been_read = False  # Until then nobody can see a jump.

    @property
    def agreeing_samples(self) -> int:
        return len(self._samples)

    def observe(self, now: Now, at: float) -> None:
        """Takes the time of a numbered response."""
        before = self.project(self.anchor, at) if self._has_been_read else None
        if now.frame >= self.anchor.now.frame:  # Otherwise a pong has overtaken it.
            self.anchor = Anchor(now, at)
        self._slew_from(before, at)

    def sample(self, now: Now, frame_age: float, sent_at: float, at: float) -> None:
        """Takes a pong."""
        before = self.project(self.anchor, at) if self._has_been_read else None
        sample = _Sample(at - sent_at, decode_duration(now.unscaled) + frame_age - (sent_at + at) / 2)
        # Samples that the new one contradicts are from before the world fell behind, or this machine slept.
        self._samples = [*filter(sample.agrees_with, self._samples), sample][-_MOST_SAMPLES:]
        self._offset = min(self._samples).offset  # The quickest left the least room for error.
        self._round_trips.append(sample.round_trip)
        self.round_trip = statistics.median_low(self._round_trips)
        # A manual world's estimate keeps step with the events, which a pong overtakes.
        # Within one frame, a pong may have the time scale from before the last response's.
        if not self._manual and now.frame > self.anchor.now.frame:
            self.anchor = Anchor(now, at)
        self._slew_from(before, at)

    def project(self, anchor: Anchor, at: float) -> Reading:
        """Returns the best guess for a moment, which unlike `read` may jump."""
        now = decode_time(anchor.now)
        passed = at - anchor.at if self._offset is None else at + self._offset - now.unscaled
        if self._manual:
            passed = 0
        return Reading(
            now.frame + passed * self._frame_rate, now.scaled + passed * now.time_scale, now.unscaled + passed
        )

    def read(self, at: float) -> Reading:
        guess = self.project(self.anchor, at)
        if self._manual:
            return guess
        self._has_been_read = True
        unscaled = self._unscaled.read(guess.unscaled, at)
        frame = guess.frame + (unscaled - guess.unscaled) * self._frame_rate
        return Reading(frame, self._scaled.read(guess.scaled, at), unscaled)

    def time(self, at: float) -> Time:
        frame, scaled, unscaled = self.read(at)
        # Rounding must not take a frame back when the anchor moves under a reading that stands still.
        return Time(max(int(frame + _FRAME_ROUNDING), 0), scaled, unscaled, self.anchor.now.time_scale)

    def _slew_from(self, before: Reading | None, at: float) -> None:
        if before is not None:
            after = self.project(self.anchor, at)
            self._scaled.correct(before.scaled, after.scaled, at)
            self._unscaled.correct(before.unscaled, after.unscaled, at)
