"""Tasks, results and errors behave as plain values, and no argument is misread in silence."""

import copy
import dataclasses
import http.server
import json
import pickle
import threading
from decimal import Decimal
from fractions import Fraction

import pytest

import frametide as ft

ID = 76561198000000001


def copies(value):
    return copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value))


def test_tasks_are_values(world):
    fill, condition = ft.fill_cube((0, 0, 0), 1, expect=2), ~ft.var("hp").at_most(0)
    task = ft.sequence(ft.when_each(ft.delay(0.1).timeout(1)), ft.check(condition), ft.done(7)).named("a")
    for value in task, ft.next_frame(), fill, condition, ft.WorldConfig(materials=ft.Materials(ft.Material(9, "x"))):
        assert {value, *copies(value)} == {value}
    assert world.run(copies(task)[2]).value == 7
    one, other = ft.done(1), ft.done(2)
    different = [
        *(one, other, one.named("a"), ft.when_each(one), ft.when_all_settled(one), ft.when_each(other)),
        *(ft.if_else("x", one), ft.if_else("x", None, one), condition, ~condition),
    ]
    assert [different.count(value) for value in different] == [1] * len(different)


def test_a_repr_says_what_a_task_does():
    task = ft.sequence(ft.delay(3).named("fuse"), ft.get("hp").in_scope("s"))
    assert repr(task) == """<Task sequence <Task delay 'fuse' seconds: 3> <Task get 'hp' scope: "s">>"""
    assert repr(ft.var("hp").at_most(1.5)) == '<Condition variable: "hp" at_most: 1.5>'
    for _ in range(100):
        task = ft.when_all(task, task)
    assert len(repr(task)) < 1000
    assert {task} == set(copies(task))


def test_a_task_that_names_a_handle_stays_in_its_process(world):
    with world.start(ft.promise()) as handle:
        assert copy.deepcopy(ft.ref(handle)) == ft.ref(handle)
        for value in ft.ref(handle), handle, world.session:
            with pytest.raises(TypeError, match="stay in their process"):
                pickle.dumps(value)


def test_results_and_errors_are_values(world):
    tasks = ft.done({"a": [1]}), ft.get_materials(), ft.inspect(variables=""), ft.promise().timeout(0.1)
    result = world.run(ft.when_all_settled(*tasks))
    assert copies(result) == (result,) * 3
    written = json.loads(json.dumps(dataclasses.asdict(result)))["results"]
    assert (written[0]["value"], written[3]["reason"]) == ({"a": [1]}, "TIMEOUT")
    assert "stone" in str(written[1]["materials"])
    for error in result.results[3].error, ft.SessionError(ft.EndReason("NEWER"), "why", metadata={"a": "b"}):
        for other in copies(error):
            assert (type(other), str(other), vars(other)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize("number", [ID, -ID, Fraction(ID), Decimal(ID)])
def test_a_large_integer_is_never_rounded(number):
    for build in ft.var("x").at_least, ft.var("x").at_most, lambda amount: ft.add("x", amount):
        with pytest.raises(ValueError, match="as a str"):
            build(number)


def test_a_large_integer_in_json_is_exact(world):
    assert world.run(ft.done({"id": ID})).value == {"id": ID}
    assert isinstance(world.run(ft.done(float(ID))).value, float)
    with pytest.raises(ValueError, match="would round"):
        ft.done([Fraction(ID)])


def test_what_may_be_a_slip_is_logged(world, caplog):
    ft.wait_until("score"), ft.watch("players/")
    assert not caplog.messages
    ft.wait_until("score >= 10"), ft.watch("players/*")
    world.session.scope("mine").forget(ft.done().in_scope("other"))
    for message, words in zip(caplog.messages, ["at_least", "star", "in_scope('other')"], strict=True):
        assert words in message


def test_an_unknown_keyword_is_refused_with_the_known_ones(address):
    for connect in ft.connect, ft.Admin:
        with pytest.raises(TypeError, match=r"no keyword 'tokn'; it has .* token"):
            connect(address, tokn="x")


def test_the_http_port_gets_a_hint():
    class Web(http.server.BaseHTTPRequestHandler):
        def handle(self):
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            self.rfile.read()

    with http.server.HTTPServer(("127.0.0.1", 0), Web) as web:
        threading.Thread(target=web.handle_request, daemon=True).start()
        with pytest.raises(ft.SessionError, match="--listen port"):
            ft.connect(f"127.0.0.1:{web.server_port}")
    with pytest.raises(ValueError, match="--listen port"):
        ft.connect("ws://127.0.0.1:7701")


def test_a_refusal_says_how_much_fits(world):
    with pytest.raises(ft.LimitError, match=r"; the first 21844 of its 22000 fills fit$"):
        world.start(ft.edit(*[ft.fill_box((1, 0, 0), (2, 0, 0), 1)] * 22_000))
    writes = [ft.set("x", bytes(50_000))] * 30
    with pytest.raises(ft.LimitError, match=r"; the first 20 of its 30 tasks fit$"):
        world.start(ft.if_else("x", ft.sequence(*writes), ft.done()))
    world.run(ft.sequence(*writes[:20]))
    with pytest.raises(ft.LimitError, match=r"\(max-request-bytes\)$"):
        world.start(ft.sequence(ft.done(bytes(2 << 20)), ft.done()))
