"""The snippets of docs/python-client.md that are not from examples/python."""

import asyncio
import json
import random
import threading

import pytest

import frametide as ft
from support import eventually


@pytest.fixture
def our_server(monkeypatch, address):
    """Puts the tests' server in the place of the usual address."""
    for module in ft, ft.aio:
        connect = module.connect
        monkeypatch.setattr(module, "connect", lambda _, connect=connect: connect(address))


def test_blocking(our_server, capsys):
    import frametide as ft

    with ft.connect("127.0.0.1:7700") as session:
        result = session.run(ft.when_any(ft.delay(5), ft.delay(0.05)))
        print(result.index)  # 1, and the other delay has been cancelled

    assert capsys.readouterr().out == "1\n"


def test_asyncio(our_server, capsys):
    async def main():
        async with ft.aio.connect("127.0.0.1:7700") as session:
            result = await session.run(ft.when_any(ft.delay(5), ft.delay(0.05)))
            print(result.index)

    asyncio.run(main())
    assert capsys.readouterr().out == "1\n"


def test_scope(session):
    with session.scope() as enemy:
        enemy.forget(ft.every(0.5, ft.add("shots")))
        enemy.forget(ft.hold_time_scale(0.5, scope=enemy.name))
        enemy.run(ft.wait_until(ft.var("shots").at_least(1)))

    assert session.run(ft.inspect()).report.live_tasks == 0


def test_edit(session, capsys):
    ore, gold = (0, -1, 0), 9
    try:
        session.run(ft.edit(ft.fill_cube(ore, ft.AIR, expect=gold)))
    except ft.ConditionError:
        print("another player dug it first, and nothing has changed")

    assert "another player" in capsys.readouterr().out


def test_asset(session):
    with session.open_asset("level.json") as file:
        level = json.load(file)

    assert level


def test_asyncio_referee(address):
    async def main(session):
        async def roll(sides, sender):
            await session.run(ft.delay(0.1))  # If the caller goes, this raises CancelledError.
            return {"player": sender.owner_id, "roll": random.randint(1, sides)}

        async with session.serve("roll", roll), session.listen("chat/") as chat:
            async for line in chat:
                if line.value == "quit":
                    break

    async def play():
        async with ft.aio.connect(address, create=ft.WorldConfig(linger=0)) as session:
            refereeing = asyncio.create_task(main(session))
            retry = ft.repeat(ft.fallback(ft.sequence(ft.call("roll", 1), ft.set("rolled", True)), ft.next_frame()))
            await session.run(ft.when_any(retry, ft.wait_until("rolled")))
            assert (await session.run(ft.call("roll", 1))).value == {"player": session.info.owner_id, "roll": 1}
            await session.run(ft.emit("chat/all", "quit"))
            await refereeing

    asyncio.run(play())


def test_transaction(session, capsys):
    wall = (0, 0, 0)
    build = ft.transaction(ft.check(ft.var("bricks").at_least(1)), ft.edit(ft.fill_cube(wall, 2)), ft.add("bricks", -1))
    try:
        session.run(build)
    except ft.ConditionError:
        print("no brick is left, and nothing has changed")

    assert "no brick" in capsys.readouterr().out
    assert session.run(ft.get_cube(wall)).value == ft.AIR


def test_grace(address, capsys):
    def show(session):
        for state in session.states():
            print(state.value)  # connected, reconnecting, connected, ..., closed

    def fresh_token():
        return ""

    with ft.connect(address, grace=60, token=fresh_token) as session:
        threading.Thread(target=show, args=(session,)).start()
        session.run(ft.sequence(ft.add("ore", -1), ft.delay(0.1), ft.add("ingots")))

    printed = []
    eventually(lambda: printed.extend(capsys.readouterr().out.split()) or printed[-1:] == ["closed"])


def test_rules(admin):
    rules = ft.PlayerRules(read=["*"], write=["pos/{player}"], call=["dig"], presence_prefix="online/", max_players=4)
    admin.create_world("mine", ft.WorldConfig(players=rules))

    assert admin.inspect_world("mine").config.players == rules
    admin.delete_world("mine")
