"""The seeds under which a test looks for races."""

import os

from .._wire import whole


def seeds(count: int) -> range:
    """Returns that many seeds for `Lockstep`, from 0 on, or only the one that FRAMETIDE_SEED names."""
    count = whole("the number of seeds", count, low=1)
    chosen = os.environ.get("FRAMETIDE_SEED", "").strip()
    if not chosen:
        return range(count)
    if not chosen.isdecimal():
        raise ValueError(f"FRAMETIDE_SEED is a whole number, not {chosen!r}")
    return range(int(chosen), int(chosen) + 1)
