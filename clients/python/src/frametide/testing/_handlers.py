"""Waiting for the handlers of a test world's sessions, so that frames do not run past them."""

from collections.abc import Sequence

from .._core import Core
from .._waiting import Operation, opened


def count_changes(cores: Sequence[Core]) -> int:
    return sum(core.activity.changes for core in cores)


def any_running(cores: Sequence[Core]) -> bool:
    for core in cores:
        with core.lock:
            if core.activity.running():
                return True
    return False


def await_progress(core: Core, patience_seconds: float) -> Operation[None]:
    """If a handler is running, waits until any makes progress. If none does in time, gives up on those that run."""
    with core.lock:
        if not core.activity.running():
            return
        changed = core.activity.changed.next()
    yield from opened(changed, patience_seconds)
    with core.lock:
        if not changed.is_open:
            for handling in core.activity.running():
                handling.excuse()
