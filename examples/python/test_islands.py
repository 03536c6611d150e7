"""Loads the islands of a real generator process, through a real server."""

import subprocess
import sys
from pathlib import Path

import pytest
from islands import GRASS, islands

import frametide as ft
from frametide.testing import Server


def test_a_world_has_the_islands_until_their_generator_stops():
    command = [sys.executable, Path(__file__).with_name("islands.py"), "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as generator:
        try:
            with (
                Server(f"--generator=islands={generator.stdout.readline().strip()}") as server,
                ft.connect(server.address, create=ft.WorldConfig(generator="islands", seed=7)) as session,
            ):
                chunks = list(session.start(ft.load_chunks((2, -1, 2), radius=2, meshes=True)).chunks())
                assert len(chunks) == 125
                with_land = [chunk for chunk in chunks if chunk.faces]
                assert 4 <= len(with_land) < 60
                for chunk in with_land:
                    cubes = [chunk.at(x, y, z) for y in range(16) for z in range(16) for x in range(16)]
                    assert cubes == islands(7, chunk.position)
                column = [session.start(ft.get_cube((32, y, 32))) for y in range(20, -60, -1)]
                ground = [cube for read in column if (cube := read.result().value) != ft.AIR]
                assert ground[0] == GRASS

                generator.kill()
                generator.wait()
                with pytest.raises(ft.UnavailableError, match='generator "islands" failed'):
                    session.run(ft.get_cube((1000, 0, 0)))
        finally:
            generator.kill()
