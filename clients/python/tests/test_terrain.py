"""A generator served by frametide.terrain, as a real server sees it."""

import pytest

import frametide as ft
from frametide import terrain
from frametide.testing import Server

PALETTE_SIZES = 1, 2, 3, 4, 5, 16, 17, 256, 257, 4096


def stripes(seed, chunk):
    """Has as many materials as the chunk's x, and is wrong or uniform away from y = 0."""
    match chunk.y:
        case 0:
            return [(i * 7 + seed) % chunk.x for i in range(4096)]
        case 1:
            return [1, 2, 3]
        case 2:
            raise RuntimeError("out of ink")
    return 9


@pytest.fixture(scope="module")
def striped():
    with (
        terrain.Service(stripes) as service,
        Server(f"--generator=stripes={service.address}") as server,
        ft.connect(server.address, create=ft.WorldConfig(generator="stripes", seed=5)) as session,
    ):
        yield session


def test_every_width_of_index_arrives(striped):
    for size in PALETTE_SIZES:
        (chunk,) = striped.start(ft.load_chunks((size, 0, 0))).chunks()
        cubes = [chunk.at(x, y, z) for y in range(16) for z in range(16) for x in range(16)]
        assert cubes == stripes(5, chunk.position)
    assert striped.run(ft.get_cube((0, -1, 0))).value == 9


def test_a_mistake_reaches_the_task(striped):
    for y, text in (16, "the generator returned 3"), (32, "out of ink"):
        with pytest.raises(ft.UnavailableError, match=text):
            striped.run(ft.get_cube((0, y, 0)))


def test_a_port_that_is_taken_is_refused():
    with terrain.Service(stripes) as service, pytest.raises(RuntimeError, match="bind"):
        terrain.Service(stripes, service.address)
