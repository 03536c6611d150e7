import itertools
import math
import random

import pytest

import frametide as ft
from frametide._estimator import Estimator
from frametide._time import encode_duration
from frametide.v1.world_pb2 import Now
from support import eventually

LOCAL = 5000  # what the fake local clock reads when the world begins


def report(seconds, scale=1.0):
    """Returns what a world at 60 Hz says at a moment, and the age of its frame."""
    frame = math.floor(seconds * 60)
    clocks = {"scaled": encode_duration(frame / 60 * scale), "unscaled": encode_duration(frame / 60)}
    return Now(frame=frame, time_scale=scale, **clocks), seconds - frame / 60


@pytest.mark.parametrize("seed", range(5))
def test_at_100_ms_of_latency_the_estimate_is_smooth_and_within_a_frame(seed):
    chance, estimator = random.Random(seed), Estimator(60, manual=False)
    estimator.observe(report(10, 0.5)[0], LOCAL + 10.1)
    times = []
    for tick in range(1, 1000):
        at = 10.1 + tick / 100
        if tick in (25, 50, 75, 100):
            up, down = (0.1 + chance.uniform(0, 0.02) for _ in range(2))
            estimator.sample(*report(at - down, 0.5), LOCAL + at - up - down, LOCAL + at)
        elif tick % 7 == 0:
            estimator.observe(report(at - chance.uniform(0.1, 0.3), 0.5)[0], LOCAL + at)
        times.append(now := estimator.time(LOCAL + at))
        if tick > 130:
            assert (now.unscaled, now.scaled) == pytest.approx((at, at / 2), abs=1 / 60)
            assert abs(now.frame - math.floor(at * 60)) <= 1
    assert 0.2 <= estimator.round_trip <= 0.24
    for before, after in itertools.pairwise(times):
        assert 0 <= after.unscaled - before.unscaled < 0.03  # A step would be 0.1.
        assert (before.frame <= after.frame, before.scaled <= after.scaled) == (True, True)


def test_a_pause_that_is_heard_of_late_does_not_turn_the_estimate_back():
    estimator = Estimator(60, manual=False)
    estimator.sample(*report(10), LOCAL + 9.9, LOCAL + 10.1)
    ahead = estimator.time(LOCAL + 11.1).scaled
    paused = report(11)[0]
    paused.time_scale = 0
    estimator.observe(paused, LOCAL + 11.1)
    later = estimator.time(LOCAL + 20)
    assert (later.scaled, later.unscaled, later.time_scale) == pytest.approx((ahead, 20, 0))


def test_an_idle_sessions_estimate_moves_and_its_now_does_not(address, proxy_to):
    proxy = proxy_to(address, latency="50ms")
    with ft.connect(proxy.address, create=ft.WorldConfig(linger=0)) as session:
        now = session.now
        assert session.ping() >= 0.1
        eventually(lambda: session.estimated_now.frame > now.frame + 20)
        assert (session.now, session.round_trip >= 0.1) == (now, True)


def test_progress_in_real_time_is_one_only_at_the_end(session):
    cooldown, seen = session.start(ft.delay(1)), []
    eventually(lambda: seen.append(cooldown.estimated_progress) or seen[-1] == 1)
    assert cooldown.done()
    assert seen == sorted(seen)
    assert any(0 < progress < 1 for progress in seen)


def test_progress_follows_its_clock_and_the_worlds_scale(world):
    world.step(60)
    world.run(ft.set_time_scale(0.5))
    waits = ft.delay(1), ft.delay(1).on(ft.Clock.UNSCALED), ft.delay_frames(120), ft.at_frame(360), ft.at_time(3)
    with world.session.scope() as scope:
        handles = [scope.start(wait) for wait in (*waits, ft.promise())]
        world.step(30)
        assert [handle.estimated_progress for handle in handles] == pytest.approx([0.25, 0.5, 0.25, 0.1, 0.125, 0])
        assert world.session.ping() > 0
        assert world.session.estimated_now == world.session.now
    world.step(0)
    assert {handle.estimated_progress for handle in handles} == {1}


def test_progress_follows_the_scale_of_its_scope(world):
    with world.session.scope() as scope:
        scope.forget(ft.set_time_scale(0.5, scope=scope.name))
        cooldown = scope.start(ft.delay(1))
        world.step(30)
        with world.start(ft.hold_time_scale(0, scope=scope.name)):
            world.step(30)
            assert cooldown.estimated_progress == pytest.approx(0.25)
        world.step(0)
        world.step(60)
        assert cooldown.estimated_progress == pytest.approx(0.75)
        assert world.step_until(cooldown).frame == 150


@pytest.mark.frametide(lockstep=True)
def test_pings_do_not_disturb_turns(world):
    def bot(session):
        frames = []
        for _ in range(3):
            session.ping()
            frames.append((session.estimated_now.frame, session.run(ft.delay_frames(2)).frame))
        return frames

    assert world.play("bot", bot) == [(0, 2), (2, 4), (4, 6)]
