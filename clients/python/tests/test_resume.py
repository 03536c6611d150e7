import asyncio
import itertools
import os
import signal
import subprocess
import sys
import time

import pytest

import frametide as ft
from frametide import _departure, _ledger, _pulse
from frametide.testing import Server
from frametide.v1.kernel_pb2 import SessionResponse
from support import ASSET, Signpost, ends_with, eventually, in_loop, mock_server

CONNECTED, RECONNECTING, CLOSED = ft.SessionState
QUICK = ft.WorldConfig(frame_rate=250, linger=0)


def is_away(admin, session):
    owners = admin.inspect_world(session.info.world).owners
    return [owner.away for owner in owners if owner.owner_id == session.info.owner_id] == [True]


def take_offline(proxy, session):
    proxy.do("refuse", "cut")
    eventually(lambda: session.state is RECONNECTING)


def cubes_of(view):
    return {chunk.place: (chunk._palette, chunk._indices) for chunk in view.chunks()}


@pytest.mark.parametrize("seed", range(1, 4))
def test_every_request_and_event_counts_once_through_random_cuts(address, proxy_to, seed):
    proxy = proxy_to(address, seed=seed, min_bytes=4_000, max_bytes=20_000)
    with ft.connect(address, create=QUICK) as other, ft.connect(proxy.address, world=other.info.world, grace=60) as cut:
        news = cut.listen("news")
        for first in range(0, 600, 20):
            handles = []
            for n in range(first, first + 20):
                handles.append(cut.start(ft.sequence(ft.done(bytes(100)), ft.add("n"))))
                other.forget(ft.emit("news", n))
            assert [handle.result().value for handle in handles] == list(range(first + 1, first + 21))
        assert [heard.value for heard in itertools.islice(news, 600)] == list(range(600))
        assert other.run(ft.get("n")).value == 600
        assert proxy.do("calm")["Cuts"] >= 3


def test_a_view_ends_exact_and_is_not_sent_again(address, proxy_to):
    proxy = proxy_to(address, seed=1, min_bytes=20_000, max_bytes=40_000)
    with (
        ft.connect(address, create=QUICK) as other,
        ft.connect(proxy.address, world=other.info.world, grace=60, window_bytes=8_000) as cut,
    ):
        views = [session.start(ft.open_view(radius=3)).view for session in (cut, other)]
        other.run(ft.edit(ft.fill_box((-20, -20, -20), (20, 20, 20), 3)))
        for view in views:
            view.wait()
        assert cubes_of(views[0]) == cubes_of(views[1])
        assert proxy.do("calm")["Cuts"] > 0

        views[0].take_changes()
        take_offline(proxy, cut)
        other.run(ft.edit(ft.fill_cube((5, 5, 5), 4)))
        proxy.do("accept")
        views[0].wait()
        assert [chunk.position for chunk in views[0].take_changes()[0]] == [(0, 0, 0)]


@in_loop
async def test_asyncio_resumes_and_reports_its_states(proxy):
    async with ft.aio.connect(proxy.address, create=QUICK, grace=1000) as session:
        assert session.info.grace == 300
        states = session.states()
        async with session.serve("double", lambda value, _: 2 * value):
            proxy.do("refuse", "cut")
            assert [await anext(states), await anext(states)] == [CONNECTED, RECONNECTING]
            call, ping = session.start(ft.call("double", 21)), asyncio.create_task(session.ping())
            proxy.do("accept")
            assert (await call).value == 42
            assert await ping > 0
    assert [state async for state in states] == [CONNECTED, CLOSED]
    assert [state async for state in session.states()] == [CLOSED]


def test_a_participant_resumes_in_the_middle_of_a_turn(address, proxy):
    config = ft.WorldConfig(manual=True, lockstep=ft.Lockstep())
    with ft.connect(address, create=config, takes_turns=False) as stepper:
        stepping = stepper.start(ft.step_until_done("bot"))
        frames = []
        with ft.connect(proxy.address, world=stepper.info.world, client_name="bot", grace=60) as bot:
            for _ in range(3):
                with bot.busy():
                    proxy.do("cut")
                    bot.ping()
                frames.append(bot.run(ft.delay_frames(2)).frame)
        stepping.result()
        assert (frames[1] - frames[0], frames[2] - frames[1]) == (2, 2)
        assert stepper.run(ft.inspect()).report.out_of_turn == ()


def test_an_asset_is_read_through_a_cut(proxy):
    with ft.connect(proxy.address, create=QUICK, grace=60) as session, session.open_asset("big.bin") as file:
        head = file.read(1000)
        proxy.do("cut")
        assert head + file.read() == ASSET


def test_a_resume_falls_back_on_the_first_address_and_its_redirect(address, proxy):
    signpost = Signpost(address=proxy.address)
    with mock_server(signpost) as entry, ft.connect(entry, create=QUICK, grace=60) as session:
        signpost.metadata["address"] = address
        proxy.do("refuse", "cut")
        assert session.run(ft.add("n")).value == 1
        assert signpost.visits == 2


def test_silence_is_a_loss(proxy, monkeypatch):
    monkeypatch.setattr(_pulse, "RESUMABLE_PATIENCE_SECONDS", 1)
    with ft.connect(proxy.address, create=QUICK, grace=60) as session:
        proxy.do("swallow")
        assert session.run(ft.add("n")).value == 1
        assert proxy.do("stats")["Connections"] > 1


def test_heartbeats_keep_an_idle_session_and_their_absence_ends_it(proxy_to):
    # A stall of two intervals ends any session, so they are long, and the two halves wait together.
    with (
        Server("--heartbeat=2s") as server,
        ft.connect(server.address) as idle,
        ft.connect((proxy := proxy_to(server.address)).address) as session,
    ):
        proxy.do("swallow")
        idle.run(ft.delay(7))
        assert "silent for 6 s" in str(session.wait_closed())
        proxy.do("cut")  # The server would wait for the connection as it stops.


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_frozen_process_does_not_blame_the_server(address):
    program = """if True:
        import os, signal, sys, frametide as ft
        ft._pulse.PATIENCE_SECONDS, ft._pulse.PROBE_SECONDS, ft._pulse.TICK_SECONDS = 1.5, 0.1, 0.05
        with ft.connect(sys.argv[1]) as session:
            os.kill(os.getpid(), signal.SIGSTOP)
            session.run(ft.delay(0.2))"""
    with subprocess.Popen([sys.executable, "-c", program, address]) as child:
        os.waitpid(child.pid, os.WUNTRACED)
        time.sleep(1.6)
        child.send_signal(signal.SIGCONT)
    assert child.returncode == 0


def test_what_is_kept_is_bounded_and_released(connect, monkeypatch):
    monkeypatch.setattr(_ledger, "_MOST_KEPT_BYTES", 300_000)
    session = connect(grace=60)
    for _ in range(100):
        session.forget(ft.sequence(ft.done(bytes(50_000)), ft.add("n")))
        assert session._core._sender.unconfirmed._bytes < 300_000 + session._core._limits.batch_bytes
    assert session.run(ft.get("n")).value == 100
    session.ping()
    assert session._core._sender.unconfirmed._bytes == 0


@pytest.mark.parametrize("spent", [False, True])
def test_a_wrong_or_spent_resume_token(proxy, spent):
    with ft.connect(proxy.address, create=QUICK, grace=60) as session:
        token = session._core.connection._resume_token
        proxy.do("cut")
        session.sync()
        session._core.connection._resume_token = token if spent else token[:-1] + bytes([token[-1] ^ 1])
        proxy.do("cut")
        with ends_with(ft.EndReason.RESUME_FAILED) as caught:
            session.run(ft.promise())
        assert "token" in caught.value.message


def test_a_token_function_is_asked_again_and_must_name_the_same_player(proxy_to):
    with Server(signed_players=True) as server, ft.Admin(server.address, token=lambda: server.admin_token) as admin:
        admin.create_world("w", ft.WorldConfig(players=ft.PlayerRules()))
        proxy, players = proxy_to(server.address), ["ann", None, "ann", "bob"]
        with ft.connect(proxy.address, world="w", grace=60, token=lambda: server.sign(players.pop(0))) as session:
            proxy.do("cut")
            session.sync()  # The function fails once, and is tried again.
            assert players == ["bob"]
            proxy.do("cut")
            assert session.wait_closed().reason is ft.EndReason.DENIED
        with pytest.raises(ft.SessionError, match="token function failed: IndexError"):
            ft.connect(server.address, token=players.pop)


def test_a_grace_runs_out(proxy):
    with ft.connect(proxy.address, create=QUICK, grace=0.3) as session:
        proxy.do("refuse", "cut")
        with ends_with(ft.EndReason.RESUME_FAILED) as caught:
            session.run(ft.promise())
        assert "the grace of 0.3 s ran out" in caught.value.message
        assert list(session.states()) == [CLOSED]


def test_a_full_outbox_and_a_restarted_server(proxy_to):
    with Server("--max-outbox-bytes=1048576", "--max-stall-seconds=1") as server:
        proxy = proxy_to(server.address)
        with ft.connect(proxy.address, grace=60) as session, ft.connect(server.address) as other:
            session.forget(ft.hold("here"))
            for _ in range(60):
                session.start(ft.sequence(ft.wait_until("go"), ft.done(bytes(50_000))))
            session.sync()
            take_offline(proxy, session)
            other.run(ft.sequence(ft.set("go", True), ft.wait_while("here")))
            proxy.do("accept")
            assert session.wait_closed().reason is ft.EndReason.RESUME_FAILED
            assert "outbox" in session.error.message
        with ft.connect(proxy.address, grace=60) as session:
            server.restart(crash=True)
            proxy.do(f"target {server.address}")
            assert session.wait_closed().reason is ft.EndReason.RESUME_FAILED
            assert "restart" in session.error.message


@pytest.mark.parametrize("grace", [0, 60])
def test_a_close_first_delivers_what_was_started(address, session, grace):
    async def write():
        async with ft.aio.connect(address, world=session.info.world, grace=grace) as other:
            other.forget(ft.add("n"))

    for _ in range(10):
        with ft.connect(address, world=session.info.world, grace=grace) as other:
            other.forget(ft.add("n"))
        asyncio.run(write())
    assert session.run(ft.get("n")).value == 20
    eventually(lambda: session.run(ft.inspect()).report.owner_count == 1)


def test_a_program_that_exits_after_an_asyncio_close_loses_nothing(address, session):
    program = """if True:
        import asyncio, sys, frametide as ft
        async def main():
            session = await ft.aio.connect(sys.argv[1], world=sys.argv[2])
            for _ in range(1000):
                session.forget(ft.add("n"))
            session.close()
        asyncio.run(main())"""
    subprocess.run([sys.executable, "-c", program, address, session.info.world], check=True, timeout=60)
    assert session.run(ft.get("n")).value == 1000


def test_a_close_resumes_to_deliver_but_not_for_ever(proxy, session, admin, monkeypatch, caplog):
    with ft.connect(proxy.address, world=session.info.world, grace=60) as other:
        take_offline(proxy, other)
        other.forget(ft.add("n"))
        proxy.do("accept")
    assert session.run(ft.get("n")).value == 1
    monkeypatch.setattr(_departure, "LEAVE_SECONDS", 0.1)
    with ft.connect(proxy.address, world=session.info.world, grace=60) as other:
        take_offline(proxy, other)
    assert "did not confirm a close" in caplog.text
    eventually(lambda: is_away(admin, other))


def test_an_older_server_is_left_by_a_half_close_and_is_not_pinged():
    heard = []

    def serve(requests, context):
        next(requests)
        yield SessionResponse(welcome={}, sequence=1)
        heard.append(next(requests))

    with mock_server(serve) as address, ft.connect(address, grace=60) as session:
        assert (session.info.grace, session.round_trip) == (0, None)
        with ends_with(ft.EndReason.WRONG_STATE):
            session.ping()
    assert (heard[0].half_close, heard[0].tasks[0].cancel.HasField("all")) == (True, True)
