"""Tasks that give results, cancel, scale time, step and inspect."""

from typing import Protocol

from ._root import Root
from ._task import Task, leaf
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


def set_time_scale(scale: float, *, scope: str | None = None) -> Task:
    """Sets the speed of scaled time from the next frame on: from 0, which pauses, to 100.

    It is the world's, or that of one scope of the session, on top of the world's.
    """
    return leaf("set_time_scale", task_pb2.SetTimeScale(scale=finite(scale), scope=scope))


def hold_time_scale(scale: float, *, scope: str | None = None) -> Task:
    """Multiplies the time scale until it is cancelled, so a client that drops out leaves nothing paused."""
    return leaf("set_time_scale", task_pb2.SetTimeScale(scale=finite(scale), scope=scope, hold=True))


def step(frames: int = 1, *, delta: Seconds | None = None) -> Task:
    """Runs frames of a manual world, and ends after all that they caused. It must be a root.

    With `delta`, each frame lasts that long instead of one period, to stage a stall.
    """
    length = None if delta is None else encode_duration(delta)
    return leaf("step", task_pb2.Step(frames=whole("frames", frames), delta=length))


def step_for(seconds: Seconds) -> Task:
    """`step` for as many frames as an unscaled delay of this length takes."""
    return leaf("step", task_pb2.Step(duration=encode_duration(seconds)))


def step_until(handle: Started, *, max_frames: int | None = None) -> Task:
    """`step` until the task of a handle has ended. It fails with `LimitError` after `max_frames`, or 216,000."""
    root = _root_of(handle)
    most = 0 if max_frames is None else whole("max_frames", max_frames, low=1)
    return leaf("step", task_pb2.Step(until=root.id, max_frames=most), owner=root.owner)


def inspect(*, variables: str | None = None) -> Task:
    """Puts the world's state, and what is still running in it, in `Result.report`.

    With `variables`, it also lists the variables whose names begin with that.
    """
    return leaf("inspect", task_pb2.Inspect(variable_prefix=variables))
