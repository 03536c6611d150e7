import copy
import logging
import math
import pickle
from datetime import timedelta
from fractions import Fraction

import pytest

import frametide as ft
from frametide.testing import Server
from frametide.v1 import event_pb2, task_pb2, world_pb2


def test_the_first_example(session):
    assert session.run(ft.when_any(ft.delay(5), ft.delay(0.05))).index == 1


@pytest.mark.parametrize(
    ("seconds", "frames"),
    [(1, 60), (0.3, 18), (1 / 60, 1), (7 / 60, 7), (0.1 + 0.2, 18), (3600, 216_000), (timedelta(minutes=1), 3600)],
)
def test_a_float_of_seconds_is_never_a_frame_late(world, seconds, frames):
    assert world.run(ft.delay(seconds)).frame == frames


@pytest.mark.parametrize("value", [None, True, False, 0, -7, 2**53, 0.5, 1e300, "", "é\0😀", b"", b"\xff"])
def test_a_value_comes_back_as_it_went(world, value):
    result = world.run(ft.sequence(ft.set("v", value), ft.check(ft.var("v").equals(value)), ft.get("v")))
    assert (result.value, type(result.value)) == (value, type(value))


def test_other_numbers_and_buffers_are_values(world):
    group = world.run(ft.when_all(ft.done(Fraction(1, 4)), ft.done(bytearray(b"a")), ft.done(3.0)))
    assert [result.value for result in group.results] == [0.25, b"a", 3]


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: ft.delay(-1), ValueError, "from 0"),
        (lambda: ft.delay(math.inf), ValueError, "from 0"),
        (lambda: ft.delay(math.nan), ValueError, "NaN"),
        (lambda: ft.delay("1s"), TypeError, "seconds or a timedelta"),
        (lambda: ft.delay(None), TypeError, "seconds or a timedelta"),
        (lambda: ft.delay_frames(1.5), TypeError, "frames must be an int"),
        (lambda: ft.delay_frames(-1), ValueError, "at least 0"),
        (lambda: ft.repeat(ft.next_frame(), rounds=0), ValueError, "rounds must be at least 1"),
        (lambda: ft.done(2**53 + 1), ValueError, "would round"),
        (lambda: ft.done({1}), TypeError, "not set"),
        (lambda: ft.call(None), TypeError, "a method must be a str"),
        (lambda: ft.emit(b"chat"), TypeError, "a topic must be a str"),
        (lambda: ft.if_else(True, ft.done()), TypeError, "a condition such as"),
        (lambda: ft.if_else("flag", otherwise="x"), TypeError, "expected a Task"),
        (lambda: ft.ticker(1, missed="skip"), ValueError, "not a valid Missed"),
        (lambda: ft.add("n", math.inf), ValueError, "finite"),
        (lambda: ft.get(None), TypeError, "must be a str"),
        (lambda: ft.get("\ud800"), ValueError, "surrogate|UTF-8"),
        (lambda: ft.when_all([ft.done()]), TypeError, r"unpack several with \*"),
        (lambda: ft.ref(ft.done()), TypeError, "session.start"),
        (lambda: ft.wait_until(ft.var("hp") == 0), TypeError, "equals"),
        (lambda: not ft.var("hp"), TypeError, "~"),
        (lambda: ft.var("hp").at_least(1).at_most(5), ValueError, "one test"),
        (lambda: ft.when_all(ft.open_view(), ft.open_view()), ValueError, "several views"),
        (lambda: ft.repeat(ft.sequence(ft.open_view())), ValueError, "cannot be repeated"),
        (lambda: ft.load_chunks(cubes=False), ValueError, "cubes, a mesh or both"),
        (lambda: ft.get_cube((0.5, 0, 0)), TypeError, "coordinate must be an int"),
        (lambda: ft.get_cube((2**31, 0, 0)), ValueError, "at most"),
        (lambda: ft.prisms(ft.Cut.X_PLUS_Y, 4096, 0), ValueError, "at most 4095"),
    ],
)
def test_a_bad_argument_is_refused_where_it_is_given(build, error, words):
    with pytest.raises(error, match=words):
        build()


@pytest.mark.parametrize(
    ("ours", "contract", "prefix"),
    [
        (ft.Timing, task_pb2.Timing, "TIMING_"),
        (ft.Clock, task_pb2.Clock, "CLOCK_"),
        (ft.Missed, task_pb2.Missed, "MISSED_"),
        (ft.Terrain, world_pb2.TerrainKind, "TERRAIN_KIND_"),
    ],
)
def test_enums_match_the_contract(ours, contract, prefix):
    assert {prefix + m.name: m for m in ours if m} == {name: n for name, n in contract.items() if n}


def test_reasons_match_the_contract_and_admit_newer_ones():
    assert [f"REASON_{reason}" for reason in ft.Reason] == event_pb2.Reason.keys()[1:]
    assert ft.EndReason("NEWER") == "NEWER"


def test_methods_leave_the_task_as_it_was(world):
    plain = ft.next_frame()
    late = plain.named("a").at(ft.Timing.LAST_UPDATE).timeout(0.5).timeout(9).named("b")
    assert (world.run(late).name, world.run(late).timing) == ("b", ft.Timing.LAST_UPDATE)
    assert (world.run(plain).name, world.run(plain).timing) == ("", ft.Timing.UPDATE)


def test_unitys_names(world):
    assert world.run(ft.wait_for_end_of_frame()).timing == ft.Timing.LAST_POST_LATE_UPDATE
    assert world.run(ft.wait_for_fixed_update()).timing == ft.Timing.LAST_FIXED_UPDATE
    world.run(ft.set_time_scale(0))
    assert world.run(ft.when_any(ft.wait_for_seconds(0.1), ft.wait_for_seconds_realtime(1))).index == 1
    assert world.run(ft.when_any(ft.wait_until("x"), ft.wait_while("x"))).index == 1


def test_bounds_and_periods(world):
    counting = world.start(ft.every(0.5, ft.add("hp", -1), rounds=5))
    assert world.run(ft.wait_until(ft.var("hp").at_most(-3))).value == -3
    world.step_until(counting)
    assert world.run(ft.fallback(ft.check(ft.var("hp").at_least(-4)), ft.inspect(variables="h"))).report.variables == {
        "hp": -5
    }


def test_a_timeout_on_the_scaled_clock(world):
    world.run(ft.set_time_scale(0.5))
    with pytest.raises(TimeoutError) as caught:
        world.run(ft.promise().timeout(1, ft.Clock.SCALED))
    assert caught.value.result.frame == 120


@pytest.mark.parametrize(
    ("task", "error"),
    [
        (ft.when_any(), ft.InvalidError),
        (ft.load_asset("missing"), ft.NotFoundError),
        (ft.load_chunks(radius=99), ft.LimitError),
        (ft.step(), ft.WrongStateError),
        (ft.promise().timeout(0), ft.TaskTimeoutError),
        (ft.fail("boom"), ft.RaisedError),
        (ft.check("never"), ft.ConditionError),
    ],
)
def test_each_failure_has_its_class(session, task, error):
    with pytest.raises(error) as caught:
        session.run(task.named("job"))
    assert str(caught.value).startswith("task 'job' failed (")
    for twin in copy.copy(caught.value), pickle.loads(pickle.dumps(caught.value)):
        assert (type(twin), str(twin), twin.reason) == (error, str(caught.value), caught.value.reason)


def test_a_promise_is_found_anywhere_in_its_tree(world):
    tree = ft.sequence(ft.next_frame(), ft.when_any(ft.delay(9), ft.promise()))
    first, second, root = world.start(tree), world.start(tree), world.start(ft.promise())
    world.step()
    world.run(ft.when_all(ft.resolve(first, "yes"), ft.reject(second, "no"), ft.resolve(root)))
    assert (first.result().value, root.result().value) == ("yes", None)
    with pytest.raises(ft.RaisedError, match="no"):
        second.result()
    with world.start(ft.when_all(ft.promise(), ft.promise())) as two, pytest.raises(ValueError, match="several"):
        ft.resolve(two)


def test_a_handle_belongs_to_its_session(world):
    mine, other = world.start(ft.done()), world.join()
    with pytest.raises(ValueError, match="another session"):
        other.start(ft.sequence(ft.ref(mine)))
    with pytest.raises(ValueError, match="another session"):
        ft.when_all(ft.ref(mine), ft.ref(other.start(ft.done())))
    with pytest.raises(TypeError, match=r"ref\(handle\)"):
        ft.when_all(mine)


def test_a_forgotten_failure_is_logged(world, caplog):
    world.session.forget(ft.fail("boom").named("bomb"))
    world.session.forget(ft.done())
    world.step(0)
    world.step(0)
    assert caplog.record_tuples == [("frametide", logging.ERROR, "forgotten task 'bomb' failed (raised): boom")]


def nest(task, levels, width):
    for _ in range(levels):
        task = ft.sequence(*[task] * width)
    return task


@pytest.mark.parametrize(
    ("task", "limit"),
    [
        (nest(ft.done(), 30, 9), "max-tree-tasks"),
        (nest(ft.done(), 2000, 1), "max-tree-depth"),
        (ft.done(bytes(2 << 20)), "max-request-bytes"),
        (nest(ft.done(bytes(1 << 20)), 2, 100), "max-request-bytes"),
        (ft.sequence(ft.edit(*[ft.fill_cube((0, 0, 0), 1)] * 40_000)), "max-request-messages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_oversized_task_fails_alone(world, task, limit):
    with pytest.raises(ft.LimitError, match=limit):
        world.start(task)
    assert world.run(nest(ft.done(1), 31, 1)).value == 1


def test_no_size_of_task_ends_the_session():
    with Server("--max-request-bytes=4096", "--max-request-messages=200") as server, ft.connect(server.address) as s:
        for build, sizes in (
            (lambda n: ft.done(bytes(n)), range(4040, 4100)),
            (lambda n: ft.when_all(*[ft.load_chunks()] * n), range(60, 70)),
        ):
            fitted = []
            for size in sizes:
                try:
                    fitted.append(s.start(build(size)))
                except ft.LimitError:
                    s.sync()
            assert 0 < len([handle.result() for handle in fitted]) < len(sizes)
        assert [h.result().value for h in [s.start(ft.add("n")) for _ in range(3000)]] == list(range(1, 3001))
