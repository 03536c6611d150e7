"""Measuring a task against a request's limits, and saying how much of it would fit."""

from collections.abc import Iterator, Sequence

from google.protobuf.message import Message

from ._task import Task, encode, own_fields
from ._wire import nested
from .v1.chunk_pb2 import Fill
from .v1.task_pb2 import TaskSpec


def messages_in(item: Task | Message) -> int:
    """Counts protobuf messages. It decodes each task apart, since protobuf refuses deep nesting."""
    if isinstance(item, Task):
        return messages_in(TaskSpec.FromString(own_fields(item))) + sum(map(messages_in, item._node.children))
    count = 1
    for field, content in item.ListFields():
        if field.message_type is not None:
            count += messages_in(content) if isinstance(content, Message) else sum(map(messages_in, content))
    return count


def advice(task: Task, excess_bytes: int, excess_messages: int) -> str:
    """Returns a clause about the tree's longest list, or nothing if shortening that would not help."""
    noun, items = max(_lists(task), key=lambda found: len(found[1]))
    for fitting in range(len(items) - 1, 0, -1):
        item = items[fitting]
        excess_bytes -= len(nested(1, encode(item, None, []) if isinstance(item, Task) else item.SerializeToString()))
        excess_messages -= messages_in(item)
        if excess_bytes <= 0 and excess_messages <= 0:
            return f"; the first {fitting} of its {len(items)} {noun} fit"
    return ""


def _lists(task: Task) -> Iterator[tuple[str, Sequence[Task] | Sequence[Fill]]]:
    node = task._node
    if node.kind == "edit":
        yield "fills", TaskSpec.FromString(node.encoded).edit.fills
    else:
        yield "tasks", () if node.child_fields else node.children  # The branches of an if_else are no list.
    for child in node.children:
        yield from _lists(child)
