"""Tasks on their way to the server."""

from collections import deque
from collections.abc import Iterator, Mapping

from ._errors import LimitError, Reason
from ._fit import advice, messages_in
from ._result import Result
from ._task import Part, Task, encode
from ._waiting import Notifier
from ._wire import nested
from .v1.kernel_pb2 import SessionRequest

_TASKS_FIELD = 2  # of SessionRequest
_OUT_OF_TURN = SessionRequest(out_of_turn=True).SerializeToString()
_ENVELOPE_BYTES = 32  # covers what a request adds to a lone task: its tag, length and id, an ack and out_of_turn
_REFUSAL_BYTES = 64  # covers what a reply that fails a call adds to its message
_MOST_MEASURED_BYTES = 16 << 20  # A tree that is further over the limit is refused without being encoded.

FULL_BYTES = 4 << 20  # a call that can wait does so
MOST_BYTES = 64 << 20  # a call that cannot is refused; cancellations and refusals never are: a task or call has one


def over_limit(task: Task, message: str) -> LimitError:
    return LimitError(Result(task._name, reason=Reason.LIMIT, message=message))


class Limits:
    """The server's limits whose breach by a request would end the session, where it should fail only one task."""

    def __init__(self, limits: Mapping[str, int]) -> None:
        self._bytes = limits.get("max-request-bytes", 1 << 20)
        self._messages = limits.get("max-request-messages", 1 << 16)
        self._tasks = limits.get("max-tree-tasks", 1 << 14)
        self._depth = limits.get("max-tree-depth", 32)
        self._too_many_bytes = f"the task does not fit a request of {self._bytes} bytes (max-request-bytes)"
        self._too_many_messages = f"the task takes over {self._messages} protobuf messages (max-request-messages)"
        # Up to this size tasks are sure to fit one request: a message takes at least two bytes.
        self.batch_bytes = min(self._bytes, 2 * self._messages) - _ENVELOPE_BYTES
        self.message_bytes = min(limits.get("max-value-bytes", 1 << 16), self._bytes - _ENVELOPE_BYTES - _REFUSAL_BYTES)

    def encode(self, task: Task, ids: Iterator[int], parts: list[Part]) -> bytes:
        node = task._node
        # These come first, since sharing subtrees makes a tree of any size cheap to build.
        if node.tasks > self._tasks:
            raise over_limit(task, f"the tree has more than {self._tasks} tasks (max-tree-tasks)")
        if node.depth > self._depth:
            raise over_limit(task, f"the tree is more than {self._depth} tasks deep (max-tree-depth)")
        if node.size > _MOST_MEASURED_BYTES + self._bytes:
            raise over_limit(task, self._too_many_bytes)
        spec = encode(task, ids, parts)
        if len(spec) > self.batch_bytes:
            self._check_size(task, len(spec))
        return spec

    def _check_size(self, task: Task, size: int) -> None:
        excess_bytes = size + _ENVELOPE_BYTES - self._bytes
        excess_messages = 1 + messages_in(task) - self._messages
        if excess_bytes > 0 or excess_messages > 0:
            problem = self._too_many_bytes if excess_bytes > 0 else self._too_many_messages
            raise over_limit(task, problem + advice(task, excess_bytes, excess_messages))


class Outbox:
    """Whatever is started while the sender is busy shares a request, so batching needs no timer. Needs the lock."""

    def __init__(self) -> None:
        self.size = 0
        self.filled = Notifier()
        self.drained = Notifier()
        self._batches: deque[bytearray] = deque()
        self._sealed = False  # Nothing may join the last batch.

    def add(self, spec: bytes, batch_bytes: int, turn_is_open: bool | None = None) -> None:
        """Adds a task. A participant says whether its turn is open; if so, the task goes with the turn's end."""
        field = nested(_TASKS_FIELD, spec)
        self._append(field + _OUT_OF_TURN if turn_is_open is False else field, batch_bytes)
        if not turn_is_open or len(self._batches) > 1 or self.size >= FULL_BYTES:
            self.filled.fire()

    def seal(self, ending: SessionRequest, batch_bytes: int) -> None:
        """Adds the end of a turn or of the session, which follows the tasks of its request."""
        self._append(ending.SerializeToString(), batch_bytes)
        self._sealed = True
        self.filled.fire()

    def take(self) -> bytes:
        """Returns the tasks of the next request, encoded."""
        batch = bytes(self._batches.popleft()) if self._batches else b""
        self.size = self.size - len(batch) if self._batches else 0  # Ctrl-C may have left a task uncounted.
        if self.size < FULL_BYTES:
            self.drained.fire()
        return batch

    def abandon(self) -> None:
        self._batches.clear()
        self.size = 0
        self.filled.fire()
        self.drained.fire()

    def _append(self, fields: bytes, batch_bytes: int) -> None:
        if self._batches and not self._sealed and len(self._batches[-1]) + len(fields) <= batch_bytes:
            self._batches[-1] += fields
        else:
            self._batches.append(bytearray(fields))
        self._sealed = False
        self.size += len(fields)
