"""Turn-taking. The patience is long, so a wait that the client fails to recognize fails the test by max_wait."""

import asyncio
import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import frametide as ft
from support import eventually, in_loop

pytestmark = pytest.mark.frametide(lockstep=ft.Lockstep(patience=100))
impatient = pytest.mark.frametide(lockstep=ft.Lockstep(patience=0.02))
ROUND = [ft.delay(0.1), ft.add("n"), ft.get("n"), ft.set("m", 1)]


@pytest.fixture
def async_world(frametide_async_world):
    return frametide_async_world


def thought():
    return random.uniform(0.001, 0.005)


def run_all(session, tasks):
    results = []
    for task in tasks:
        time.sleep(thought())
        results.append(session.run(task))
    return results


async def await_all(session, tasks):
    results = []
    for task in tasks:
        await asyncio.sleep(thought())
        results.append(await session.run(task))
    return results


def frames(results):
    return [result.frame for result in results]


@pytest.mark.parametrize("single_frames", [0, 18])
def test_a_thread_ends_its_rounds_in_exact_frames(world, single_frames):
    bot = world.start_bot("bot", lambda session: run_all(session, 3 * ROUND))
    for _ in range(single_frames):
        world.step()
    assert frames(bot.result()) == 4 * [6] + 4 * [12] + 4 * [18]
    assert world.session.now.frame == 18


@pytest.mark.parametrize("single_frames", [0, 18])
@in_loop
async def test_a_coroutine_ends_its_rounds_in_exact_frames(async_world, single_frames):
    bot = await async_world.start_bot("bot", lambda session: await_all(session, 3 * ROUND))
    for _ in range(single_frames):
        await async_world.step()
    assert frames(await bot) == 4 * [6] + 4 * [12] + 4 * [18]


def tie(index):
    """Flows 0 to 3 wake in frame 9 in the reverse order, which is that in which they began to wait."""
    return [ft.at_frame(4 - index), ft.at_frame(9), ft.add("n")]


def with_joins(flows):
    results = {}
    threads = [threading.Thread(target=lambda f=flow: results.update({f: f()})) for flow in flows]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [results[flow] for flow in flows]


def with_a_pool(flows):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda flow: flow(), flows))


@pytest.mark.parametrize("together", [with_joins, with_a_pool])
def test_threads_that_share_a_session_are_woken_one_at_a_time(world, together):
    def code(session):
        session.start(ft.watch("n"))
        session.start(ft.delay(3600))
        return together([lambda i=i: run_all(session, tie(i))[-1] for i in range(4)])

    assert [(last.frame, last.value) for last in world.play("bot", code)] == [(9, 4), (9, 3), (9, 2), (9, 1)]


async def with_gather(flows):
    return await asyncio.gather(*flows)


async def with_a_group(flows):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(flow) for flow in flows]
    return [task.result() for task in tasks]


async def with_wait(flows):
    tasks = [asyncio.create_task(asyncio.wait_for(flow, 1000)) for flow in flows]
    await asyncio.wait(tasks)
    return [task.result() for task in tasks]


@pytest.mark.parametrize("together", [with_gather, with_a_group, with_wait])
@in_loop
async def test_tasks_that_share_a_session_are_woken_one_at_a_time(async_world, together):
    async def code(session):
        flows = await together([await_all(session, tie(i)) for i in range(4)])
        return [results[-1].value for results in flows], frames(await await_all(session, [ft.done()]))

    assert await async_world.play("bot", code) == ([4, 3, 2, 1], [9])


def test_a_turn_waits_for_a_thread_that_was_handed_work(world):
    def code(session):
        work = queue.Queue()
        with ThreadPoolExecutor() as pool:
            consumer = pool.submit(lambda: [run_all(session, [task])[0] for task in iter(work.get, None)])
            for _ in range(3):
                session.run(ft.delay_frames(2))
                work.put(ft.done())
            work.put(None)
            return frames(consumer.result())

    assert world.play("bot", code) == [2, 4, 6]


@in_loop
async def test_a_turn_waits_for_work_on_a_thread_and_for_a_cancelled_task(async_world):
    async def cleans_up(session):
        try:
            await session.run(ft.promise())
        finally:
            await asyncio.to_thread(time.sleep, thought())
            session.forget(ft.set("clean", True))

    async def code(session):
        cleaning = asyncio.create_task(cleans_up(session))
        await session.run(ft.delay_frames(3))
        cleaning.cancel()
        return await session.run(ft.get("none")), await session.run(ft.get("clean"))

    _, clean = await async_world.play("bot", code)
    assert (clean.frame, clean.value) == (3, True)


def test_deliveries_and_handlers_are_wakings(world):
    def referee(session):
        session.serve("claim", lambda value, _: run_all(session, [ft.delay_frames(2), ft.add("n", value)])[-1].value)
        for changes in session.start(ft.watch("n")).changes():
            run_all(session, [ft.set("seen", changes.variables.get("n"))])

    world.start_bot("referee", referee)
    world.step(0)
    bots = [world.start_bot(name, lambda session: run_all(session, [ft.call("claim", 5)])[0]) for name in "ba"]
    assert [(bot.result().frame, bot.result().value) for bot in bots] == [(2, 10), (2, 5)]
    world.step()
    assert world.run(ft.get("seen")).value == 10


@in_loop
async def test_async_handlers_are_wakings(async_world):
    async def referee(session):
        async def claim(value, _):
            return (await await_all(session, [ft.delay_frames(2), ft.add("n", value)]))[-1].value

        await (await session.serve("claim", claim))

    await async_world.start_bot("referee", referee)
    result = await async_world.run(ft.call("claim", 5))
    assert (result.frame, result.value) == (2, 5)


def test_a_bot_calls_a_stand_in_of_the_test(world):
    with world.session.serve("claim", lambda value, _: run_all(world.session, [ft.delay_frames(2)]) and value):
        results = world.play("bot", lambda session: run_all(session, 2 * [ft.call("claim", 7)]))
    assert [(result.frame, result.value) for result in results] == [(2, 7), (4, 7)]


@impatient
def test_busy_outlasts_the_patience(world):
    def code(session):
        with session.busy(), session:
            session.run(ft.delay_frames(1))
            time.sleep(0.2)
            return session.run(ft.delay_frames(1)).frame

    world.allow_out_of_turn = True  # On a loaded machine, reaching the block may outlast so short a patience.
    bot = world.start_bot("bot", code)
    eventually(lambda: world.run(ft.inspect()).report.live_tasks)
    assert bot.result() == 2


@impatient
def test_a_request_after_the_patience_is_out_of_turn(world):
    given_up = threading.Lock()
    given_up.acquire()

    def code(session):
        with given_up, session.busy(), session:
            return session.run(ft.done()).frame

    bot = world.start_bot("slow", code)
    world.step(3)
    given_up.release()
    eventually(lambda: world.run(ft.inspect()).report.out_of_turn == ("slow",))
    assert bot.result() == 3
    with pytest.raises(AssertionError, match="'slow' sent requests out of turn"):
        world._check_end()
    world.allow_out_of_turn = True


def test_leaving_applies_the_requests_of_the_open_turn(world):
    def code(session):
        session.run(ft.delay_frames(2))
        for _ in range(100):
            session.forget(ft.add("n"))

    world.play("bot", code)
    assert (world.run(ft.get("n")).value, world.session.now.frame) == (100, 2)


def test_a_participant_cannot_step(world):
    with pytest.raises(ft.WrongStateError, match="takes_turns=False"):
        world.play("bot", lambda session: session.start(ft.step()))


def test_a_test_may_connect_a_participant_by_itself(world, address):
    with ft.connect(address, world=world.name, client_name="own") as session:
        assert session.info.config.lockstep == ft.Lockstep(patience=100)
        assert world.step_until(session.start(ft.delay(0.1))).frame == 6


def test_a_step_says_who_keeps_it_waiting(world):
    world.max_wait = 0.05
    with pytest.raises(AssertionError, match='"late" to join'):
        world.step(participants=["late"])
