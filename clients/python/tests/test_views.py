import itertools
import random

import pytest

import frametide as ft
from frametide.v1.kernel_pb2 import SessionResponse
from support import mock_server

empty = pytest.mark.frametide(terrain=ft.Terrain.EMPTY)


def contents(chunks):
    return {chunk.place: (chunk.faces, chunk.at(3, 4, 5)) for chunk in chunks}


def test_cubes_and_positions():
    slope = ft.prisms(ft.Cut.X_LESS_Y, 5, 0)
    assert (slope, ft.split_cube(slope)) == (1 << 24 | 5, (ft.Cut.X_LESS_Y, 5, 0))
    assert ft.prisms(ft.Cut.X_LESS_Y, 5, 5) == ft.prisms(ft.Cut.NONE, 5, 9) == 5
    assert ft.split_cube(5) == (ft.Cut.NONE, 5, 5)
    assert ft.chunk_of((-1, 15.9, 16)) == (-1, 0, 1)


@empty
@pytest.mark.parametrize("materials", [1, 2, 3, 4, 5, 16, 17, 256, 257, 1000])
def test_every_width_of_palette(world, materials):
    places = list(itertools.product(range(16), repeat=3))
    random.Random(materials).shuffle(places)
    cubes = {place: i % materials + 1 for i, place in enumerate(places)}
    world.run(ft.edit(*(ft.fill_cube((x - 16, y, z), cube) for (x, y, z), cube in cubes.items())))
    load = world.start(ft.load_chunks((-1, 0, 0)).named("load"))
    world.step_until(load)
    (chunk,) = load.chunks()
    assert (chunk.name, chunk.position, chunk.revision) == ("load", (-1, 0, 0), 1)
    assert {place: chunk.at(*place) for place in cubes} == cubes
    with pytest.raises(IndexError):
        chunk.at(0, -1, 0)


def test_taken_changes_add_up_to_a_fresh_view(world):
    rng, shown = random.Random(7), {}
    shape = {"radius": 1, "far_radius": 1, "cubes": False, "meshes": True}
    with world.start(ft.open_view(**shape)) as opened:
        view = opened.view
        for _ in range(12):
            position = [rng.randrange(-4, 4) * 16 + 8 for _ in range(3)]
            view.follow((500, 0, 0))  # far enough that the next move is sure to change the view
            world.step(rng.randrange(2))
            view.follow(position)
            world.session.forget(ft.edit(ft.fill_cube(position, rng.randrange(3))))
            world.step(rng.randrange(3))
            changed, dropped = view.take_changes()
            for place in dropped:
                del shown[place]
            shown.update(contents(changed))
        world.run(view.ready())
        changed, dropped = view.take_changes()
        shown = {place: shown[place] for place in shown.keys() - dropped} | contents(changed)
        assert view.take_changes() == ([], [])
    with world.start(ft.open_view(position, **shape)) as fresh:
        world.run(fresh.view.ready())
        assert shown == contents(view.chunks()) == contents(fresh.view.chunks())
        assert shown
        assert view.cube(position) is None


@empty
def test_a_mesh_that_becomes_empty_is_dropped(world):
    with world.start(ft.open_view(cubes=False, meshes=True)) as opened:
        view = opened.view
        for cube, expected in (1, (1, [])), (ft.AIR, (0, [ft.Place((0, 0, 0))])):
            world.run(ft.sequence(ft.edit(ft.fill_cube((8, 8, 8), cube)), view.ready()))
            changed, dropped = view.take_changes()
            assert (len(changed), dropped) == expected


@empty
def test_a_mesh_larger_than_a_response_comes_whole(world):
    for y in range(48):
        checkers = [(48 + x, y, z) for x in range(48) for z in range(48) if (x + y + z) % 2]
        world.session.forget(ft.edit(*(ft.fill_cube(position, 1) for position in checkers)))
    with world.start(ft.open_view((24, 24, 24), far_radius=1, meshes=True)) as opened:
        world.run(opened.view.ready())
        merged = [(chunk.position, chunk.faces) for chunk in opened.view.chunks() if chunk.place.merged]
        assert merged == [((3, 0, 0), 6 * 48**3 // 2)]


def test_chunks_that_belong_together_appear_at_once():
    def serve(requests, context):
        next(requests)
        yield SessionResponse(welcome={})
        tasks = (task for request in requests for task in request.tasks)
        view = next(tasks).id
        for x, sync in enumerate(itertools.islice(tasks, 2)):
            chunk = {"id": view, "position": {"x": x}, "cubes": {"palette": [1]}, "more": x == 0}
            yield SessionResponse(events=[{"chunk": chunk}, {"completion": {"id": sync.id, "outcome": 1}}])

    with mock_server(serve) as address, ft.connect(address) as session:
        view = session.start(ft.open_view()).view
        for held in 0, 2:
            session.sync()
            assert len(view.chunks()) == held


def test_waiting_for_a_view_in_real_time(session):
    with session.start(ft.sequence(ft.delay_frames(5), ft.open_view(radius=1).named("v"))) as opened:
        view = opened.view
        view.wait()
        assert (view.progress.name, view.progress.done, view.progress.total) == ("v", 27, 27)
        assert [view.cube((-1, y, -1)) for y in (-1, 0, 99)] == [1, ft.AIR, None]
        session.forget(ft.edit(ft.fill_box((-1, 0, -1), (0, 0, 0), 7, expect=ft.AIR)))
        view.wait()
        assert view.cube((-1, 0, -1)) == view.cube((0, 0, 0)) == 7
        session.run(view.resize(2))
        assert len(view.chunks()) == 125
    with pytest.raises(ft.TaskCancelledError):
        view.wait()
    with pytest.raises(ft.TaskCancelledError):
        view.follow((0, 0, 0))
    assert len(view.chunks()) == 125


def test_a_wait_outlasts_a_move(connect):
    session = connect(window_bytes=1)  # a chunk a frame
    with session.start(ft.open_view(radius=2)) as opened:
        session.forget(ft.sequence(ft.delay_frames(30), opened.view.move_to((1000, 0, 0))))
        opened.view.wait()
        assert opened.view.cube((1000, -1, 0)) == 1


def test_a_view_that_never_starts_says_why(session):
    with pytest.raises(ft.LimitError):
        session.start(ft.open_view(radius=99)).view.wait()
    with pytest.raises(ft.NotFoundError):
        session.start(ft.fallback(ft.done(), ft.open_view())).view.wait()
    with pytest.raises(ValueError, match="no view"):
        _ = session.start(ft.done()).view


def test_a_follow_that_crosses_the_end_is_no_failure(world, caplog):
    opened = world.start(ft.open_view())
    with opened._core.lock:  # so that the end cannot arrive in between
        opened.cancel()
        opened.view.follow((0, 0, 0))
    world.step(0)
    assert not caplog.records
