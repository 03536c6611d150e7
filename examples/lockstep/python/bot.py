"""A bot with two flows of control on one session. It knows nothing of lockstep, and prints what each flow saw."""

import asyncio
import os
import random

import frametide as ft


async def main() -> None:
    name = os.environ["FRAMETIDE_CLIENT_NAME"]
    seen: list[str] = []

    async def play(flow: str, tasks: list[ft.Task]) -> None:
        for task in tasks:
            await asyncio.sleep(random.uniform(0.001, 0.005))  # thinking
            result = await session.run(task)
            seen.append(f"{flow} {result.frame} {'-' if result.value is None else result.value!s}")

    address, world = os.environ["FRAMETIDE_ADDR"], os.environ["FRAMETIDE_WORLD"]
    async with ft.aio.connect(address, world=world, client_name=name) as session:
        session.start(ft.watch("score"))
        session.start(ft.delay(3600))
        await asyncio.gather(
            play("A", 3 * [ft.delay(0.1), ft.add("score", 1), ft.get("score")]),
            play("B", 2 * [ft.delay(0.15), ft.call("claim", name)]),
        )
    print("\n".join(seen))


if __name__ == "__main__":
    asyncio.run(main())
