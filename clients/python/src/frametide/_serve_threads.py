"""Runs the blocking client's handlers, each on a thread of its own."""

import contextlib
import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from ._handling import Handling
from ._result import Sender
from ._serve import Serve, arguments, check_handler
from ._waiting import block, current_handler, interruption, opened
from ._wire import Sendable

Handler: TypeAlias = Callable[[Any, Sender], Sendable]

# Threads that merely start in order do not run in order. So a handler runs alone until it ends or waits on the kernel,
# but at most for about this long, since it may be waiting for something else.
_HEAD_START_SECONDS = 0.002


def cancellation() -> threading.Event:
    """Returns an event that is set once the blocking handler that asks is cancelled, for work outside the kernel."""
    if interruption.event is None:
        raise RuntimeError("only the thread of a blocking client's handler has a cancellation")
    return interruption.event


def check_blocking_handler(handler: object) -> None:
    check_handler(handler)
    if inspect.iscoroutinefunction(handler):
        raise TypeError("the blocking client cannot run an async handler; connect with frametide.aio")


def serve_on_threads(serve: Serve, handler: Handler) -> None:
    def dispatch() -> None:
        current_handler.set(None)  # in case the thread inherited the context of a handler
        while handling := block(serve.take()):
            _HandlerThread(serve, handler, handling).launch()

    threading.Thread(target=dispatch, name=f"frametide-serve-{serve.method}", daemon=True).start()


class _HandlerThread(threading.Thread):
    def __init__(self, serve: Serve, handler: Handler, handling: Handling) -> None:
        super().__init__(name=f"frametide-handler-{serve.method}", daemon=True)
        self._serve, self._handler, self._handling = serve, handler, handling
        self._entered = False

    def launch(self) -> None:
        """Starts the handler, and returns after its head start."""
        try:
            self.start()
        except RuntimeError as error:  # The system has no thread to spare.
            self._serve.fail(self._handling, error)
        while not self._handling.gave_way.is_open:
            entered = self._entered  # The head start counts only from then.
            with contextlib.suppress(TimeoutError):
                block(opened(self._handling.gave_way), _HEAD_START_SECONDS)
            if entered:
                return

    def run(self) -> None:
        current_handler.set(self._handling)
        interruption.arm(self._handling.cancelled)
        try:
            value, sender = arguments(self._handling)
            self._entered = True
            result = self._handler(value, sender)
        except BaseException as error:
            self._serve.fail(self._handling, error)
        else:
            self._serve.succeed(self._handling, result)
