"""Replies to calls. They go as forgotten roots, so only their names say whose failure a completion reports."""

from ._errors import Reason
from ._result import Result
from ._task import Task, leaf
from ._wire import Sendable, encode_optional_value
from .v1 import task_pb2

_NAME = "Serving.reply"


def reply(call: int, value: Sendable) -> Task:
    return leaf("reply", task_pb2.Reply(call=call, value=encode_optional_value(value))).named(f"{_NAME} {call}")


def refusal(call: int, message: str, limit_bytes: int) -> task_pb2.TaskSpec:
    """Fails a call. Its name has no number, so that a refusal that fails is not followed by another."""
    clipped = message.encode(errors="replace")[:limit_bytes].decode(errors="ignore")
    return task_pb2.TaskSpec(forget=True, name=_NAME, reply=task_pb2.Reply(call=call, error=clipped))


def unsendable(cause: object) -> str:
    return f"the handler's result cannot be sent: {cause}"


def came_late(failure: Result) -> bool:
    """Reports whether a failure is that of a reply that crossed the end of its call on the wire."""
    return failure.reason == Reason.NOT_FOUND and failure.name.startswith(_NAME)


def unanswered_call(failure: Result) -> int | None:
    """Returns the call that still waits, if a failure is that of a reply whose value the server refused."""
    name, _, number = failure.name.partition(" ")
    return int(number) if name == _NAME and number.isdecimal() else None
