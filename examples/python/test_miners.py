"""Runs a game's own code in a lockstep world, under one seed and under many."""

import pytest

import frametide as ft


def mine(session: ft.Session) -> list[int]:
    frames = []
    for _ in range(3):
        session.run(ft.delay(0.1))
        frames.append(session.run(ft.add("ore")).frame)
    return frames


@pytest.mark.frametide(lockstep=True)
def test_mining_takes_exact_frames(frametide_world):
    assert frametide_world.play("miner", mine) == [6, 12, 18]


@pytest.mark.frametide(seeds=10)
def test_two_miners_lose_no_ore(frametide_world):
    miners = [frametide_world.start_bot(name, mine) for name in ("ann", "bob")]
    for miner in miners:
        miner.result()
    assert frametide_world.run(ft.get("ore")).value == 6
