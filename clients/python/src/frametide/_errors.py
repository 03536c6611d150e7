"""Why tasks and sessions end."""

import enum
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import grpc

if TYPE_CHECKING:
    from ._result import Result


class _Reasons(enum.StrEnum):
    """Its values are the contract's names. It admits others too, since a newer server may give them."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    @classmethod
    def _missing_(cls, value: object) -> Self:
        member = str.__new__(cls, value)
        member._name_ = member._value_ = str(value)
        return member

    def __reduce_ex__(self, protocol: object) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.value,)  # Python 3.11 would look it up by name, which only the known ones have.


class Reason(_Reasons):
    """Why a task did not succeed. Each reason for failing has an exception of its own."""

    INVALID = enum.auto()
    NOT_FOUND = enum.auto()
    DUPLICATE = enum.auto()
    LIMIT = enum.auto()
    DENIED = enum.auto()
    WRONG_STATE = enum.auto()
    TIMEOUT = enum.auto()
    RAISED = enum.auto()
    STORAGE = enum.auto()
    CONDITION = enum.auto()
    UNAVAILABLE = enum.auto()

    REQUESTED = enum.auto()  # cancelled by its handle, its scope or a cancelling task
    REPLACED = enum.auto()  # a newer task took its key, or moved its view
    LOST_RACE = enum.auto()  # another task of its when_any ended first
    SIBLING_FAILED = enum.auto()  # another task of its when_all did not succeed
    PARENT_ENDED = enum.auto()  # the task above it was cancelled or timed out
    OWNER_LEFT = enum.auto()  # its session ended
    WORLD_CLOSED = enum.auto()  # the world or the server is closing


class EndReason(_Reasons):
    """Why a session ended, or it or an admin's call was refused."""

    CLOSED = enum.auto()  # by Session.close
    DISCONNECTED = enum.auto()  # the connection failed, or ended with no reason given
    BAD_REQUEST = enum.auto()
    UNAUTHENTICATED = enum.auto()
    TOKEN_REVOKED = enum.auto()
    DENIED = enum.auto()
    RATE_LIMITED = enum.auto()
    LIMIT = enum.auto()
    UNKNOWN_WORLD = enum.auto()
    UNKNOWN_OWNER = enum.auto()
    WORLD_EXISTS = enum.auto()
    WORLD_ELSEWHERE = enum.auto()
    OTHER_CONFIG = enum.auto()
    WRONG_STATE = enum.auto()
    SLOW_READER = enum.auto()
    KICKED = enum.auto()
    WORLD_DELETED = enum.auto()
    WORLD_FAILED = enum.auto()
    SHUTDOWN = enum.auto()
    STORAGE = enum.auto()
    CLUSTER = enum.auto()  # the cluster cannot place or keep the world just now; try again
    INTERNAL = enum.auto()
    RESUME_FAILED = enum.auto()  # the connection was lost, and the message says why the session could not go on
    REPLACED = enum.auto()  # its player has a newer session
    WORLD_FULL = enum.auto()  # the world has its max_players
    ISSUER_UNAVAILABLE = enum.auto()  # the key of a signed token cannot be fetched just now; try again


def _explain(subject: str, reason: str, message: str) -> str:
    return f"{subject} ({reason.lower().replace('_', ' ')})" + (f": {message}" if message else "")


class Error(Exception):
    """The base of this package's errors."""


class BacklogError(Error):
    """Unread deliveries outgrew `backlog_bytes` and were discarded. The task itself is not affected."""


class HandlerCancelledError(BaseException):
    """Interrupts a blocking handler's wait, once, when its caller has gone or its serve has ended.

    Like `asyncio.CancelledError` it is no `Exception`, so that a loop that retries does not swallow it.
    """


class SessionError(Error):
    """A session ended, or it or an admin's call was refused."""

    def __init__(
        self,
        reason: EndReason,
        message: str = "",
        code: grpc.StatusCode = grpc.StatusCode.UNKNOWN,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(reason, message, code, metadata)
        self.reason = reason
        self.message = message
        self.code = code
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return _explain("ended or refused", self.reason, self.message)


class TaskError(Error):
    """A task failed or was cancelled. `result` has the rest, such as its frame and an edit's revision."""

    def __init__(self, result: "Result") -> None:
        super().__init__(result)
        self.result = result
        self.reason = result.reason or Reason("UNSPECIFIED")
        self.message = result.message

    def __str__(self) -> str:
        task = f"task {self.result.name!r}" if self.result.name else "task"
        return _explain(f"{task} {'cancelled' if self.result.cancelled else 'failed'}", self.reason, self.message)


class TaskCancelledError(TaskError):
    """The kernel cancelled the task, and `reason` says why. It is no `asyncio.CancelledError`."""


class InvalidError(TaskError):
    """The task is malformed."""


class NotFoundError(TaskError):
    """The task or file that it names does not exist."""


class DuplicateError(TaskError):
    """Its key is in use."""


class LimitError(TaskError):
    """It goes past one of the server's limits."""


class DeniedError(TaskError):
    """The session may not do this."""


class WrongStateError(TaskError):
    """It is not possible in this state, such as a step in a real-time world."""


class TaskTimeoutError(TaskError, TimeoutError):
    """The time of `Task.timeout` passed."""


class RaisedError(TaskError):
    """A `fail` or a `reject` failed it, or the handler of its `call` raised."""


class StorageError(TaskError):
    """Stored data could not be read or written. If `result.damaged` is set, retrying cannot help."""


class ConditionError(TaskError):
    """A `check`, or a fill's `expect`, did not hold."""


class UnavailableError(TaskError):
    """Nobody serves the method of its `call`, or whoever did has stopped."""


FAILURES: Mapping[Reason, type[TaskError]] = {
    Reason.INVALID: InvalidError,
    Reason.NOT_FOUND: NotFoundError,
    Reason.DUPLICATE: DuplicateError,
    Reason.LIMIT: LimitError,
    Reason.DENIED: DeniedError,
    Reason.WRONG_STATE: WrongStateError,
    Reason.TIMEOUT: TaskTimeoutError,
    Reason.RAISED: RaisedError,
    Reason.STORAGE: StorageError,
    Reason.CONDITION: ConditionError,
    Reason.UNAVAILABLE: UnavailableError,
}
