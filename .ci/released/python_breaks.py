"""Prints the changes between two source folders of the Python client that would break a user's program."""

import sys
from collections.abc import Iterator

import griffe


def load(folder: str) -> griffe.Object | griffe.Alias:
    return griffe.load("frametide", search_paths=[folder], resolve_aliases=True, allow_inspection=False)


def matters(breakage: griffe.Breakage) -> bool:
    path = breakage.obj.path
    if path.startswith("frametide.testing.plugin."):
        return False  # Only pytest calls these, and python.sh asks it for the fixtures and options.
    if path.startswith("frametide.v1."):
        return breakage.kind is griffe.BreakageKind.OBJECT_REMOVED  # The rest is generated, and buf checks its source.
    # An attribute's value is the text of an expression, which any refactoring may change.
    return breakage.kind is not griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE


def breaks(before: str, after: str) -> Iterator[str]:
    for breakage in filter(matters, griffe.find_breaking_changes(load(before), load(after))):
        parameter = breakage.old_value or breakage.new_value
        suffix = f"({parameter.name})" if isinstance(parameter, griffe.Parameter) else ""
        yield f"{breakage.obj.path}{suffix}: {breakage.kind.value}"


if __name__ == "__main__":
    for line in breaks(*sys.argv[1:]):
        print(line)
