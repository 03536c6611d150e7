import dataclasses
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import frametide as ft
from frametide import _core, _pulse
from frametide.testing import Server
from frametide.v1.kernel_pb2 import SessionResponse
from support import ends_with, eventually, live_tasks, mock_server

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def test_info_and_time(address):
    config = ft.WorldConfig(manual=True, frame_rate=30, seed=2**64 - 1, terrain=ft.Terrain.EMPTY)
    with ft.connect(address, create=config) as first:
        info = first.info
        assert (info.created, info.owner_id, info.limits["max-tree-depth"]) == (True, 1, 32)
        assert dataclasses.replace(info.config, max_delta=None, linger=None) == config
        with ft.connect(address, world=info.world, create=info.config) as second:
            assert (second.info.created, second.info.owner_id) == (False, 2)
        with ends_with(ft.EndReason.OTHER_CONFIG):
            ft.connect(address, world=info.world, create=ft.WorldConfig())
        first.run(ft.set_time_scale(0.5))
        first.run(ft.step_for(2))
        assert first.now == ft.Time(frame=60, scaled=1, unscaled=2, time_scale=0.5)


def test_refusals(address):
    with ends_with(ft.EndReason.UNKNOWN_WORLD) as caught:
        ft.connect(address, world="nowhere")
    assert caught.value.code == grpc.StatusCode.NOT_FOUND
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with ends_with(ft.EndReason.DISCONNECTED):
            ft.connect(f"127.0.0.1:{unheard.getsockname()[1]}")
        unheard.listen()
        with pytest.raises(TimeoutError):
            ft.connect(f"127.0.0.1:{unheard.getsockname()[1]}", timeout=0.05)
    with pytest.raises(ValueError, match="HOST:PORT"):
        ft.connect(f"http://{address}")
    with pytest.raises(TypeError, match="tokn"):
        ft.connect(address, tokn="x")


def test_a_timeout_cancels_a_run_but_not_a_handle(session):
    with pytest.raises(TimeoutError):
        session.run(ft.promise(), timeout=0.01)
    assert live_tasks(session) == 0
    with session.start(ft.promise()) as handle:
        with pytest.raises(TimeoutError):
            handle.result(timeout=0.01)
        assert live_tasks(session) == 1
    with pytest.raises(ft.TaskCancelledError) as caught:
        handle.result()
    assert caught.value.reason is ft.Reason.REQUESTED


def test_a_spent_timeout_starts_nothing(session):
    with pytest.raises(TimeoutError):
        session.run(ft.set("x", 1), timeout=0)
    assert session.run(ft.get("x")).value is None


@posix
def test_ctrl_c_cancels_a_run(session):
    def interrupt():
        session.run(ft.wait_until("running"))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with ThreadPoolExecutor() as pool:
        pool.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            session.run(ft.sequence(ft.delay_frames(20), ft.hold("running")))
    signal.signal(signal.SIGINT, previous)
    assert live_tasks(session) == 0


def test_a_cancel_that_comes_too_late_changes_nothing(session):
    handle = session.start(ft.done(1))
    handle.cancel()
    handle.cancel()
    assert handle.result().value == handle.result().value == 1


def test_a_scope_cancels_its_own_tasks_and_then_starts_nothing(world):
    with world.session.scope() as other:
        kept = other.start(ft.promise())
        with world.session.scope() as scope:
            slow = scope.start(ft.delay(1))
            scope.forget(ft.hold("here"))
            scope.run(ft.set_time_scale(0.5, scope=scope.name))
            world.step(100)
            assert not slow.done()
        with pytest.raises(ft.TaskCancelledError, match="is closed"):
            scope.start(ft.set("here", 1))
        assert world.run(ft.get("here")).value is None
        assert (slow.done(), kept.done()) == (True, False)


def test_threads_share_a_session(session):
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda _: session.run(ft.add("n")).value, range(400))
        assert sorted(sums) == list(range(1, 401))


@pytest.mark.parametrize("how", ["close", "kill", "terminate"])
def test_the_end_of_a_session_frees_everyone(how):
    with Server() as server, ft.connect(server.address) as session, ThreadPoolExecutor(4) as pool:
        view = session.start(ft.sequence(ft.promise(), ft.open_view())).view
        watch = session.start(ft.watch())
        waits = [lambda: session.run(ft.promise()), watch.result, lambda: list(watch.changes()), view.wait]
        waiting = [pool.submit(wait) for wait in waits]
        eventually(lambda: live_tasks(session) == 4)
        getattr(session if how == "close" else server.process, how)()

        reason = {"close": "CLOSED", "kill": "DISCONNECTED", "terminate": "SHUTDOWN"}[how]
        assert session.wait_closed().reason == reason
        assert {wait.exception().reason for wait in waiting} == {"WORLD_CLOSED" if how == "terminate" else reason}
        with ends_with(reason):
            session.start(ft.done())


def test_closing_cancels_in_the_kernel_and_leaves_no_thread(address, session):
    threads = set(threading.enumerate())
    with ft.connect(address, world=session.info.world) as other:
        other.forget(ft.hold("here"))
        session.run(ft.wait_until("here"))
    session.run(ft.wait_while("here"))
    eventually(lambda: set(threading.enumerate()) <= threads)


def test_a_program_that_forgets_to_close_still_exits(address):
    program = "import sys, frametide as ft; s = ft.connect(sys.argv[1]); s.start(ft.promise()); s.sync()"
    ended = subprocess.run([sys.executable, "-c", program, address], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


@posix
def test_a_frozen_server_blocks_starts_until_its_silence_is_noticed(monkeypatch):
    monkeypatch.setattr(_core, "MOST_BYTES", 8 << 20)  # Without the blocking, this would be a LimitError.
    monkeypatch.setattr(_pulse, "PATIENCE_SECONDS", 3)
    with Server() as server, ft.connect(server.address) as session:
        server.process.send_signal(signal.SIGSTOP)
        try:
            with ends_with(ft.EndReason.DISCONNECTED):
                for _ in range(2000):
                    session.forget(ft.done(bytes(60_000)))
        finally:
            server.process.kill()


def test_a_malformed_response_ends_the_session():
    def serve(requests, context):
        next(requests)
        yield SessionResponse(welcome={}, sequence=1)
        chunk = {"id": next(requests).tasks[0].id, "cubes": {"palette": [0, 1, 2], "indices": b"\xff" * 1024}}
        yield SessionResponse(events=[{}, {"chunk": chunk}], sequence=2)
        list(requests)

    with mock_server(serve) as address, ft.connect(address) as session:
        with ends_with(ft.EndReason.DISCONNECTED) as caught:
            session.start(ft.load_chunks()).result()
        assert "palette" in str(caught.value)
