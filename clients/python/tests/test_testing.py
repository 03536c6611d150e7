import contextlib

import pytest

import frametide as ft
from frametide.testing import LeakError, Server, World


def test_a_step_sees_what_every_session_did(world, monkeypatch):
    guest = world.join("guest")
    monkeypatch.setattr(guest._core, "close", guest._core.hang_up)
    monkeypatch.setattr(guest._core.connection, "stop", lambda: None)  # as if the server were slow to notice
    guest.forget(ft.hold("guest"))
    gone = world.start(ft.wait_while("guest"))
    world.step(3)
    assert not gone.done()
    guest.close()
    world.step()
    assert gone.result().frame == 4


def test_the_world_outlives_its_first_session(world):
    guest = world.join()
    world.session.close()
    world.step(2, delta=0.25)
    assert (guest.now.frame, guest.now.unscaled) == (2, 0.5)


def test_a_task_that_never_ends_is_explained(world):
    with world.start(ft.wait_until("door")) as stuck, pytest.raises(AssertionError, match='waits for "door"'):
        world.step_until(stuck, max_frames=10)


def test_a_with_block_checks_for_leaks(address):
    with pytest.raises(LeakError, match="and 5 more"), World(address) as world:
        _ = [world.start(ft.promise()) for _ in range(25)]
    assert world.session.error.reason == ft.EndReason.CLOSED


def test_a_lost_server_is_not_taken_for_no_leaks():
    with Server() as server, contextlib.closing(World(server.address)) as world:
        server.process.kill()
        server.process.wait()
        with pytest.raises(ft.SessionError, match="disconnected"):
            world.check_leaks()


def test_a_server_that_does_not_start_says_why(monkeypatch):
    with pytest.raises(ft.Error, match="unknown flag"):
        Server("--nonsense")
    monkeypatch.setenv("FRAMETIDE_TLS_CERT", "of another server")
    with Server() as server:
        assert "serving" in server.log


def test_the_plugin(pytester):
    pytester.makeini("[pytest]\nframetide_assets = data")
    (pytester.mkdir("data") / "a.txt").write_text("abc")
    pytester.makepyfile("""
        import pytest
        import frametide as ft

        pytestmark = pytest.mark.frametide(frame_rate=10, terrain=ft.Terrain.FLAT)

        @pytest.mark.parametrize("name", ["a", "b", "é" * 300])
        @pytest.mark.frametide(frame_rate=20)
        def test_own_world(frametide_world, name):
            assert frametide_world.run(ft.sequence(ft.delay(1), ft.add("n"))).frame == 20
            assert frametide_world.run(ft.get("n")).value == 1
            assert frametide_world.run(ft.get_cube((0, -1, 0))).value == 1
            assert frametide_world.run(ft.load_asset("a.txt")).value == 3

        def test_leaks(frametide_world):
            frametide_world.step(2)
            frametide_world.start(ft.sequence(ft.wait_until("door")).named("cutscene").in_scope("level"))

        def test_fails(frametide_world):
            frametide_world.start(ft.promise())
            assert False
    """)
    result = pytester.runpytest_subprocess("-n2", "--strict-markers")
    result.assert_outcomes(passed=4, failed=1, errors=1)
    result.stdout.fnmatch_lines(
        [
            "still running after frame 2:",
            "  session 'test_leaks'",
            "    sequence 'cutscene' in scope 'level', started in frame 2, waits for *",
            '      wait_until, started in frame 2, waits for "door" *',
        ]
    )


def test_the_plugin_needs_a_binary_or_an_address(pytester, monkeypatch, address):
    monkeypatch.setenv("FRAMETIDE_BIN", "missing")
    pytester.makepyfile("def test_it(frametide_world): frametide_world.step()")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["cannot find the server 'missing'*"])
    pytester.runpytest_subprocess("--frametide-addr", address).assert_outcomes(passed=1)
