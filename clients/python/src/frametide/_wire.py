"""Values and numbers as the contract has them, and the little protobuf that joins encoded messages."""

import math
import numbers
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from google.protobuf import text_format
from google.protobuf.message import Message

from ._json import EXACT_INTEGERS, decode_json, encode_json, is_large_exact
from .v1 import value_pb2

if TYPE_CHECKING:
    # As for json.loads. A program that handles only the other kinds of value then needs no case for this one.
    _Json: TypeAlias = Any
else:
    _Json = dict | list

Value: TypeAlias = bool | int | float | str | bytes | _Json | None
Sendable: TypeAlias = bool | int | float | str | bytes | Mapping[str, object] | Sequence[object] | None

_LINE_CHARACTERS = 200


def encode_value(value: Sendable) -> value_pb2.Value:
    match value:
        case None:
            return value_pb2.Value()
        case bool():
            return value_pb2.Value(flag=value)
        case str():
            return value_pb2.Value(text=value)
        case bytes() | bytearray() | memoryview():
            return value_pb2.Value(data=bytes(value))
        case Mapping() | Sequence():
            return value_pb2.Value(json=encode_json(value))
        case float() | int() | numbers.Real():
            return value_pb2.Value(number=finite(value))
    raise TypeError(f"a value is None, a bool, a number, a str, bytes, a dict or a list, not {type(value).__name__}")


def encode_optional_value(value: Sendable) -> value_pb2.Value | None:
    return None if value is None else encode_value(value)


def decode_value(value: value_pb2.Value) -> Value:
    kind = value.WhichOneof("kind")
    if kind == "number":
        number = value.number
        return int(number) if number.is_integer() and abs(number) <= EXACT_INTEGERS else number
    if kind == "json":
        return decode_json(value.json)
    content: Value = None if kind is None else getattr(value, kind)
    return content


def decode_variables(variables: Iterable[value_pb2.Variable]) -> dict[str, Value]:
    return {variable.name: decode_value(variable.value) for variable in variables}


def finite(number: float) -> float:
    if not isinstance(number, float) and is_large_exact(number):
        raise ValueError("the kernel's numbers are doubles, which would round an int beyond 2**53; send it as a str")
    if not math.isfinite(number):
        raise ValueError(f"a number must be finite, not {number!r}")
    return float(number)


def whole(what: str, number: int, low: int = 0, high: int = 2**64 - 1) -> int:
    try:
        number = operator.index(number)
    except TypeError:
        raise TypeError(f"{what} must be an int, not {number!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{what} must be {f'at least {low}' if number < low else f'at most {high}'}, not {number}")
    return number


def text(what: str, value: str) -> str:
    """Protobuf would take None for a field that is left out, and bytes for a string."""
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {value!r}")
    return value


def check_keywords(function: str, given: Iterable[str], known: Collection[str]) -> None:
    """Python's own message would name the private function that the keywords were passed on to."""
    for name in given:
        if name not in known:
            raise TypeError(f"{function} has no keyword {name!r}; it has {', '.join(sorted(known))}")


def one_line(content: object) -> str:
    """Writes a message or a field for a repr, clipped if it is long."""
    is_message = isinstance(content, Message)
    line = text_format.MessageToString(cast(Message, content), as_one_line=True) if is_message else repr(content)
    return line if len(line) <= _LINE_CHARACTERS else line[:_LINE_CHARACTERS] + "..."


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def nested(field: int, message: bytes) -> bytes:
    """Returns an encoded message as a field of another."""
    size = len(message)
    if field < 16 and size < 0x80:
        return b"%c%c%b" % (field << 3 | 2, size, message)
    return varint(field << 3 | 2) + varint(size) + message
