import asyncio
import os
import signal

import pytest

import frametide as ft
from frametide import _core, aio
from frametide.testing import Server
from support import ASSET, REPOSITORY, ends_with, in_loop

CONFIG = ft.WorldConfig(frame_rate=250, terrain=ft.Terrain.FLAT, linger=0)


@pytest.fixture
def world(frametide_async_world):
    return frametide_async_world


async def live_tasks(session):
    return (await session.run(ft.inspect())).report.live_tasks


def test_it_has_all_that_the_blocking_client_has():
    def calls(cls):
        return {name for name in dir(cls) if not name.startswith("_")}

    for name in "Admin", "Handle", "Listener", "Scope", "Serving", "Session", "View":
        assert calls(getattr(aio, name)) == calls(getattr(ft, name))
    assert calls(ft.testing.AsyncWorld) == calls(ft.testing.World)


@in_loop
async def test_tasks_start_in_the_order_of_the_calls(address):
    async with aio.connect(address, create=CONFIG) as session:
        results = await asyncio.gather(*(session.run(ft.add("n")) for _ in range(2000)))
        assert [result.value for result in results] == list(range(1, 2001))
        handle = session.start(ft.when_any(ft.delay(5), ft.delay(0.01)))
        assert (await handle).index == (await handle).index == (await handle.result()).index == 1
    assert (await session.wait_closed()).reason == ft.EndReason.CLOSED


@in_loop
async def test_cancelling_reaches_the_kernel_before_the_next_step(world):
    running = asyncio.create_task(world.session.run(ft.sequence(ft.delay_frames(2), ft.set("late", True))))
    await world.step()
    assert await live_tasks(world.session) == 2
    running.cancel()
    await world.step(5)
    assert running.cancelled()
    assert (await world.run(ft.get("late"))).value is None


@in_loop
async def test_a_cancelled_caller_starts_nothing_but_may_clean_up(world):
    async def doomed():
        asyncio.current_task().cancel()
        try:
            await world.session.run(ft.add("n", 1))
        finally:
            await world.session.run(ft.add("n", 10))

    await asyncio.wait([asyncio.create_task(doomed())])
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            await world.session.run(ft.add("n", 100))
    assert (await world.run(ft.get("n"))).value == 10


@in_loop
async def test_awaiting_a_handle_owns_it_and_its_result_does_not(world):
    handle = world.start(ft.promise())
    for wait, left in (handle.result(), 1), (handle, 0):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(wait, 0.01)
        assert await live_tasks(world.session) == left
    with pytest.raises(ft.TaskCancelledError):
        await handle


@in_loop
async def test_a_task_group_and_a_scope_leave_nothing_running(world):
    async def play():
        async with world.session.scope() as scope, asyncio.TaskGroup() as group:
            scope.forget(ft.hold("here"))
            group.create_task(world.session.run(ft.promise()))
            group.create_task(scope.run(ft.sequence(ft.delay(1), ft.fail("boom"))))

    playing = asyncio.create_task(play())
    await world.step_for(1)
    assert [type(error) for error in playing.exception().exceptions] == [ft.RaisedError]
    assert await live_tasks(world.session) == 0


@in_loop
async def test_a_coroutine_keeps_up_with_steps(world):
    frames = []

    async def blink():
        for _ in range(3):
            frames.append((await world.session.run(ft.delay(0.5))).frame)

    blinking = asyncio.create_task(blink())
    for _ in range(3):
        await world.step(30)
    assert (frames, blinking.done()) == ([30, 60, 90], True)
    other = await world.join("other")
    assert (await world.step_until(other.start(ft.next_frame()))).frame == 91


@in_loop
async def test_iterators_and_views(address):
    async with aio.connect(address, create=CONFIG, window_bytes=1000) as session:
        tree = session.start(ft.when_each(ft.load_chunks(radius=1), ft.load_asset("tips.txt").named("tips")))
        assert len({chunk.place async for chunk in tree.chunks()}) == 27
        assert [piece.data async for piece in tree.assets()] == [b"jump\nduck\n"]
        assert {result.value async for result in tree.each()} == {27, 10}
        assert [p.total async for p in tree.progress() if p.name == "tips"][-1] == 10
        async with session.start(ft.when_all(ft.watch(), ft.open_view())) as both:
            assert (await anext(both.changes())).variables == {}
            await both.view.wait()
            assert both.view.cube((0, 0, 0)) == ft.AIR
        assert await live_tasks(session) == 0


@in_loop
async def test_leaving_a_loop_frees_the_window(address):
    async with aio.connect(address, create=CONFIG, window_bytes=1) as session:
        load = session.start(ft.load_chunks(radius=1))
        async for _ in load.chunks():
            break
        assert (await load).value == 27


@in_loop
async def test_reading_an_asset(address):
    async with aio.connect(address, create=CONFIG) as session, session.open_asset("big.bin") as asset:
        head = await asset.read(1_000_000)
        assert (asset.size, len(head)) == (len(ASSET), 1_000_000)
        assert head + b"".join([data async for data in asset]) == ASSET
        assert await asset.read() == b""


@in_loop
async def test_an_asset_in_a_manual_world(world):
    opening = asyncio.ensure_future(world.session.open_asset("big.bin", offset=2))
    await world.step(100)
    async with opening.result() as asset:
        assert await asset.read() == ASSET[2:]


@in_loop
async def test_an_admin_ends_a_session(address):
    async with aio.Admin(address) as admin:
        await admin.create_world("aio", CONFIG)
        assert "aio" in [report.world for report in await admin.list_worlds()]
        with (REPOSITORY / "examples/assets/lighthouse.vox").open("rb") as scene:
            assert (await admin.import_scene("aio", scene)).revision == 1
        session = await aio.connect(address, world="aio")
        await admin.disconnect_owner("aio", session.info.owner_id)
        assert (await session.wait_closed()).reason == ft.EndReason.KICKED
        await admin.delete_world("aio")
        with ends_with(ft.EndReason.UNKNOWN_WORLD):
            await admin.inspect_world("aio")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@in_loop
async def test_starts_that_cannot_wait_have_a_bound(monkeypatch):
    monkeypatch.setattr(_core, "MOST_BYTES", 8 << 20)
    with Server() as server:
        async with aio.connect(server.address) as session:
            server.process.send_signal(signal.SIGSTOP)
            handles = []
            try:
                with pytest.raises(ft.LimitError, match="waiting for the server"):
                    handles.extend(session.start(ft.check("x" * 60_000)) for _ in range(2000))
            finally:
                server.process.send_signal(signal.SIGCONT)
            await session.sync()
            assert handles
            assert all(handle.done() for handle in handles)
