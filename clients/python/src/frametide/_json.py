"""Dicts and lists as JSON text.

The kernel compares that text byte for byte, so equal values must have one spelling in every client: no blanks, sorted
keys, and strings and numbers as JavaScript writes them.
"""

import json
import math
import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, cast

EXACT_INTEGERS = 2**53

_quote = json.JSONEncoder(ensure_ascii=False).encode


def is_large_exact(number: object) -> bool:
    """Reports whether a number is an int, a Fraction or a Decimal beyond where a double holds every integer."""
    is_exact = isinstance(number, numbers.Rational) or (isinstance(number, Decimal) and number.is_finite())
    return is_exact and abs(int(cast(int, number))) > EXACT_INTEGERS


def encode_json(value: Mapping[str, object] | Sequence[object]) -> str:
    try:
        return _encode(value, {})
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None


def decode_json(text: str) -> Any:  # noqa: ANN401 - see Value
    """Returns the text itself if it is beyond Python's parser: another owner's value must not end this session."""
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        return text


def _encode(value: object, path: dict[int, str | int]) -> str:
    """`path` maps the id of each container above the value to the key or index that leads down from it."""
    match value:
        case str():
            return _quote(value)
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int() | numbers.Integral():
            return str(int(value))
        case numbers.Rational() if is_large_exact(value):
            raise ValueError(f"{_place(path)} is {value!r}, which a double would round; send it as an int or a str")
        case float() | numbers.Real():
            if not math.isfinite(value):
                raise ValueError(f"{_place(path)} is {value!r}, and a number must be finite")
            return _encode_float(float(value))
        case Mapping() | Sequence() if not isinstance(value, bytes | bytearray | memoryview):
            if id(value) in path:
                raise ValueError(f"{_place(path)} contains itself")
            text = _encode_object(value, path) if isinstance(value, Mapping) else _encode_array(value, path)
            path.pop(id(value), None)
            return text
    raise TypeError(f"{_place(path)} is of type {type(value).__name__}, which JSON does not have")


def _encode_object(members: Mapping[Any, object], path: dict[int, str | int]) -> str:
    for key in members:
        if not isinstance(key, str):
            raise TypeError(f"{_place(path)} has the key {key!r}, and a key must be a str")
    texts = []
    for key in sorted(members):
        path[id(members)] = key
        texts.append(f"{_quote(key)}:{_encode(members[key], path)}")
    return f"{{{','.join(texts)}}}"


def _encode_array(items: Sequence[object], path: dict[int, str | int]) -> str:
    texts = []
    for index, item in enumerate(items):
        path[id(items)] = index
        texts.append(_encode(item, path))
    return f"[{','.join(texts)}]"


def _encode_float(number: float) -> str:
    if number == 0:
        return "0"
    shortest = repr(number)
    if "e" not in shortest:
        return shortest.removesuffix(".0")
    if 1e-6 <= abs(number) < 1e21:
        return f"{Decimal(shortest):f}"
    return shortest.replace("e-0", "e-")


def _place(path: dict[int, str | int]) -> str:
    return "value" + "".join(f"[{step!r}]" for step in path.values())
