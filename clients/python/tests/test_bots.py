"""What the test kit does with bots, seeds, failures and signals."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import frametide as ft
from frametide.testing import World, seeds
from support import REPOSITORY, eventually, in_loop

BOT = REPOSITORY / "examples/lockstep/python/bot.py"
PATIENT = ft.Lockstep(patience=100)
lockstep = pytest.mark.frametide(lockstep=PATIENT)


def referee(session):
    session.serve("claim", lambda name, _: name).result()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@lockstep
def test_child_processes_give_an_exact_transcript_and_one_is_killed(world):
    world.start_bot("referee", referee)
    second, first = (world.spawn_bot(name, sys.executable, BOT) for name in "ba")
    world.step(7)
    second.kill()
    lines = "A 6 -,A 6 1,A 6 2,B 9 -,B 9 a,A 12 -,A 12 3,A 12 3,B 18 -,A 18 -,A 18 4,A 18 4,B 18 a"
    assert sorted(first.result().splitlines()) == sorted(lines.split(","))
    with pytest.raises(ft.Error, match="was killed"):
        second.result()


@lockstep
def test_a_child_that_exits_before_joining_says_why(world):
    world.max_wait = 1000
    world.spawn_bot("bot", sys.executable, "-c", "exit('no config')")
    with pytest.raises(AssertionError, match=r"'bot' exited before it joined.*\nno config"):
        world.step()
    with pytest.raises(FileNotFoundError):
        world.spawn_bot("other", "no-such-program")


@lockstep
def test_a_child_that_fails_says_why(world):
    with pytest.raises(AssertionError, match=r"(?s)'bot' exited with status 1.*UnavailableError"):
        world.spawn_bot("bot", sys.executable, BOT).result()


def test_the_error_of_a_bot_that_nobody_asks_fails_the_test(address):
    with pytest.raises(ZeroDivisionError), World(address, ft.WorldConfig(lockstep=PATIENT)) as world:
        world.start_bot("bot", lambda _: 1 / 0)


@lockstep
def test_a_bot_that_never_ends_is_explained(world):
    with pytest.raises(AssertionError, match='waits for "door"'):
        world.play("bot", lambda session: session.run(ft.wait_until("door")), max_frames=10)
    with pytest.raises(ft.SessionError, match="wrong state"):
        world.start_bot("bot", referee)


def test_bots_need_a_lockstep_world(world):
    with pytest.raises(ft.Error, match="lockstep=True"):
        world.play("bot", referee)


def test_a_blocked_test_is_told_that_nobody_steps(world):
    world.max_idle = 0
    with pytest.raises(AssertionError, match="blocked on a task in frame 0, and nobody steps"):
        world.session.run(ft.delay(1))


@in_loop
async def test_a_blocked_coroutine_is_told_that_nobody_steps(frametide_async_world):
    frametide_async_world.max_idle = 0
    with pytest.raises(AssertionError, match="nobody steps"):
        await asyncio.gather(frametide_async_world.session.run(ft.delay(1)))


def test_a_wait_that_can_end_is_left_alone(world, session):
    world.max_idle = 0
    results = []
    waiting = threading.Thread(target=lambda: results.append(world.session.run(ft.next_frame())))
    waiting.start()
    session.run(ft.delay(0.7))  # in a real-time world
    with world.start(ft.promise()) as never, pytest.raises(TimeoutError):
        never.result(timeout=0.7)
    world.step()
    waiting.join()
    assert results[0].frame == 1


def test_seeds(monkeypatch):
    monkeypatch.delenv("FRAMETIDE_SEED", raising=False)
    assert list(seeds(3)) == [0, 1, 2]
    monkeypatch.setenv("FRAMETIDE_SEED", "7")
    assert list(seeds(3)) == [7]
    monkeypatch.setenv("FRAMETIDE_SEED", "seven")
    with pytest.raises(ValueError, match="FRAMETIDE_SEED"):
        seeds(3)


def test_seeds_find_a_race_and_the_failure_shows_the_world(pytester, monkeypatch, address):
    monkeypatch.delenv("FRAMETIDE_SEED", raising=False)
    pytester.makepyfile("""
        import pytest
        import frametide as ft

        @pytest.mark.frametide(seeds=8, lockstep=ft.Lockstep(patience=100))
        def test_race(frametide_world):
            frametide_world.start(ft.wait_until("door"))
            for name in "ba":
                frametide_world.start_bot(name, lambda session, name=name: session.run(ft.set("last", name)))
            frametide_world.step(2)
            frametide_world.run(ft.check(ft.var("last").equals("b")))
            frametide_world.run(ft.cancel_all())
    """)
    result = pytester.runpytest_subprocess("--frametide-addr", address)
    assert 0 < result.parseoutcomes()["failed"] < 8
    result.stdout.fnmatch_lines(
        ["still running after frame 2:", '*waits for "door"*', "variables:", "  last = 'a'", "*FRAMETIDE_SEED=*"]
    )
    result.stdout.no_fnmatch_line("*frametide/*.py:*")
    monkeypatch.setenv("FRAMETIDE_SEED", result.stdout.str().split("FRAMETIDE_SEED=")[1].split()[0])
    pytester.runpytest_subprocess("--frametide-addr", address).assert_outcomes(failed=1)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_an_interrupted_pytest_leaves_nothing_behind(pytester, ending):
    pytester.makepyfile("""
        import os, signal, pytest
        import frametide as ft
        from frametide.testing import Server

        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.

        @pytest.fixture
        def frametide_address():
            with Server() as server:
                os.environ["SERVER"] = str(server.process.pid)
                yield server.address

        @pytest.mark.frametide(lockstep=True)
        def test_blocked(frametide_world):
            frametide_world.max_idle = 1000
            frametide_world.spawn_bot("bot", "sh", "-c", "sleep 300 & echo $SERVER $$ $! >new; mv new pids; wait")
            frametide_world.session.run(ft.delay(1))
    """)
    command, pids = [sys.executable, "-m", "pytest", "-q"], Path("pids")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0) as run:
        try:
            eventually(pids.exists)
            children = pids.read_text().split()
            assert [is_running(pid) for pid in children] == [True, True, True]
        finally:
            os.killpg(run.pid, ending)  # as a terminal does
        output = run.communicate()[0].decode()
    eventually(lambda: not any(map(is_running, children)))
    assert len(output.splitlines()) < 10, output


def test_a_world_starts_as_a_copy(world, address, admin):
    world.run(ft.sequence(ft.delay_frames(3), ft.set("gold", 5), ft.edit(ft.fill_cube((0, 99, 0), 7))))
    with World(address, from_world=world.name) as copy:
        assert copy.run(ft.add("gold")).value == 6
        assert copy.run(ft.get_cube((0, 99, 0))).value == 7
    assert world.run(ft.get("gold")).value == 5
    admin.create_world(f"{world.name}-copy", ft.WorldConfig(manual=True), from_world=world.name)
    assert admin.inspect_world(f"{world.name}-copy").variables == {"gold": 5}
    admin.delete_world(f"{world.name}-copy")
    with pytest.raises(ValueError, match="give create too"):
        ft.connect(address, from_world=world.name)


@pytest.fixture(scope="module")
def castle(frametide_address):
    with ft.Admin(frametide_address) as admin:
        admin.create_world("castle", ft.WorldConfig(terrain=ft.Terrain.FLAT, seed=3, frame_rate=10))
        with ft.connect(frametide_address, world="castle") as builder:
            builder.run(ft.set("gold", 5))
        yield
        admin.delete_world("castle")


@pytest.mark.frametide(from_world="castle", lockstep=True)
def test_the_marker_copies_a_world_with_its_terrain_and_rates(castle, frametide_world):
    config = frametide_world.session.info.config
    assert (config.terrain, config.seed, config.frame_rate) == (ft.Terrain.FLAT, 3, 10)
    assert frametide_world.run(ft.get("gold")).value == 5


def test_inject(world):
    fault = world.start(ft.inject("load_asset", prefix="tips", delay_frames=5, fail="disk on fire", count=1))
    with pytest.raises(ft.StorageError, match="disk on fire") as caught:
        world.run(ft.load_asset("tips.txt"))
    assert caught.value.result.frame == 5
    assert fault.done()
    assert world.run(ft.load_asset("tips.txt")).value == 10
