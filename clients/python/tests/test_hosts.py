"""The client among forks, interrupts, event loops and patched libraries."""

import asyncio
import dis
import functools
import itertools
import queue
import subprocess
import sys
import textwrap
import threading
import time
import types
from pathlib import Path

import grpc
import pytest

import frametide as ft
from frametide import _flows, _process
from frametide.testing import Server, World

PACKAGE = str(Path(ft.__file__).parent)


def run_program(code, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(code), *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()


def test_a_forked_child_leaves_its_parents_session_alone():
    program = """
        import os, sys, frametide as ft
        from frametide.testing import Server, World

        with Server() as server, World(server) as world, ft.Admin(server.address) as admin:
            with world.start(ft.promise()) as handle, world.session.serve("echo", lambda value, _: value):
                if os.fork() == 0:
                    for use in handle.result, world.session.ping, world.step, lambda: world.start(ft.done()):
                        try:
                            use()
                        except ft.SessionError as error:
                            print("connect again" in error.message)
                    with ft.connect(server.address) as own:
                        print(own.run(ft.done("own")).value, admin.inspect_world("default").world, flush=True)
                    sys.exit()
                print(os.wait()[1], world.run(ft.call("echo", "parent")).value, handle.done(), "serving" in server.log)
    """
    assert run_program(program) == ["True"] * 4 + ["own default", "0 parent False True"]


def test_a_grpc_that_cannot_fork_is_refused(address, monkeypatch):
    monkeypatch.setattr(_process, "_was_forked_in_call", True)
    monkeypatch.setattr(grpc, "__version__", "1.71.2")
    with pytest.raises(RuntimeError, match="spawn"):
        ft.connect(address)


def test_nothing_hangs_while_the_interpreter_exits(address):
    program = """
        import atexit, os, sys, frametide as ft

        class Late:
            def __del__(self, wait=ft.delay(1), write=os.write):
                try:
                    self.session.run(wait)
                except RuntimeError as error:
                    write(1, str(error).encode())
                self.session.close()

        late = Late()
        session = late.session = ft.connect(sys.argv[1])
        atexit.register(lambda: print(session.run(ft.done("atexit")).value, flush=True))
    """
    first, last = run_program(program, address)
    assert first == "atexit"
    assert "the interpreter is exiting" in last


@functools.cache
def with_statements(code):
    return [(i.positions.lineno, i.offset) for i in dis.get_instructions(code) if i.opname == "BEFORE_WITH"]


class Interrupter:
    """A trace function that raises KeyboardInterrupt at the nth line or call of the package."""

    def __init__(self, nth):
        self.left = nth

    def __call__(self, frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "call" or (event == "line" and not self._leaves_with(frame)):
            self.left -= 1
            if self.left == 0:
                raise KeyboardInterrupt
        return self

    @staticmethod
    def _leaves_with(frame):
        """Python delivers no signal between the end of a block and its __exit__."""
        return any(line == frame.f_lineno and offset < frame.f_lasti for line, offset in with_statements(frame.f_code))


STARTS = {
    "run": lambda session: session.run(ft.promise(), timeout=0.001),
    "start": lambda session: session.start(ft.promise()),
    "scope": lambda session: session.scope().start(ft.when_all(ft.promise())),
    "listen": lambda session: session.listen("news"),
}


@pytest.mark.skipif("BEFORE_WITH" not in dis.opmap, reason="Interrupter cannot read this Python's bytecode")
@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_ctrl_c_at_any_line_leaves_no_task_running(world, start):
    session, tracer = world.session, sys.gettrace()
    for nth in itertools.count(1):
        sys.settrace(interrupter := Interrupter(nth))
        try:
            handle = start(session)
        except (KeyboardInterrupt, TimeoutError) as error:
            handle, kept = None, error  # Its traceback keeps the collector from cleaning up.
        finally:
            sys.settrace(tracer)
        if handle is not None:
            handle.cancel()
        if interrupter.left > 0 or isinstance(kept.__context__, TimeoutError):
            break  # What follows would interrupt the cleanup after a first exception.
        assert session.run(ft.inspect()).report.live_tasks <= 1, f"after line {nth}"
    assert nth > 20
    session.run(ft.cancel_all())
    assert not list(session._core._router.roots())


def test_cancelling_after_any_turn_leaves_no_task_running(frametide_async_world):
    async def main(session):
        for turns in range(5):
            running = asyncio.create_task(session.run(ft.promise()))
            for _ in range(turns):
                await asyncio.sleep(0)
            running.cancel()
            await asyncio.wait([running])

    asyncio.run(main(frametide_async_world.session))
    frametide_async_world.check_leaks()


def test_a_session_outlives_its_event_loop_but_a_serve_does_not(session, address):
    async def serve():
        referee = await ft.aio.connect(address, world=session.info.world)
        await referee.serve("echo", lambda value, _: value)
        return referee

    loop = asyncio.new_event_loop()
    with loop.run_until_complete(serve()) as referee:
        loop.close()
        with pytest.raises(ft.UnavailableError):
            session.run(ft.call("echo"))
        assert asyncio.run(referee.run(ft.done(1))).value == 1


def test_a_blocking_call_of_its_own_loops_method_fails(session, address):
    async def main():
        async with ft.aio.connect(address, world=session.info.world) as referee:
            await referee.serve("echo", lambda value, _: value)
            assert session.run(ft.delay(0.01)).frame > 0
            with pytest.raises(ft.RaisedError, match="to_thread"):
                session.run(ft.sequence(ft.next_frame(), ft.call("echo")))
            assert (await asyncio.to_thread(session.run, ft.call("echo", 1))).value == 1

    asyncio.run(main())


def test_another_async_library_is_told_what_to_do(frametide_async_world, address):
    world = frametide_async_world
    for awaitable in ft.aio.connect(address), world.session.run(ft.done()), world.step():
        with pytest.raises(RuntimeError, match=r"trio\.to_thread"):
            next(awaitable.__await__())


@pytest.mark.parametrize(
    ("patcher", "question", "advice"),
    [("gevent.monkey", "is_module_patched", "init_gevent"), ("eventlet.patcher", "is_monkey_patched", "thread=False")],
)
def test_green_threads_are_told_what_to_do(address, monkeypatch, patcher, question, advice):
    monkeypatch.setitem(sys.modules, patcher, types.SimpleNamespace(**{question: lambda _: True}))
    with pytest.raises(RuntimeError, match=advice):
        ft.connect(address)


def test_lockstep_needs_no_queue_that_gevent_replaces(address, monkeypatch):
    for name in "Queue", "SimpleQueue":
        monkeypatch.delattr(queue, name)
    with World(address, ft.WorldConfig(lockstep=ft.Lockstep())) as world:
        assert world.play("ann", lambda session: session.run(ft.delay(0.1)).frame) == 6


def test_a_survey_survives_threads_without_stacks(monkeypatch):
    monkeypatch.setattr(sys, "_current_frames", dict)  # as gevent's are
    assert _flows.survey((), 1, lambda flow: flow is threading.current_thread()) == {threading.current_thread(): None}


def test_a_frozen_clock_changes_nothing(monkeypatch):
    with Server(signed_players=True) as server:
        monkeypatch.setattr(time, "time", lambda: 0.0)
        monkeypatch.setattr(time, "monotonic", lambda: 0.0)
        rules = ft.WorldConfig(players=ft.PlayerRules())
        with (
            ft.connect(server.address, create=rules, token=server.admin_token) as admin,
            ft.connect(server.address, world=admin.info.world, token=server.sign("ann")) as ann,
        ):
            assert ann.ping() > 0
