"""Measures tasks and calls a second, meshes and rays, against a server of its own (see FRAMETIDE_BIN)."""

import argparse
import asyncio
import math
import queue
import statistics
import time
from collections.abc import Callable
from functools import partial

import frametide as ft
from frametide._transport import Link
from frametide.testing import Server, World
from frametide.v1.kernel_pb2 import SessionRequest
from frametide.v1.task_pb2 import TaskSpec


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def bare(address: str, tasks: int, batch: int) -> None:
    """The baseline: grpcio and generated messages, with no handles or results."""
    link = Link(address)
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    with link.channel:
        responses = link.session(iter(requests.get, None))
        ended = 0
        for first in range(0, tasks, batch):
            specs = [TaskSpec(id=first + i + 1, done={}) for i in range(batch)]
            requests.put(SessionRequest(tasks=specs).SerializeToString())
            while ended < first + batch:
                ended += sum(event.completion.id > 0 for event in next(responses).events)
        requests.put(None)


def blocking(address: str, tasks: int, batch: int, grace: float = 0) -> None:
    task = ft.done()
    with ft.connect(address, grace=grace) as session:
        for _ in range(tasks // batch):
            for handle in [session.start(task) for _ in range(batch)]:
                handle.result()


def with_grace(address: str, tasks: int, batch: int) -> None:
    blocking(address, tasks, batch, grace=60)


def asynchronous(address: str, tasks: int, batch: int) -> None:
    async def run() -> None:
        task = ft.done()
        async with ft.aio.connect(address) as session:
            for _ in range(tasks // batch):
                for handle in [session.start(task) for _ in range(batch)]:
                    await handle

    asyncio.run(run())


def report_tasks(address: str, tasks: int, batch: int, repeats: int) -> None:
    rates = {
        client.__name__: tasks / median_seconds(partial(client, address, tasks, batch), repeats)
        for client in (bare, blocking, with_grace, asynchronous)
    }
    for name, rate in rates.items():
        print(f"{name:12} {batch:5} in flight: {rate:9,.0f} tasks/s, {rate / rates['bare']:.2f} of bare grpcio")


def blocking_calls(address: str, calls: int, batch: int) -> None:
    task = ft.when_all(*[ft.call("echo", 1)] * batch)
    with ft.connect(address) as referee, ft.connect(address) as player, referee.serve("echo", lambda value, _: value):
        for _ in range(calls // batch):
            player.run(task)


def asynchronous_calls(address: str, calls: int, batch: int) -> None:
    async def run() -> None:
        task = ft.when_all(*[ft.call("echo", 1)] * batch)
        async with (
            ft.aio.connect(address) as referee,
            ft.aio.connect(address) as player,
            referee.serve("echo", lambda value, _: value),
        ):
            for _ in range(calls // batch):
                await player.run(task)

    asyncio.run(run())


def report_calls(address: str, calls: int, batch: int, repeats: int) -> None:
    for client in blocking_calls, asynchronous_calls:
        rate = calls / median_seconds(partial(client, address, calls, batch), repeats)
        print(f"{client.__name__.removesuffix('_calls'):12} {batch:5} in flight: {rate:9,.0f} calls/s")


def report_meshes(address: str, repeats: int) -> None:
    with World(address, ft.WorldConfig(seed=7)) as world:
        load = world.start(ft.load_chunks(radius=3, cubes=False, meshes=True))
        world.step_until(load)
        chunks = [chunk for chunk in load.chunks() if chunk.faces]
    faces = sum(chunk.faces for chunk in chunks)
    seconds = median_seconds(lambda: [chunk.expand() for chunk in chunks], repeats)
    print(
        f"expand: {seconds / len(chunks) * 1e6:.0f} µs a mesh, {seconds / faces * 1e9:.0f} ns a face "
        f"({len(chunks)} meshes of hills, {faces // len(chunks)} faces each)"
    )


def report_rays(address: str, repeats: int) -> None:
    start, end = (-40.3, 0.5, -28.1), (39.7, 10.5, 31.1)  # 100 cubes apart, in chunks that have cubes
    posts = [ft.fill_box((x, 15, -48), (x, 15, 47), 1) for x in range(-48, 48, 16)]
    with (
        World(address, ft.WorldConfig(terrain=ft.Terrain.FLAT)) as world,
        world.start(ft.open_view(radius=3)) as handle,
    ):
        view = handle.view
        world.run(ft.sequence(ft.edit(*posts), view.ready()))

        def sample() -> None:
            (x, y, z), (dx, dy, dz) = start, ((b - a) / 1000 for a, b in zip(start, end, strict=True))
            for i in range(1000):
                view.cube((math.floor(x + i * dx), math.floor(y + i * dy), math.floor(z + i * dz)))

        assert view.raycast(start, end).outcome is ft.RayOutcome.CLEAR
        ray, sampled = (median_seconds(work, 20 * repeats) for work in (partial(view.raycast, start, end), sample))
    print(
        f"ray of 100 cubes: {ray * 1e6:.0f} µs, {sampled / ray:.1f} times quicker than sampling every tenth of a cube"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it works")
    thousands, repeats = (1, 1) if parser.parse_args().quick else (100, 5)
    with Server() as server:
        report_tasks(server.address, thousands * 1000, 1000, repeats)
        report_tasks(server.address, thousands * 20, 1, repeats)
        report_calls(server.address, thousands * 100, 50, repeats)
        report_calls(server.address, thousands * 20, 1, repeats)
        report_meshes(server.address, repeats)
        report_rays(server.address, repeats)


if __name__ == "__main__":
    main()
