"""Points in a frame, clocks and durations."""

import enum
import math
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeAlias

from google.protobuf.duration_pb2 import Duration

from .v1 import world_pb2

Seconds: TypeAlias = float | timedelta

_LONGEST_SECONDS = 315_576_000_000  # of a protobuf Duration


class Timing(enum.IntEnum):
    """A point in the frame. The members are in running order."""

    BETWEEN_FRAMES = 0
    TIME_UPDATE = 1
    LAST_TIME_UPDATE = 2
    INITIALIZATION = 3
    LAST_INITIALIZATION = 4
    EARLY_UPDATE = 5
    LAST_EARLY_UPDATE = 6
    FIXED_UPDATE = 7
    LAST_FIXED_UPDATE = 8
    PRE_UPDATE = 9
    LAST_PRE_UPDATE = 10
    UPDATE = 11
    LAST_UPDATE = 12
    PRE_LATE_UPDATE = 13
    LAST_PRE_LATE_UPDATE = 14
    POST_LATE_UPDATE = 15
    LAST_POST_LATE_UPDATE = 16


class Clock(enum.IntEnum):
    """What measures a delay: game time, frame time whatever the time scale, or wall time."""

    SCALED = 1
    UNSCALED = 2
    REAL = 3


class Missed(enum.IntEnum):
    """What becomes of a periodic repeat's rounds whose deadlines have passed. By default, one is made up a frame."""

    SKIP = 1  # one round runs, and the next is at the first deadline still to come
    BURST = 2  # they are made up at once, as far as the rounds themselves do not wait


@dataclass(frozen=True, slots=True)
class Time:
    """A world's frame number, and its clocks in seconds."""

    frame: int
    scaled: float
    unscaled: float
    time_scale: float


def decode_time(now: world_pb2.Now) -> Time:
    return Time(now.frame, decode_duration(now.scaled), decode_duration(now.unscaled), now.time_scale)


def to_seconds(value: Seconds) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    try:
        if math.isnan(value):
            raise ValueError("a duration cannot be NaN")
    except TypeError:
        raise TypeError(f"a duration is a number of seconds or a timedelta, not {value!r}") from None
    return float(value)


def encode_duration(value: Seconds) -> Duration:
    seconds = to_seconds(value)
    if not 0 <= seconds <= _LONGEST_SECONDS:
        raise ValueError(f"a duration must be from 0 to {_LONGEST_SECONDS} seconds, not {value!r}")
    # Rounding up would make 1 / 60 longer than a frame at 60 Hz. The margin covers a float's own error, as in 0.3.
    whole, nanos = divmod(int(seconds * 1e9 + 1e-3), 1_000_000_000)
    return Duration(seconds=whole, nanos=nanos)


def decode_duration(duration: Duration) -> float:
    # The inverse of encode_duration, so that a config that was read describes the same world.
    return (duration.seconds * 1_000_000_000 + duration.nanos) / 1e9
