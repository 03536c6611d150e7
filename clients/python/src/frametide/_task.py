"""Tasks as immutable trees of encoded fields, so that starting one only joins bytes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from ._time import Clock, Seconds, Timing, encode_duration
from ._wire import nested, one_line, text, varint
from .v1.task_pb2 import TaskSpec

ID_TAG = b"\x08"  # of TaskSpec.id

_CHILD_FIELD = 1  # in the message of every group but IfElse and Spawn
_NEEDS_ID = frozenset({"promise", "watch", "listen", "load_chunks", "view", "load_asset", "load_scene"})
_NO_OPTIONS: Mapping[str, Any] = {}
_SHOWN_TASKS = 16  # in a repr


class Task:
    """Describes a wait, an action, a load, or a tree of them. Make one with a function such as `delay`.

    It is immutable: its methods return a changed copy, and it can be started any number of times, from any thread.
    Tasks that describe the same thing are equal. One can be pickled unless it names a handle.
    """

    __slots__ = ("_encoded_options", "_node", "_options")

    def __init__(self, node: "Node") -> None:
        self._node = node
        self._options = _NO_OPTIONS
        self._encoded_options = b""

    def named(self, name: str) -> "Task":
        """Labels the task in results, errors, deliveries and reports."""
        return self._with(name=text("a name", name))

    def at(self, timing: Timing) -> "Task":
        """Sets where in the frame its waits end. Tasks below it inherit that. The default is `UPDATE`."""
        return self._with(timing=Timing(timing))

    def on(self, clock: Clock) -> "Task":
        """Sets the clock of its delays and periods. Tasks below it inherit that. The default is `SCALED`."""
        return self._with(clock=Clock(clock))

    def timeout(self, seconds: Seconds, clock: Clock = Clock.UNSCALED) -> "Task":
        """Stops the task and fails it with `TaskTimeoutError` after this long, by default in a paused world too."""
        return self._with(timeout=encode_duration(seconds), timeout_clock=Clock(clock))

    def in_scope(self, scope: str) -> "Task":
        """Puts a root in a scope of its session, whose tasks are cancelled or slowed together."""
        return self._with(scope=text("a scope", scope))

    def keyed(self, key: str) -> "Task":
        """Makes a root fail with `DuplicateError` if its session is running another with this key."""
        return self._with(key=text("a key", key), replace=False)

    def replacing(self, key: str) -> "Task":
        """Like `keyed`, but cancels the other task with `Reason.REPLACED` and takes its place."""
        return self._with(key=text("a key", key), replace=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Task):
            return NotImplemented
        return self._node.owner is other._node.owner and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __deepcopy__(self, memo: object) -> "Task":
        return self

    def __repr__(self) -> str:
        return self._describe(iter(range(_SHOWN_TASKS, 0, -1)))

    def _identity(self) -> bytes:
        """Each node keeps its digest, so that shared subtrees are visited once."""
        node = self._node
        if not node.digest:
            below = [child._identity() for child in node.children]
            content = repr((node.kind, node.encoded, node.reports_each, node.child_fields, below))
            node.digest = hashlib.sha256(content.encode()).digest()
        return node.digest + self._encoded_options

    def _describe(self, room: Iterator[int]) -> str:
        """Each task below takes an item of `room`, and is left out if there is none."""
        node = self._node
        content = getattr(TaskSpec.FromString(own_fields(self)), node.kind)
        options = TaskSpec.FromString(self._encoded_options)
        options.ClearField("name")
        words = [node.kind, repr(self._name) if self._name else "", one_line(content), one_line(options)]
        shown = [child._describe(room) for child, _ in zip(node.children, room, strict=False)]
        words += shown if len(shown) == len(node.children) else [*shown, "..."]
        return f"<Task {' '.join(filter(None, words))}>"

    @property
    def _name(self) -> str:
        name: str = self._options.get("name", "")
        return name

    @property
    def _scope(self) -> str:
        scope: str = self._options.get("scope", "")
        return scope

    def _with(self, **options: object) -> "Task":
        task = Task(self._node)
        task._options = {**self._options, **options}
        task._encoded_options = TaskSpec(**task._options).SerializeToString()
        return task


@dataclass(slots=True)
class Node:
    """A task without its options, and what starting it needs to know without walking it."""

    kind: str  # the field of TaskSpec
    encoded: bytes  # that field; with children, its message without them
    children: tuple[Task, ...] = ()
    reports_each: bool = False
    child_fields: tuple[int, ...] = ()  # of each child, if they differ from _CHILD_FIELD
    path: str = ""  # of its asset
    owner: object = None  # the session whose handles the tree names, if any
    tasks: int = 1
    depth: int = 1
    size: int = 0  # at most what the tasks below it take on the wire
    has_parts: bool = False
    has_view: bool = False
    has_meshes_only: bool = False  # said of that view
    digest: bytes = b""  # once it has been compared


@dataclass(frozen=True, slots=True)
class Part:
    """A task that has an id: a root, or one below it that delivers something or can be resolved."""

    id: int
    kind: str
    name: str
    path: str
    index: int | None = None  # its place in its when_each


def leaf(kind: str, content: object, *, owner: object = None, path: str = "") -> Task:
    fields: dict[str, Any] = {kind: content}
    return Task(Node(kind, TaskSpec(**fields).SerializeToString(), path=path, owner=owner, has_view=kind == "view"))


def group(
    kind: str,
    rest: Message,
    children: tuple[Task, ...],
    *,
    reports_each: bool = False,
    child_fields: tuple[int, ...] = (),
) -> Task:
    """`rest` is the group's message without its tasks."""
    if not children:
        return leaf(kind, rest)
    node = Node(kind, rest.SerializeToString(), children, reports_each, child_fields, has_parts=reports_each)
    for child in children:
        below = checked(child)._node
        if below.owner is not None:
            check_owner(node.owner, below.owner)
            node.owner = below.owner
        if below.has_view and node.has_view:
            raise ValueError("the task has several views; start each on its own")
        node.tasks += below.tasks
        node.depth = max(node.depth, below.depth + 1)
        node.size += below.size + len(below.encoded) + len(child._encoded_options)
        node.has_parts = node.has_parts or below.has_parts or _needs_id(child)
        node.has_view = node.has_view or below.has_view
        node.has_meshes_only = node.has_meshes_only or below.has_meshes_only
    if kind == "spawn":  # Its tasks are the world's, and deliver nothing to the session.
        node.has_parts = node.has_view = False
    return Task(node)


def checked(task: Task) -> Task:
    if isinstance(task, Task):
        return task
    hint = ""
    if hasattr(task, "_root"):
        hint = "; to wait for a task that has started, use ref(handle)"
    elif hasattr(task, "__iter__") and not isinstance(task, str):
        hint = "; unpack several with *"
    raise TypeError(f"expected a Task, not {type(task).__name__}{hint}")


def check_owner(named: object, owner: object) -> None:
    if named is not None and named is not owner:
        raise ValueError("the task names a handle of another session; sessions share only variables, calls and signals")


def _needs_id(task: Task) -> bool:
    # A repeat's id costs an event a round, which is of use only if the caller can tell whose it is.
    return task._node.kind in _NEEDS_ID or (task._node.kind == "repeat" and task._name != "")


def own_fields(task: Task) -> bytes:
    """Returns a task's TaskSpec without the tasks below it."""
    node = task._node
    if not node.children:
        return task._encoded_options + node.encoded
    return task._encoded_options + nested(TaskSpec.DESCRIPTOR.fields_by_name[node.kind].number, node.encoded)


def encode(task: Task, ids: Iterator[int] | None, parts: list[Part]) -> bytes:
    """Returns a TaskSpec without its own id. Tasks below it that need one take it from ids, and go in parts."""
    node = task._node
    if not node.children:
        return task._encoded_options + node.encoded
    if node.kind == "spawn":
        ids = None
    fields = [node.encoded]
    for index, child in enumerate(node.children):
        spec = b""
        if ids is not None and node.has_parts and (node.reports_each or _needs_id(child)):
            place = index if node.reports_each else None
            parts.append(Part(next(ids), child._node.kind, child._name, child._node.path, place))
            spec = ID_TAG + varint(parts[-1].id)
        field = node.child_fields[index] if node.child_fields else _CHILD_FIELD
        fields.append(nested(field, spec + encode(child, ids, parts)))
    return task._encoded_options + nested(TaskSpec.DESCRIPTOR.fields_by_name[node.kind].number, b"".join(fields))
