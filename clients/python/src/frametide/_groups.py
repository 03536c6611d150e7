"""Tasks made of tasks."""

from typing import cast

from ._task import Task, checked, group
from ._time import Missed, Seconds, encode_duration
from ._wire import whole
from .v1 import task_pb2


def when_all(*tasks: Task) -> Task:
    """Waits for all of the tasks, whose results are then in `Result.results`.

    The first that does not succeed cancels the others, and the group ends as it did.
    """
    return group("when_all", task_pb2.WhenAll(), tasks)


def when_all_settled(*tasks: Task) -> Task:
    """Waits for all of the tasks, however they end, and succeeds. `Result.results` says how each ended."""
    return group("when_all", task_pb2.WhenAll(settle=True), tasks)


def when_each(*tasks: Task) -> Task:
    """`when_all_settled`, which also reports each task to `Handle.each` as it ends."""
    return group("when_all", task_pb2.WhenAll(settle=True), tasks, reports_each=True)


def when_any(*tasks: Task) -> Task:
    """Ends as the first of the tasks ends, and cancels the others. `Result.index` says which it was.

    To keep a loser running, start it on its own and race a `ref` to it.
    """
    return group("when_any", task_pb2.WhenAny(), tasks)


def sequence(*tasks: Task) -> Task:
    """Runs the tasks one after another, until one does not succeed: a coroutine. It ends as the last that ran.

    No other session sees a state between actions that have no wait between them. But a failure or a cancellation
    undoes nothing: for all or none, use `transaction`.
    """
    return group("sequence", task_pb2.Sequence(), tasks)


def transaction(*tasks: Task) -> Task:
    """Runs `check`, `set`, `add`, `emit`, `spawn`, `cancel_spawned` and at most one `edit` in order, all or none.

    `Result.results` has their ends. If one fails, nothing has happened, and the transaction fails as it did, with its
    `index`. With an edit, all of it takes effect at the instant at which that is applied. The tasks take no timeout or
    timing.
    """
    return group("transaction", task_pb2.Transaction(), tasks)


def fallback(*tasks: Task) -> Task:
    """Runs the tasks one after another, until one does not fail: try and except. It ends as the last that ran."""
    return group("fallback", task_pb2.Sequence(), tasks)


def repeat(task: Task, *, rounds: int | None = None) -> Task:
    """Runs a task for a number of rounds, or for ever, and stops at the first that does not succeed.

    If it is a root or is named, it reports each round to `Handle.progress`.
    """
    return _repeat(None, rounds, None, task)


def every(period: Seconds, task: Task, *, rounds: int | None = None, missed: Missed | None = None) -> Task:
    """`repeat`, with round n starting n periods after the repeat did, so that it never drifts.

    Rounds whose deadlines have passed are made up one a frame, unless `missed` says otherwise.
    """
    return _repeat(period, rounds, missed, task)


def ticker(period: Seconds, *, rounds: int | None = None, missed: Missed | None = None) -> Task:
    """`every` with nothing to run: its rounds only report progress."""
    return _repeat(period, rounds, missed)


def _repeat(period: Seconds | None, rounds: int | None, missed: Missed | None, *tasks: Task) -> Task:
    if any(checked(task)._node.has_view for task in tasks):
        raise ValueError("a view cannot be repeated; open it once and move it")
    # The contract's 0 means no end, which a computed count must not become.
    count = 0 if rounds is None else whole("rounds", rounds, low=1)
    rest = task_pb2.Repeat(count=count, every=None if period is None else encode_duration(period))
    if missed is not None:
        rest.missed = cast(task_pb2.Missed, Missed(missed))
    return group("repeat", rest, tasks)
