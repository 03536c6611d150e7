"""Starting a root and waiting for it, so that a caller that gives up leaves nothing running."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ._actions import done
from ._core import Core
from ._result import Result
from ._root import Root
from ._task import Task
from ._waiting import Operation

T = TypeVar("T")

_BARRIER = done()


def guarded(core: Core, start: Callable[[int], T]) -> T:
    """Calls a function with an id for the root that it starts, which is cancelled if it raises, even by Ctrl-C."""
    task_id = next(core.ids)
    try:
        return start(task_id)
    except BaseException:
        core.give_up(task_id)
        raise


def wait(core: Core, root: Root) -> Operation[Result]:
    with core.lock:
        ended = root.ended.next(core.info.world) if root.outcome is None else None
    if ended is not None:
        yield ended
    return root.result()


def wait_or_cancel(core: Core, root: Root) -> Operation[Result]:
    try:
        return (yield from wait(core, root))
    finally:
        core.cancel(root)


def run_started(core: Core, start: Callable[[int], Root]) -> Operation[Result]:
    """`guarded`, through the wait for the root's result."""
    yield from core.room()
    task_id = next(core.ids)
    try:
        return (yield from wait(core, start(task_id)))
    except BaseException:
        core.give_up(task_id)
        raise


def run(core: Core, task: Task) -> Operation[Result]:
    return run_started(core, partial(core.start, task, kept=False))


def sync(core: Core) -> Operation[None]:
    yield from run(core, _BARRIER)


def confirm(core: Core, root: Root) -> Operation[None]:
    """Waits until the kernel has started a lasting task. Raises if it refused, and cancels it if given up."""
    try:
        yield from sync(core)
        if root.outcome is not None:
            root.result()
    except BaseException:
        core.cancel(root)
        raise
