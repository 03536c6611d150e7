"""Fails the calls that an asyncio serve could never answer, since its event loop will not run."""

import asyncio
import contextlib
from collections.abc import Iterator

from ._core import Core
from ._serve import Serve
from ._task import Task
from .v1 import event_pb2, task_pb2

_BLOCKED = (
    "this blocking call holds up the event loop that serves {!r}; "
    "await it on a session of frametide.aio, or move it to asyncio.to_thread"
)

_blockers: dict[asyncio.AbstractEventLoop, tuple[Core, Task]] = {}


@contextlib.contextmanager
def holding_up(loop: asyncio.AbstractEventLoop, core: Core, task: Task) -> Iterator[None]:
    """Surrounds a blocking `run` on the thread of a running loop."""
    _blockers[loop] = core, task
    try:
        yield
    finally:
        _blockers.pop(loop, None)


def can_answer(serve: Serve, loop: asyncio.AbstractEventLoop, call: event_pb2.IncomingCall) -> bool:
    """Takes a call as it arrives, and fails it if the serve's loop is closed, or is waiting for this very call."""
    if loop.is_closed():
        serve.stop()
        return False
    if blocker := _blockers.get(loop):
        caller, task = blocker
        is_caller = (caller.info.world, caller.info.owner_id) == (serve.core.info.world, call.sender.owner_id)
        if is_caller and _needs_reply(task, serve.method):
            serve.core.refuse(call.call, _BLOCKED.format(serve.method))
            return False
    return True


def _needs_reply(task: Task, method: str) -> bool:
    """Reports whether the task cannot succeed without a reply."""
    node = task._node
    if node.kind == "call":
        return task_pb2.TaskSpec.FromString(node.encoded).call.method == method
    needs_all = node.kind in ("sequence", "when_all", "repeat")
    return needs_all and any(_needs_reply(child, method) for child in node.children)
