"""Tasks with which sessions talk to one another: calls and signals."""

from ._task import Task, leaf
from ._wire import Sendable, encode_optional_value, text
from .v1 import task_pb2


def call(method: str, value: Sendable = None) -> Task:
    """Asks whoever serves a method, and ends at once with the reply as its value.

    It fails with `RaisedError` if the handler raised, and with `UnavailableError` if nobody serves the method or the
    serve ends first. It is never retried.
    """
    return leaf("call", task_pb2.Call(method=text("a method", method), value=encode_optional_value(value)))


def emit(topic: str, value: Sendable = None) -> Task:
    """Sends a signal to all who listen to its topic, and succeeds at once. They get it at the end of the frame."""
    return leaf("emit", task_pb2.Emit(topic=text("a topic", topic), value=encode_optional_value(value)))


def listen(topic: str) -> Task:
    """Delivers signals to `Handle.signals`, each once and in order, until it is cancelled.

    A topic that ends in a slash stands for all that begin with it. `Session.listen` starts this task on its own.
    """
    return leaf("listen", task_pb2.Listen(topic=text("a topic", topic)))


def next_signal(topic: str) -> Task:
    """Waits for the first signal that `listen` would deliver. Its value is that signal's."""
    return leaf("listen", task_pb2.Listen(topic=text("a topic", topic), once=True))
