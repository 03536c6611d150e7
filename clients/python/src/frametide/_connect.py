"""Joining a world, wherever it runs."""

from typing import Unpack

from ._core import Core
from ._route import Route
from ._time import Seconds, encode_duration
from ._transport import ChannelOptions
from ._waiting import Flow, Operation
from ._wire import check_keywords, text, whole
from ._world import WorldConfig, encode_config, set_source
from .v1 import kernel_pb2


class SessionOptions(ChannelOptions, total=False):
    """The keywords of `connect`, but for `world` and `create`."""

    client_name: str
    from_world: str
    grace: Seconds
    takes_turns: bool
    window_bytes: int
    backlog_bytes: int


def join(
    address: str,
    world: str,
    create: WorldConfig | None,
    flow: Flow | None,
    *,
    client_name: str = "",
    from_world: str = "",
    grace: Seconds = 0,
    takes_turns: bool = True,
    window_bytes: int = 1 << 20,
    backlog_bytes: int = 64 << 20,
    **options: Unpack[ChannelOptions],
) -> Operation[Core]:
    check_keywords("connect", options, {"world", "create", *SessionOptions.__optional_keys__})
    hello = kernel_pb2.Hello(
        world=text("world", world),
        create=None if create is None else encode_config(create),
        client_name=client_name,
        window_bytes=whole("window_bytes", window_bytes, low=1, high=2**32 - 1),  # 0 would turn flow control off
        takes_turns=takes_turns,
        heartbeats=True,
        grace=encode_duration(grace) if grace else None,
    )
    if from_world and create is None:
        raise ValueError("from_world is for a new world; give create too")
    set_source(hello, from_world)
    backlog_bytes = whole("backlog_bytes", backlog_bytes)
    core = Core(Route(address, **options), hello, backlog_bytes, flow)
    yield from core.open()
    return core
