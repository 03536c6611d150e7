"""Tests of a referee, and of a player without one. A step waits for the handlers, so neither needs a sleep."""

import pytest
from referee import serve_digging

import frametide as ft


@pytest.mark.frametide(terrain=ft.Terrain.FLAT)
def test_only_one_player_gets_the_ore(frametide_world):
    with serve_digging(frametide_world.join("referee")):
        assert frametide_world.run(ft.call("dig", [0, -1, 0])).value == {"ore": 1}
        late = frametide_world.join("rival").start(ft.call("dig", [0, -1, 0]))
        with pytest.raises(ft.RaisedError, match="condition"):
            frametide_world.step_until(late)


def test_a_stand_in_for_the_referee(frametide_world):
    with frametide_world.session.serve("dig", lambda position, sender: {"ore": 99}):
        assert frametide_world.run(ft.call("dig", [0, -1, 0])).value == {"ore": 99}
