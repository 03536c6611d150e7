"""Tasks over a world's variables, and conditions on them."""

import logging
import re
from typing import NoReturn

from ._task import Task, group, leaf
from ._wire import Sendable, encode_optional_value, encode_value, finite, one_line, text
from .v1 import task_pb2

_log = logging.getLogger("frametide")
_COMPARISON = re.compile(r"[<>=!]=|\s[<>]\s")


class Condition:
    """One test of one variable. It is immutable, and `~` negates it. Make one with `var`."""

    __slots__ = ("_spec",)

    def __init__(self, spec: task_pb2.Condition) -> None:
        self._spec = spec

    def equals(self, value: Sendable) -> "Condition":
        """Tests instead that the variable has this kind and content."""
        return self._testing(task_pb2.Condition(equal_to=encode_value(value)))

    def at_least(self, number: float) -> "Condition":
        """Tests instead that the variable is a number, and this or more."""
        return self._testing(task_pb2.Condition(at_least=finite(number)))

    def at_most(self, number: float) -> "Condition":
        """Tests instead that the variable is a number, and this or less."""
        return self._testing(task_pb2.Condition(at_most=finite(number)))

    def __invert__(self) -> "Condition":
        spec = task_pb2.Condition()
        spec.CopyFrom(self._spec)
        spec.negate = not spec.negate
        return Condition(spec)

    def __eq__(self, other: object) -> bool:
        return self._spec == other._spec if isinstance(other, Condition) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._spec.variable, self._spec.WhichOneof("test"), self._spec.negate))

    def __reduce__(self) -> tuple[object, ...]:
        return Condition, (self._spec,)

    def __repr__(self) -> str:
        return f"<Condition {one_line(self._spec)}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("only the kernel can test a condition; negate it with ~, and pass it to wait_until or check")

    def _testing(self, spec: task_pb2.Condition) -> "Condition":
        if self._spec.WhichOneof("test"):
            name = f"var({self._spec.variable!r})"
            spelling = f"sequence(check({name}.at_least(low)), check({name}.at_most(high)))"
            raise ValueError(f"a condition has one test; for a range, use two tasks: {spelling}")
        spec.variable, spec.negate = self._spec.variable, self._spec.negate
        return Condition(spec)


def var(variable: str) -> Condition:
    """Holds if the variable has a value other than false, zero and empty."""
    return Condition(task_pb2.Condition(variable=_name(variable)))


def _name(variable: str) -> str:
    return text("a variable's name", variable)


def _condition(condition: Condition | str) -> Condition:
    if isinstance(condition, str):
        if _COMPARISON.search(condition):
            _log.warning("%r is taken as a variable's name; to compare, write var(name).at_least(number)", condition)
        return var(condition)
    if not isinstance(condition, Condition):
        raise TypeError(f"expected a variable's name or a condition such as var('hp').equals(0), not {condition!r}")
    return condition


def _assignment(variable: str, value: Sendable) -> task_pb2.SetVariable:
    return task_pb2.SetVariable(variable=_name(variable), value=encode_optional_value(value))


def get(variable: str) -> Task:
    """Reads a variable of the world. A missing one gives None."""
    return leaf("get", _name(variable))


def set(variable: str, value: Sendable) -> Task:  # noqa: A001 - it is used as frametide.set
    """Writes a variable of the world. None removes it."""
    return leaf("set", _assignment(variable, value))


def hold(variable: str, value: Sendable = True) -> Task:
    """Writes a variable and runs until it is cancelled: a presence that cannot outlive its session.

    Then it removes the variable, unless that has been written since. It is no lock, since it overwrites another
    holder's value: for a lock, `check` the variable first, in one `sequence`.
    """
    return leaf("hold", _assignment(variable, value))


def add(variable: str, amount: float = 1) -> Task:
    """Adds to a number variable, where a missing one counts as 0. Its value is the sum."""
    return leaf("add", task_pb2.AddVariable(variable=_name(variable), amount=finite(amount)))


def watch(prefix: str = "") -> Task:
    """Delivers the variables whose names begin with this to `Handle.changes`, until it is cancelled."""
    if text("a prefix", prefix).endswith("*"):
        _log.warning("watch takes a prefix, so the star in %r is part of a name; leave it out", prefix)
    return leaf("watch", task_pb2.Watch(prefix=prefix))


def wait_changed(variable: str) -> Task:
    """Waits until a write changes a variable. Its value is the variable's when it ends."""
    return leaf("wait_changed", task_pb2.WaitChanged(variable=_name(variable)))


def wait_until(condition: Condition | str) -> Task:
    """Waits until a condition holds at a turn of the task's timing. Its value is the variable's at that moment."""
    return leaf("wait_until", _condition(condition)._spec)


def wait_while(condition: Condition | str) -> Task:
    """Unity's name for `wait_until` with the opposite condition."""
    return wait_until(~_condition(condition))


def check(condition: Condition | str) -> Task:
    """Succeeds at once if a condition holds, and otherwise fails with `ConditionError`.

    In a `transaction`, it guards the writes.
    """
    return leaf("check", _condition(condition)._spec)


def if_else(condition: Condition | str, then: Task | None = None, otherwise: Task | None = None) -> Task:
    """Tests a condition as it starts, runs one branch, and ends as that does. `Result.index` is 0 or 1.

    A branch that is left out succeeds at once. Unlike `fallback`, it hides no failure.
    """
    fields = task_pb2.IfElse.THEN_FIELD_NUMBER, task_pb2.IfElse.OTHERWISE_FIELD_NUMBER
    branches = {field: task for field, task in zip(fields, (then, otherwise), strict=True) if task is not None}
    rest = task_pb2.IfElse(condition=_condition(condition)._spec)
    return group("if_else", rest, tuple(branches.values()), child_fields=tuple(branches))
