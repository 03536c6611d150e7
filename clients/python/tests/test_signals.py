import pytest

import frametide as ft
from support import in_loop


def test_signals_come_once_each_and_in_order(world):
    guest = world.join()
    with world.session.listen("chat/") as chat:
        lines = [("chat/a", "hi"), ("chat/a", "hi"), ("other", 1), ("chat/b", {"n": [1]}), ("chat/a", None)]
        guest.run(ft.sequence(*(ft.emit(*line) for line in lines)))
        world.step()
    heard = []
    with pytest.raises(ft.TaskCancelledError):
        heard.extend(chat)
    sender = ft.Sender(owner_id=guest.info.owner_id, admin=True)
    assert heard == [ft.Signal("", 1, topic, value, sender) for topic, value in lines if topic != "other"]


def test_listens_in_a_tree(world):
    with world.start(ft.when_any(ft.listen("a").named("first"), ft.next_signal("stop"))) as tree:
        world.run(ft.sequence(ft.emit("a", 1), ft.next_frame(), ft.next_frame(), ft.emit("stop", ["now"])))
        assert world.step_until(tree).value == ["now"]
        assert [(signal.name, signal.value) for signal in tree.signals()] == [("first", 1)]


def test_a_refused_listen_raises_at_once(world):
    with pytest.raises(ft.InvalidError, match="topic"):
        world.session.listen("")


def test_a_reader_that_falls_behind_fails_and_never_skips(connect):
    session = connect(backlog_bytes=5000)
    with session.listen("t") as listener:
        session.run(ft.sequence(*[ft.emit("t", "x" * 1000)] * 10, ft.delay_frames(2)))
        with pytest.raises(ft.LimitError, match="backlog_bytes"):
            next(iter(listener))


def test_a_waiting_reader_learns_that_the_session_ended(session):
    signals = session.listen("t").signals(timeout=30)
    session.close()
    with pytest.raises(ft.SessionError):
        next(signals)


@in_loop
async def test_asyncio(frametide_async_world):
    world = frametide_async_world
    async with world.session.listen("t") as listener:
        await world.run(ft.sequence(ft.emit("t", [1]), ft.emit("t", [1]), ft.next_frame()))
        signals = aiter(listener)
        assert [(await anext(signals)).value for _ in range(2)] == [[1], [1]]
    with pytest.raises(ft.TaskCancelledError):
        await anext(signals)
