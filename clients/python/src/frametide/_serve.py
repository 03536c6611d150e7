"""Serving a method: all but how a handler is run, which differs between threads and asyncio."""

import logging
from collections.abc import Callable

from ._core import Core
from ._errors import LimitError, SessionError
from ._handling import Handling, Inbox
from ._replies import reply, unsendable
from ._result import Sender, decode_sender
from ._root import Root
from ._task import Task, leaf
from ._waiting import Operation, current_handler
from ._wire import Sendable, Value, decode_value, text, whole
from .v1 import event_pb2, task_pb2

_log = logging.getLogger("frametide")


class Serve:
    """A running `serve` task. Every call that `take` returns must be given to `succeed` or to `fail`."""

    def __init__(self, core: Core, start: Callable[[Task], Root], method: str, max_handlers: int | None) -> None:
        self.core = core
        self.method = text("a method", method)
        if max_handlers is None:  # The server bounds the live calls, but not cancelled handlers that are slow to end.
            max_handlers = core.info.limits.get("max-serve-calls", 1024)
        max_handlers = whole("max_handlers", max_handlers, low=1)
        with core.lock:  # so that no call arrives before the inbox is there
            self.root = start(leaf("serve", task_pb2.Serve(method=method)))
            self.root.inbox = self.inbox = Inbox(core.activity, max_handlers)

    def take(self) -> Operation[Handling | None]:
        """Waits for the next call, and for room to handle it. Returns None once the serve has ended."""
        while True:
            with self.core.lock:
                handling = self.inbox.start_next()
                if handling or self.inbox.ended:
                    return handling
                changed = self.inbox.changed.next()
            yield changed

    def succeed(self, handling: Handling, value: Sendable) -> None:
        try:
            if not handling.cancelled.is_open:
                self.core.forget(reply(handling.number, value))
        except SessionError:
            pass  # The kernel has failed the call.
        except Exception as error:  # The value's own methods may raise anything.
            cause = error.message if isinstance(error, LimitError) else _describe(error)
            self.core.refuse(handling.number, unsendable(cause))
        finally:
            self._finish(handling)

    def fail(self, handling: Handling, error: BaseException) -> None:
        if not handling.cancelled.is_open:
            # Raising is how a handler says no, so callers could fill the log if this were a warning.
            _log.info("the handler of %r raised", self.method, exc_info=error)
            self.core.refuse(handling.number, _describe(error))
        self._finish(handling)

    def stop(self) -> None:
        self.core.cancel(self.root)

    def stopped(self) -> Operation[None]:
        """Waits until the kernel has ended the serve, and its handlers have ended, but for the one that asks."""
        asking = current_handler.get()
        while not self.core.is_inherited:
            with self.core.lock:
                if self.root.outcome is None:
                    changed = self.root.ended.next()
                elif any(handling is not asking for handling in self.inbox.runnable()):
                    changed = self.inbox.changed.next()
                else:
                    return
            yield changed

    def _finish(self, handling: Handling) -> None:
        with self.core.lock:
            self.inbox.finish(handling)


def arguments(handling: Handling) -> tuple[Value, Sender]:
    call = event_pb2.IncomingCall.FromString(handling.encoded)
    return decode_value(call.value), decode_sender(call.sender)


def check_handler(handler: object) -> None:
    if not callable(handler):
        raise TypeError(f"a handler is a function of a value and a sender, not {type(handler).__name__}")


def _describe(error: BaseException) -> str:
    try:
        return str(error) or type(error).__name__
    except Exception:  # Its caller still needs an answer.
        return type(error).__name__
