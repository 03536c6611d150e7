"""A world's report, in words for a failed test."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence

from .._world import OwnerReport, Report, TaskReport

_MOST_LISTED = 20  # tasks side by side, to keep a report readable
_MOST_VARIABLES = 50


def describe_running(report: Report, owners: Iterable[OwnerReport]) -> str:
    """Says what each task of some owners waits for. It is empty if they have none."""
    lines = [line for owner in owners if owner.live_tasks for line in _describe_owner(owner)]
    if not lines:
        return ""
    if report.truncated:
        lines.append(f"  ({report.live_tasks} tasks in all)")
    return "\n".join([f"still running after frame {_frame(report)}:", *lines])


def describe_world(report: Report) -> str:
    lines = [describe_running(report, report.owners) or f"nothing is running after frame {_frame(report)}"]
    if report.variables:
        lines.append("variables:")
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    lines += [f"  {name} = {short.repr(report.variables[name])}" for name in sorted(report.variables)[:_MOST_VARIABLES]]
    if len(report.variables) > _MOST_VARIABLES:
        lines.append(f"  and {len(report.variables) - _MOST_VARIABLES} more")
    if lockstep := report.config.lockstep:
        lines.append(f"lockstep seed {lockstep.seed}; FRAMETIDE_SEED={lockstep.seed} runs only that one of many seeds")
    return "\n".join(lines)


def _frame(report: Report) -> int:
    return report.time.frame if report.time else 0


def _describe_owner(owner: OwnerReport) -> list[str]:
    put_off = f" (put off: {owner.waiting_for})" if owner.waiting_for else ""
    return [f"  session {owner.client_name!r}{put_off}", *_describe(owner.tasks, 0)]


def _describe(tasks: Sequence[TaskReport], depth: int) -> Iterator[str]:
    indent = "  " * (2 + depth)
    for task in tasks[:_MOST_LISTED]:
        name = f" {task.name!r}" if task.name else ""
        scope = f" in scope {task.scope!r}" if task.scope and depth == 0 else ""
        yield f"{indent}{task.kind}{name}{scope}, started in frame {task.started_frame}, waits for {task.waiting_for}"
        yield from _describe(task.children, depth + 1)
    if len(tasks) > _MOST_LISTED:
        yield f"{indent}and {len(tasks) - _MOST_LISTED} more"
