"""Runs the asyncio client's handlers, each as a task of its own."""

import asyncio
import contextlib
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeAlias, TypeVar

from ._handling import Handling
from ._result import Sender
from ._serve import Serve, arguments
from ._stalls import can_answer
from ._waiting import begin, current_handler
from ._wire import Sendable

T = TypeVar("T")
Handler: TypeAlias = Callable[[Any, Sender], Awaitable[Sendable] | Sendable]

_tasks: set[asyncio.Task[Any]] = set()  # An event loop refers to its tasks only weakly.


def serve_on_loop(serve: Serve, handler: Handler) -> None:
    serve.inbox.admits = partial(can_answer, serve, asyncio.get_running_loop())
    dispatcher = _spawn(_dispatch(serve, handler), f"frametide-serve-{serve.method}")
    dispatcher.add_done_callback(lambda _: serve.stop())  # A loop that shuts down must leave no caller waiting.


async def _dispatch(serve: Serve, handler: Handler) -> None:
    current_handler.set(None)  # in case a handler started this serve
    while handling := await begin(serve.take()):
        _launch(serve, handler, handling)


def _launch(serve: Serve, handler: Handler, handling: Handling) -> None:
    task = _spawn(_handle(handler, handling), f"frametide-handler-{serve.method}")

    def cancel() -> None:
        with contextlib.suppress(RuntimeError):  # The loop is closed, so the task runs no more.
            task.get_loop().call_soon_threadsafe(task.cancel)

    def answer(_: object) -> None:
        try:
            result = task.result()
        except BaseException as error:
            serve.fail(handling, error)
        else:
            serve.succeed(handling, result)

    task.add_done_callback(answer)  # It runs even if the task is cancelled before its first line.
    with serve.core.lock:  # so that the task is cancelled only once, and its cleanup can await
        handling.cancelled.add(cancel)


async def _handle(handler: Handler, handling: Handling) -> Sendable:
    current_handler.set(handling)
    result = handler(*arguments(handling))
    return await result if inspect.isawaitable(result) else result


def _spawn(coroutine: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
    task = asyncio.create_task(coroutine, name=name)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task
