"""An orderly close, which first delivers what was started."""

import logging
from collections.abc import Callable

from ._alarms import Alarm
from ._flows import ServiceThread
from ._waiting import Latch
from .v1.kernel_pb2 import SessionRequest
from .v1.task_pb2 import Cancel, Empty, TaskSpec

LEAVE_SECONDS = 5.0  # how long closing waits for the server to take the last requests, a resume included


def last_request(*, is_old_server: bool) -> SessionRequest:
    if is_old_server:  # It ignores `leave`, but ends a half-closed stream that has no tasks.
        return SessionRequest(tasks=[TaskSpec(forget=True, cancel=Cancel(all=Empty()))], half_close=True, leave=True)
    return SessionRequest(leave=True)


def await_end(ended: Latch, hang_up: Callable[[], None]) -> None:
    """Blocks until the stream has ended, or for LEAVE_SECONDS. A handler's cancellation does not cut it short."""
    alarm = Alarm()  # Unlike an Event, it does not end a lockstep turn.
    ended.add(alarm.ring)
    try:
        if not alarm.sleep(LEAVE_SECONDS):
            logging.getLogger("frametide").warning(
                "the server did not confirm a close within %g s; the last tasks may not have started", LEAVE_SECONDS
            )
    finally:
        hang_up()


def await_end_in_background(ended: Latch, hang_up: Callable[[], None]) -> None:
    """The thread is no daemon, so that a program that exits next still delivers its last tasks."""
    try:
        ServiceThread(target=await_end, args=(ended, hang_up), name="frametide-close", daemon=False).start()
    except RuntimeError:  # The interpreter is shutting down.
        await_end(ended, hang_up)
