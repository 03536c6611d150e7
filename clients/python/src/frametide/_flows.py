"""Tells whether a flow of control, which is a thread or an asyncio task, is at rest.

A flow is at rest while it waits on the kernel, or for another flow: in a join, a gather, an event or a queue. Python
has no call that tells the latter, so this module reads it from the flow's stack. A flow whose wait it does not
recognize, such as a sleep or a read from a socket, counts as running.
"""

import asyncio
import contextlib
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from ._waiting import Flow, waits

_CALLBACK_HOPS = 8  # from the end of a task to the waking of the one that awaits it, through nested gathers
_TASK_PRIMITIVES = frozenset({"asyncio.locks", "asyncio.queues", "asyncio.taskgroups"})

_is_grpc: weakref.WeakKeyDictionary[threading.Thread, bool] = weakref.WeakKeyDictionary()


class ServiceThread(threading.Thread):
    """A thread of this package that runs none of the application's code, and so is no flow."""


def survey(
    loops: Iterable[asyncio.AbstractEventLoop], patience: float, wanted: Callable[[Flow], bool]
) -> dict[Flow, object]:
    """Returns what each wanted thread, and each wanted task of the loops, is at rest on, or None if it is running.

    Flows move during a survey, so only two equal ones in a row prove that all were at rest at once. A wait that times
    out within `patience` seconds may stand for a sleep, and counts as running.
    """
    found: dict[Flow, object] = {}
    frames: dict[int, FrameType] | None = None
    for thread in threading.enumerate():
        if isinstance(thread, ServiceThread) or _is_grpc.get(thread) or not wanted(thread):
            continue
        if thread in _is_grpc and (wait := waits.get(thread)):  # the usual case, which needs no stack
            found[thread] = wait if wait.is_on_kernel else None
            continue
        if frames is None:
            frames = sys._current_frames()
            # A frame that refers to itself would wait for the collector. Under gevent, this thread has no entry.
            frames.pop(threading.get_ident(), None)
        frame = frames.get(thread.ident or 0)
        if not _belongs_to_grpc(thread, frame):
            found[thread] = _thread_rest(thread, frame, patience)
    for loop in loops:
        found.update((task, _task_rest(task, patience)) for task in asyncio.all_tasks(loop) if wanted(task))
    return found


def drain(loop: asyncio.AbstractEventLoop, seconds: float) -> None:
    """Waits until a loop of another thread has run the callbacks that are due, and those that they cause."""
    drained = threading.Event()

    def hop(left: int) -> None:
        if left:
            loop.call_soon(hop, left - 1)
        else:
            drained.set()

    with contextlib.suppress(RuntimeError):  # The loop is closed.
        loop.call_soon_threadsafe(hop, _CALLBACK_HOPS)
    for _ in range(int(seconds * 100) + 1):
        if not loop.is_running() or drained.wait(0.01):
            return


def _place(frame: FrameType) -> tuple[str, str]:
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name


def _belongs_to_grpc(thread: threading.Thread, frame: FrameType | None) -> bool:
    if thread not in _is_grpc:
        outermost = None
        while frame is not None:
            if (module := _place(frame)[0]) != "threading":
                outermost = module
            frame = frame.f_back
        if outermost is None:  # It has not reached its target yet.
            return False
        _is_grpc[thread] = outermost.partition(".")[0] == "grpc"
    return _is_grpc[thread]


def _ends_soon(names: dict[str, Any], patience: float) -> bool:
    timeout = names.get("timeout")
    return timeout is not None and timeout <= patience


def _thread_rest(thread: threading.Thread, frame: FrameType | None, patience: float) -> object:
    if wait := waits.get(thread):
        return wait if wait.is_on_kernel else None
    if frame is not None and _place(frame) == ("threading", "_wait_for_tstate_lock"):
        frame = frame.f_back
    if frame is None:
        return None
    match _place(frame):
        case "threading", "wait":  # of a Condition, and so of an Event, a Semaphore, a Queue or a Future
            names = frame.f_locals
            unnotified = names.get("waiter") in tuple(getattr(names.get("self"), "_waiters", ()))
            return names["waiter"] if unnotified and not _ends_soon(names, patience) else None
        case "threading", "join":
            names = frame.f_locals
            joined = names.get("self")
            return joined if joined in threading.enumerate() and not _ends_soon(names, patience) else None
        case "threading", "_shutdown":  # The main thread has ended, and the process waits for the others.
            return thread
        case "concurrent.futures.thread", "_worker":
            names = frame.f_locals
            idle = "work_queue" in names and names["work_queue"].empty() and "work_item" not in frame.f_locals
            return thread if idle else None
    return None


def _task_rest(task: asyncio.Task[Any], patience: float) -> object:
    awaited = getattr(task, "_fut_waiter", None)
    if awaited is None or awaited.done():
        return None
    if wait := waits.get(task):
        return wait if wait.is_on_kernel else None
    if _are_tasks(getattr(awaited, "_children", [awaited])):  # A gather has children.
        return awaited
    if (frame := _innermost_frame(task)) is None:
        return None
    module, function = _place(frame)
    if module == "asyncio.tasks" and function in ("wait_for", "_wait"):
        names = frame.f_locals
        return (
            awaited if _are_tasks(names.get("fs") or [names.get("fut")]) and not _ends_soon(names, patience) else None
        )
    return awaited if module in _TASK_PRIMITIVES else None


def _are_tasks(futures: Iterable[Any]) -> bool:
    """A bare future may stand for anything, such as a timer or a socket."""
    return all(isinstance(future, asyncio.Task) for future in tuple(futures))


def _innermost_frame(task: asyncio.Task[Any]) -> FrameType | None:
    frame = None
    coroutine: object = task.get_coro()
    while inner := getattr(coroutine, "cr_frame", None):
        frame, coroutine = inner, getattr(coroutine, "cr_await", None)
    return frame
