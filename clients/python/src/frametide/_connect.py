"""Joining a world, wherever it runs."""

from typing import Unpack

import grpc

from ._core import Core
from ._errors import EndReason, SessionError
from ._route import Route
from ._time import Seconds, encode_duration
from ._transport import ChannelOptions
from ._waiting import Flow, Operation
from ._wire import check_keywords, text, whole
from ._world import WorldConfig, encode_config, set_recorded_source, set_source
from .v1 import kernel_pb2

_TOO_OLD = "the server is too old to start a world from a recording; upgrade it"


class SessionOptions(ChannelOptions, total=False):
    """The keywords of `connect`, but for `world` and `create`."""

    client_name: str
    from_world: str
    from_recording: bytes | None
    from_frame: int | None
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
    from_recording: bytes | None = None,
    from_frame: int | None = None,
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
    _choose_source(hello, from_world, from_recording, from_frame)
    backlog_bytes = whole("backlog_bytes", backlog_bytes)
    core = Core(Route(address, **options), hello, backlog_bytes, flow)
    yield from core.open()
    hello.ClearField("from_recording")  # The session keeps its hello, and has no more use for these bytes.
    # A server without this limit has ignored the recording, and made an empty world.
    if from_recording is not None and "max-record-file-bytes" not in core.info.limits:
        core.close(wait=False)
        raise SessionError(EndReason.WRONG_STATE, _TOO_OLD, grpc.StatusCode.FAILED_PRECONDITION)
    return core


def _choose_source(hello: kernel_pb2.Hello, world: str, recording: bytes | None, frame: int | None) -> None:
    if world and recording is not None:
        raise ValueError("from_world and from_recording are both set; give one of them")
    if frame is not None and recording is None:
        raise ValueError("from_frame is a frame of a recording; give from_recording too")
    if (world or recording is not None) and not hello.HasField("create"):
        raise ValueError(f"{'from_world' if world else 'from_recording'} is for a new world; give create too")
    set_source(hello, world)
    if recording is not None:
        set_recorded_source(hello, recording, frame)
