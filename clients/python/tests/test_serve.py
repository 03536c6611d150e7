"""The blocking client's serve, and what the two clients share."""

import logging
import math
import re
import threading
import time

import pytest

import frametide as ft
from frametide._replies import reply
from frametide.testing import LeakError, Server, World
from support import ends_with, eventually, live_tasks


def echo(value, sender):
    return value


def throw(error):
    raise error


def test_a_handler_gets_the_value_and_the_sender(world):
    referee = world.join()
    with referee.serve("who", lambda value, sender: [value, sender.owner_id, sender.admin]):
        result = world.run(ft.call("who", {"a": [1]}))
    assert (result.value, result.frame) == ([{"a": [1]}, world.session.info.owner_id, True], 0)
    with pytest.raises(ft.UnavailableError):
        world.run(ft.call("who"))


class UnprintableError(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: throw(ValueError("too deep")), "^too deep$"),
        (lambda: throw(KeyError()), "^KeyError$"),
        (lambda: throw(SystemExit(3)), "^3$"),
        (lambda: throw(UnprintableError()), "^UnprintableError$"),
        (lambda: throw(ValueError("a\ud800")), r"^a\?$"),
        (lambda: throw(ValueError("x" + "é" * (1 << 20))), "^xé{1000,}$"),
        (object, "cannot be sent: .* not object"),
        (lambda: [math.inf], r"cannot be sent: value\[0\] is inf"),
        (lambda: "x" * 500_000, "cannot be sent: .*max-value-bytes"),
        (lambda: "x" * (2 << 20), "cannot be sent: .*max-request-bytes"),
    ],
    ids=range(10),
)
def test_a_handler_that_fails_answers_its_caller_and_ends_nothing(world, act, message):
    with world.session.serve("m", lambda value, _: value or act()):
        with pytest.raises(ft.RaisedError) as caught:
            world.run(ft.call("m"))
        assert re.search(message, caught.value.message)
        assert world.run(ft.call("m", "next")).value == "next"


def test_an_error_is_clipped_to_a_small_request():
    with Server("--max-request-bytes=4096", "--max-value-bytes=4096") as server, World(server.address) as world:
        refuse = world.session.serve("m", lambda *_: throw(ValueError("x" * 9000)))
        with refuse, pytest.raises(ft.RaisedError, match=r"x{3000}"):
            world.run(ft.call("m"))


def test_handlers_start_in_order_and_run_together(world):
    started = []

    def handler(number, _):
        started.append(number)
        world.session.run(ft.delay_frames(1 + number % 3))
        return number

    with world.session.serve("m", handler):
        result = world.run(ft.when_all(*(ft.call("m", n) for n in range(100))))
    assert started == [r.value for r in result.results] == list(range(100))
    assert result.frame == 3


def test_a_handler_that_waits_elsewhere_holds_up_no_other(session):
    all_here = threading.Barrier(5, timeout=30)
    with session.serve("m", lambda *_: all_here.wait()):
        results = session.run(ft.when_all(*[ft.call("m")] * 5)).results
    assert sorted(result.value for result in results) == list(range(5))


def test_calls_wait_for_room_and_a_cancelled_one_never_starts(world):
    world.patience, started = 300, []

    def handler(number, _):
        started.append(number)
        world.session.run(ft.wait_until("go"))

    with world.session.serve("m", handler, max_handlers=1):
        calls = [world.start(ft.call("m", n)) for n in range(3)]
        world.step()
        calls[1].cancel()
        world.step()
        assert started == [0]
        world.run(ft.set("go", True))
        world.step_until(calls[2])
    assert started == [0, 2]


@pytest.mark.parametrize("how", ["cancel", "timeout", "disconnect", "stop", "scope"])
def test_a_handler_is_cancelled_once_and_can_clean_up(world, how, caplog):
    referee, player, seen = world.join(), world.join(), []
    scope = referee.scope()

    def handler(*_):
        try:
            referee.run(ft.promise())
        except BaseException as error:
            seen.append((type(error), ft.cancellation().is_set()))
            referee.run(ft.set("cleaned", True))
            raise

    with scope.serve("m", handler) as serving:
        call = player.start(ft.call("m").timeout(0.1))
        world.step()
        assert not seen
        acts = {"cancel": call.cancel, "disconnect": player.close, "stop": serving.cancel, "scope": scope.close}
        acts.get(how, lambda: world.step_for(0.1))()
        assert world.run(ft.get("cleaned")).value
        assert seen == [(ft.HandlerCancelledError, True)]
        if how in ("stop", "scope"):
            with pytest.raises(ft.UnavailableError):
                call.result()
    assert live_tasks(referee) == 0
    assert not caplog.records


def test_cancelled_handlers_that_are_slow_to_end_are_bounded(session):
    entered, release = threading.Semaphore(0), threading.Event()

    def handler(*_):
        entered.release()
        return release.wait(30)

    with session.serve("m", handler, max_handlers=1):
        with session.start(ft.call("m")):
            assert entered.acquire(timeout=30)
        second = session.start(ft.call("m"))
        session.sync()
        assert not entered.acquire(timeout=0.05)
        release.set()
        assert second.result().value


def test_outside_work_learns_that_the_session_ended(session):
    entered, told = threading.Event(), []

    def handler(*_):
        entered.set()
        told.append(ft.cancellation().wait(30))

    with session.serve("m", handler) as serving:
        session.start(ft.call("m"))
        assert entered.wait(30)
        session.close()
        with ends_with(ft.EndReason.CLOSED):
            serving.result()
    assert told == [True]
    with pytest.raises(RuntimeError, match="handler"):
        ft.cancellation()


def test_a_late_reply_is_no_error(world, caplog):
    caplog.set_level(logging.INFO)
    world.session._core.forget(reply(77, "late"))
    world.session._core.refuse(77, "late")
    world.session.forget(ft.fail("marker"))
    eventually(lambda: caplog.records)
    assert ["marker" in record.message for record in caplog.records] == [True]


def test_a_handler_can_call_its_own_method_and_stop_its_serve(world):
    def factorial(n, _):
        if n < 0:
            with serving:
                pass
        return n * world.session.run(ft.call("!", n - 1)).value if n > 0 else 1

    with world.session.serve("!", factorial) as serving:
        assert world.run(ft.call("!", 10)).value == 3628800
        with pytest.raises(ft.UnavailableError):
            world.run(ft.call("!", -1))


def test_a_stand_in_takes_over_until_it_stops(world):
    with world.join().serve("m", lambda *_: "real"):
        with world.join().serve("m", lambda *_: "fake"):
            assert world.session.run(ft.call("m")).value == "fake"
        assert world.session.run(ft.call("m")).value == "real"


def test_bad_serves_raise_at_once(world):
    async def coroutine(value, sender):
        pass

    with pytest.raises(ft.InvalidError, match="method"):
        world.session.serve("", echo)
    with pytest.raises(TypeError, match="a handler is a function"):
        world.session.serve("m", None)
    with pytest.raises(ValueError, match="max_handlers must be at least 1"):
        world.session.serve("m", echo, max_handlers=0)
    with pytest.raises(TypeError, match=r"frametide\.aio"):
        world.session.serve("m", coroutine)


def test_frames_wait_for_a_chain_of_referees(world):
    bank, shop = world.join(), world.join()

    def pay(*_):
        time.sleep(0.02)  # work outside the kernel
        return bank.run(ft.delay_frames(2)).frame

    def buy(*_):
        return [shop.run(ft.call("pay")).value for _ in range(2)]

    with bank.serve("pay", pay), shop.serve("buy", buy):
        world.patience = 30
        result = world.run(ft.sequence(ft.delay_frames(5), ft.call("buy")))
        assert (result.value, result.frame, world.session.now.frame) == ([7, 9], 9, 9)
        call = world.start(ft.call("buy"))
        world.step(10)
        assert call.result().value == [11, 13]


@pytest.mark.parametrize("seconds", [0, 1 / 60, 0.0166677, 0.016667, 0.1, 0.51])
def test_step_for_runs_the_same_frames_while_serving(world, seconds):
    world.step_for(seconds)
    frames = world.session.now.frame
    with world.session.serve("m", echo):
        world.step_for(seconds)
    assert world.session.now.frame == 2 * frames


def test_a_stuck_handler_is_left_behind_and_explained(world):
    world.patience = 0.01
    with world.session.serve("m", lambda *_: ft.cancellation().wait()):
        with pytest.raises(AssertionError, match=r"(?s)in 50 frames.*call"):
            world.step_until(world.start(ft.call("m")), max_frames=50)
        with pytest.raises(LeakError, match="serve"):
            world.check_leaks()
