import json
import math
import random
import struct
from types import MappingProxyType

import pytest

import frametide as ft
from frametide._task import leaf
from frametide._wire import encode_value
from frametide.v1.value_pb2 import Value


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"b": [1, True, None], "a": {"z": "", "y": ()}}, '{"a":{"y":[],"z":""},"b":[1,true,null]}'),
        (MappingProxyType({"k": (1, 2)}), '{"k":[1,2]}'),
        (['é<"\\\n\x01'], '["é<\\"\\\\\\n\\u0001"]'),
        ([1.0, -0.0, 0.1, -2.5, 2**60], "[1,0,0.1,-2.5,1152921504606846976]"),
        ([1e16, 1e21, 1.5e-5, 1e-6, 1e-7, 1e-10], "[10000000000000000,1e+21,0.000015,0.000001,1e-7,1e-10]"),
        ([ft.Clock.REAL, ft.Reason.LIMIT], '[3,"LIMIT"]'),
    ],
)
def test_a_value_has_the_spelling_of_the_other_clients(value, text):
    assert encode_value(value).json == text


def test_every_double_survives():
    doubles = struct.unpack("5000d", random.Random(1).randbytes(40_000))
    numbers = [n for n in doubles if math.isfinite(n)] + [1.234567890123456 * 10.0**e for e in range(-9, 25)]
    assert json.loads(encode_value(numbers).json, parse_int=float) == numbers


def cycle():
    value = {"bag": []}
    value["bag"].append(value)
    return value


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ({"a": [1], "bag": [0, math.nan]}, ValueError, "value['bag'][1] is nan"),
        ([[], b"x"], TypeError, "value[1] is of type bytes"),
        ({"a": {1}}, TypeError, "value['a'] is of type set"),
        ([{1: 2}], TypeError, "value[0] has the key 1"),
        (cycle(), ValueError, "value['bag'][0] contains itself"),
        (nested(5000), ValueError, "the value is nested too deeply"),
    ],
    ids=range(6),
)
def test_what_is_not_json_is_refused_with_its_place(value, error, message):
    with pytest.raises(error) as caught:
        ft.set("x", value)
    assert str(caught.value).startswith(message)


def test_a_container_may_appear_twice():
    twice = [1]
    assert encode_value([twice, twice]).json == "[[1],[1]]"


def test_dicts_and_lists_come_back_everywhere(world):
    bag = {"ore": 1, "tools": ["pick"]}
    world.run(ft.set("bag", bag))
    assert world.run(ft.get("bag")).value == bag
    assert world.run(ft.inspect(variables="")).report.variables == {"bag": bag}
    with world.start(ft.watch()) as watch:
        assert next(watch.changes()).variables == {"bag": bag}
    world.run(ft.check(ft.var("bag").equals({"tools": ("pick",), "ore": 1.0})))


def test_json_beyond_the_parser_arrives_as_text(world):
    text = f"[{'9' * 5000}]"
    assert world.run(leaf("done", Value(json=text))).value == text


def test_unread_json_counts_towards_the_backlog(connect):
    session = connect(backlog_bytes=20_000)
    watch = session.start(ft.watch())
    session.run(ft.sequence(*(ft.sequence(ft.set("x", [str(i) * 9000]), ft.next_frame()) for i in range(6))))
    with pytest.raises(ft.BacklogError):
        next(watch.changes())
