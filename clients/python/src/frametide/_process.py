"""The process that the client runs in: its forks, its green threads and its clock."""

import functools
import os
import re
import sys
import time
import weakref
from collections.abc import Callable
from typing import Protocol

import grpc

_FORK_SAFE_GRPC = (1, 80)  # An older one hangs in a child that was forked during a call.

# freezegun replaces time.monotonic, and every module's alias of it, but the network's time goes on.
monotonic: Callable[[], float] = (
    functools.partial(time.clock_gettime, time.CLOCK_MONOTONIC)
    if sys.platform == "linux"
    else functools.partial(time.monotonic)
)


class Resource(Protocol):
    """What a forked child inherits but must leave alone, since the parent goes on using it."""

    def disown(self) -> bool:
        """Runs in the child, where other threads have vanished with their locks. Reports whether it was in a call."""


_resources: weakref.WeakSet[Resource] = weakref.WeakSet()
_inherited: list[Resource] = []  # Collecting one would cancel its call, on a socket that the parent shares.
_was_forked_in_call = False


def disown_on_fork(resource: Resource) -> None:
    _resources.add(resource)


def _after_fork() -> None:
    global _was_forked_in_call
    for resource in list(_resources):
        _inherited.append(resource)
        _was_forked_in_call |= resource.disown()
    _resources.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def check_fork() -> None:
    """Raises if a new connection would hang in this process."""
    if _was_forked_in_call and tuple(map(int, re.findall(r"\d+", grpc.__version__))) < _FORK_SAFE_GRPC:
        raise RuntimeError(
            f"grpcio {grpc.__version__} cannot connect in a process that was forked while a session was open; upgrade "
            f"it to {'.'.join(map(str, _FORK_SAFE_GRPC))}, fork before connecting, or use multiprocessing's 'spawn'"
        )


def check_threads() -> None:
    """Raises if a stream would hang: gRPC reads it in C, which blocks every green thread."""
    if _has_patched("eventlet.patcher", "is_monkey_patched", "thread"):
        raise RuntimeError("gRPC cannot run on eventlet's threads; use eventlet.monkey_patch(thread=False), or gevent")
    is_gevent_ready = getattr(sys.modules.get("grpc._cython.cygrpc"), "g_gevent_activated", True)
    if _has_patched("gevent.monkey", "is_module_patched", "threading") and not is_gevent_ready:
        raise RuntimeError("with gevent, call grpc.experimental.gevent.init_gevent() after patching, and then connect")


def _has_patched(patcher: str, question: str, module: str) -> bool:
    return patcher in sys.modules and bool(getattr(sys.modules[patcher], question)(module))
