import asyncio

import pytest

import frametide as ft
from frametide._waiting import Latch
from support import in_loop


@pytest.fixture
def world(frametide_async_world):
    return frametide_async_world


@in_loop
async def test_handlers_start_in_order_and_run_together(world):
    referee, started = await world.join(), []

    async def handler(number, sender):
        started.append(number)
        await referee.run(ft.delay_frames(1 + number % 3))
        return {"n": number, "from": sender.owner_id}

    async with referee.serve("m", handler):
        result = await world.run(ft.when_all(*(ft.call("m", n) for n in range(50))))
    assert started == list(range(50))
    assert [r.value for r in result.results] == [{"n": n, "from": world.session.info.owner_id} for n in started]
    assert result.frame == 3


@in_loop
async def test_frames_wait_for_a_handler_with_subtasks(world):
    async def twice(frames):
        for _ in range(2):
            await world.session.run(ft.delay_frames(frames))

    async def handler(*_):
        async with asyncio.TaskGroup() as group:
            group.create_task(twice(2))
            group.create_task(twice(3))
        await asyncio.sleep(0.02)  # work outside the kernel
        await twice(1)

    world.patience = 30
    async with world.session.serve("m", handler):
        assert (await world.run(ft.call("m"))).frame == 8


@in_loop
async def test_failures_answer_the_caller(world):
    async def give_up():
        raise asyncio.CancelledError

    acts = {"division by zero": lambda: 1 / 0, "CancelledError": give_up, "cannot be sent": object}
    async with world.session.serve("m", lambda message, _: acts[message]()):
        for message in acts:
            with pytest.raises(ft.RaisedError, match=message):
                await world.run(ft.call("m", message))


@pytest.mark.parametrize("how", ["cancel", "disconnect", "stop"])
@in_loop
async def test_a_handler_is_cancelled_once_and_can_clean_up(world, how):
    player = await world.join()

    async def handler(*_):
        try:
            await world.session.run(ft.promise())
        except asyncio.CancelledError:
            await world.session.run(ft.add("cleaned"))
            raise

    serving = await world.session.serve("m", handler)
    call = player.start(ft.call("m"))
    await world.step()
    {"cancel": call.cancel, "disconnect": player.close, "stop": serving.cancel}[how]()
    assert (await world.run(ft.get("cleaned"))).value == 1
    serving.cancel()
    with pytest.raises(ft.TaskCancelledError):
        await serving


@in_loop
async def test_leaving_the_block_waits_for_the_handlers(world):
    entered, ended = asyncio.Event(), []

    async def handler(*_):
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.02)
            ended.append(True)

    async with world.session.serve("m", handler):
        call = world.start(ft.call("m"))
        await entered.wait()
    assert ended
    with pytest.raises(ft.UnavailableError):
        await call


def test_a_serve_ends_with_its_loop(world):
    async def serve():
        await world.session.serve("m", lambda *_: None)

    asyncio.run(serve())
    with pytest.raises(ft.UnavailableError):
        asyncio.run(world.run(ft.call("m")))


@in_loop
async def test_a_serve_that_is_given_up_leaves_nothing(world, monkeypatch):
    def no_answer(core):
        yield Latch()

    with monkeypatch.context() as patch:
        patch.setattr("frametide._running.sync", no_answer)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(world.session.serve("m", lambda *_: None), 0.05)
    with pytest.raises(ft.UnavailableError):
        await world.run(ft.call("m"))
