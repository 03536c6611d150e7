"""Tasks that give results, cancel, scale time, step, stage faults and inspect."""

from collections.abc import Iterable
from typing import Protocol, TypedDict, Unpack

from ._root import Root
from ._task import Task, group, leaf
from ._time import Seconds, encode_duration
from ._wire import Sendable, encode_optional_value, encode_value, finite, text, whole
from .v1 import task_pb2


class Started(Protocol):
    """A handle, of the blocking client or the asyncio one."""

    _root: Root


def _root_of(handle: Started) -> Root:
    if not isinstance(getattr(handle, "_root", None), Root):
        raise TypeError(f"expected the handle that session.start returns, not {type(handle).__name__}")
    return handle._root


def done(value: Sendable = None) -> Task:
    """Succeeds at once with a value."""
    return leaf("done", encode_value(value))


def fail(message: str) -> Task:
    """Fails at once with `RaisedError` and this message."""
    return leaf("fail", text("a message", message))


def promise() -> Task:
    """Waits until its session runs `resolve` or `reject` on its handle."""
    return leaf("promise", task_pb2.Promise())


def resolve(handle: Started, value: Sendable = None) -> Task:
    """Makes the `promise` of a handle succeed, and fails with `NotFoundError` if that is not running.

    The promise may be anywhere in the handle's tree, but must be its only one.
    """
    return _settle(handle, task_pb2.Resolve(value=encode_optional_value(value)))


def reject(handle: Started, message: str) -> Task:
    """Like `resolve`, but fails the promise with `RaisedError` and this message."""
    return _settle(handle, task_pb2.Resolve(error=text("a message", message)))


def _settle(handle: Started, settlement: task_pb2.Resolve) -> Task:
    root = _root_of(handle)
    promises = [part.id for part in root.parts if part.kind == "promise"]
    if len(promises) > 1:
        raise ValueError("the task has several promises; start each on its own and combine them with ref")
    settlement.id = promises[0] if promises else root.id
    return leaf("resolve", settlement, owner=root.owner)


def ref(handle: Started) -> Task:
    """Ends as the task of a handle ends, or ended. Cancelling a ref leaves that task running.

    The kernel remembers a session's latest ended tasks, 4,096 by default; an older one gives `NotFoundError`.
    """
    root = _root_of(handle)
    return leaf("ref", root.id, owner=root.owner)


def cancel(handle: Started) -> Task:
    """`Handle.cancel` as a step of a tree. Its value is 1, or 0 if that task had ended."""
    root = _root_of(handle)
    return leaf("cancel", task_pb2.Cancel(id=root.id), owner=root.owner)


def cancel_scope(scope: str) -> Task:
    """Cancels the session's tasks in a scope, but not the tree that it is part of. Its value is their number."""
    return leaf("cancel", task_pb2.Cancel(scope=text("a scope", scope)))


def cancel_key(key: str) -> Task:
    """Like `cancel_scope`, for the task that holds a key."""
    return leaf("cancel", task_pb2.Cancel(key=text("a key", key)))


def cancel_all() -> Task:
    """Like `cancel_scope`, for all of the session's tasks."""
    return leaf("cancel", task_pb2.Cancel(all=task_pb2.Empty()))


def spawn(task: Task, *, key: str = "", replace: bool = False, saved: bool = False) -> Task:
    """Hands a task to the world, where it outlives the session, and succeeds at once. Only admins spawn.

    Args:
        key: the world runs one task for each. A second fails with `DuplicateError`, unless it may `replace` the first.
        saved: in a world with `Saved`, the task goes on after a restart, from where it was.
    """
    rest = task_pb2.Spawn(key=text("a key", key), replace=replace, saved=saved)
    return group("spawn", rest, (task,), child_fields=(task_pb2.Spawn.TASK_FIELD_NUMBER,))


def cancel_spawned(key: str) -> Task:
    """Cancels the world's task that was spawned under a key. Its value is 1, or 0 if there is none."""
    return leaf("cancel", task_pb2.Cancel(spawned=text("a key", key)))


def set_time_scale(scale: float, *, scope: str | None = None) -> Task:
    """Sets the speed of scaled time from the next frame on: from 0, which pauses, to 100.

    It is the world's, or that of one scope of the session, on top of the world's.
    """
    return leaf("set_time_scale", task_pb2.SetTimeScale(scale=finite(scale), scope=scope))


def hold_time_scale(scale: float, *, scope: str | None = None) -> Task:
    """Multiplies the time scale until it is cancelled, so a client that drops out leaves nothing paused."""
    return leaf("set_time_scale", task_pb2.SetTimeScale(scale=finite(scale), scope=scope, hold=True))


class StepOptions(TypedDict, total=False):
    """The keywords of a step in a lockstep world."""

    participants: Iterable[str]
    max_wait: Seconds | None


def step(frames: int = 1, *, delta: Seconds | None = None, **lockstep: Unpack[StepOptions]) -> Task:
    """Runs frames of a manual world, and ends after all that they caused. It must be a root.

    With `delta`, each frame lasts that long instead of one period, to stage a stall. In a lockstep world any step takes
    `participants`, the client names that must have joined before it begins, and `max_wait`: it fails with
    `TaskTimeoutError` if a participant keeps it waiting for that long in wall time, by default 30 s.
    """
    length = None if delta is None else encode_duration(delta)
    return _step(task_pb2.Step(frames=whole("frames", frames), delta=length), None, **lockstep)


def step_for(seconds: Seconds, **lockstep: Unpack[StepOptions]) -> Task:
    """`step` for as many frames as an unscaled delay of this length takes."""
    return _step(task_pb2.Step(duration=encode_duration(seconds)), None, **lockstep)


def step_until(handle: Started, *, max_frames: int | None = None, **lockstep: Unpack[StepOptions]) -> Task:
    """`step` until the task of a handle has ended. It fails with `LimitError` after `max_frames`, or 216,000."""
    root = _root_of(handle)
    return _step(task_pb2.Step(until=root.id, max_frames=_most(max_frames)), root.owner, **lockstep)


def step_until_done(participant: str, *, max_frames: int | None = None, **lockstep: Unpack[StepOptions]) -> Task:
    """`step_until` the participant of a lockstep world with this client name has joined, and then left."""
    spec = task_pb2.Step(until_done=text("a participant", participant), max_frames=_most(max_frames))
    return _step(spec, None, **lockstep)


def _most(max_frames: int | None) -> int:
    return 0 if max_frames is None else whole("max_frames", max_frames, low=1)


def _step(
    spec: task_pb2.Step, owner: object, *, participants: Iterable[str] = (), max_wait: Seconds | None = None
) -> Task:
    if isinstance(participants, str):
        raise TypeError(f"participants is a list of names, such as [{participants!r}]")
    spec.participants.extend(text("a participant", name) for name in participants)
    if max_wait is not None:
        spec.max_wait.CopyFrom(encode_duration(max_wait))
    return leaf("step", spec, owner=owner)


def inject(kind: str, *, prefix: str = "", delay_frames: int = 0, fail: str = "", count: int = 0) -> Task:
    """Stages a fault while it runs: tasks of a kind, such as "load_asset", "edit" or "call", start late or fail.

    Args:
        prefix: hits only those whose path or method begins with this.
        delay_frames: they start this many frames late.
        fail: they then fail with this message, as they would by a real fault.
        count: succeeds after it has hit this many. By default it runs until it is cancelled.
    """
    fault = task_pb2.Inject(
        kind=text("a kind", kind),
        prefix=text("a prefix", prefix),
        delay_frames=whole("delay_frames", delay_frames),
        fail=text("a message", fail),
        count=whole("count", count),
    )
    return leaf("inject", fault)


def inspect(*, variables: str | None = None) -> Task:
    """Puts the world's state, and what is still running in it, in `Result.report`.

    With `variables`, it also lists the variables whose names begin with that.
    """
    return leaf("inspect", task_pb2.Inspect(variable_prefix=variables))
