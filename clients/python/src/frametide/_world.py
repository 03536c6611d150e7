"""Worlds' configs, and reports on them."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from ._materials import NO_MATERIALS, Materials, decode_materials, encode_materials
from ._rules import PlayerRules, Saved, decode_rules, encode_rules, encode_saved
from ._space import uint32
from ._time import Seconds, Time, Timing, decode_duration, decode_time, encode_duration
from ._wire import Value, decode_variables, text, whole
from .v1 import kernel_pb2, world_pb2


class Terrain(enum.IntEnum):
    """What a chunk holds until it is edited."""

    HILLS = 1
    FLAT = 2  # material 1 below y = 0, and air from there up
    EMPTY = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Lockstep:
    """Makes the frames of a manual world wait until its clients have finished reacting."""

    seed: int = 0
    """0 takes clients in the order of their names. Any other seed shuffles them."""
    patience: Seconds = 0.25
    """How long a client waits, in wall time, for code that it woke to wait again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WorldConfig:
    """Describes a world: one frame loop with its clocks, variables and chunks."""

    manual: bool = False
    """Frames run only when a `step` asks for them."""
    frame_rate: int = 60
    fixed_rate: int = 50
    """Fixed steps a second of scaled time."""
    max_delta: Seconds | None = None
    """The most that one frame adds to scaled time, before scaling. The default is a third of a second."""
    terrain: Terrain = Terrain.HILLS
    seed: int = 0
    persistent: bool = False
    """Its chunks are saved. For more, see `saved`."""
    linger: Seconds | None = None
    """How long a world made by `connect` outlives its last session: by default 30 s, or none if it is manual."""
    lockstep: Lockstep | None = None
    """Only with `manual`."""
    players: PlayerRules | None = None
    """Admits signed players, and says what they may do."""
    saved: Saved | None = None
    """Only with `persistent`."""
    materials: Materials = NO_MATERIALS
    """Added to the terrain's materials, or in place of those with the same ids. They are fixed with the world."""
    generator: str = ""
    """One of the server's generators, in place of `terrain`, which must be left at its default."""


@dataclass(frozen=True, slots=True)
class Info:
    """What the server said when a session began."""

    world: str
    config: WorldConfig
    created: bool
    """This session made the world."""
    owner_id: int
    """Identifies the session in reports and to an `Admin`."""
    server_version: str
    limits: Mapping[str, int]
    """By the names of the server's flags."""
    player: str = ""
    """The subject of the session's signed token, if it has one."""
    grace: float = 0.0
    """The seconds that were granted: those that were asked for, up to the server's limit."""


@dataclass(frozen=True, slots=True)
class TaskReport:
    """A running task."""

    kind: str
    """As in the contract, such as "when_all"."""
    name: str
    scope: str
    timing: Timing
    started_frame: int
    waiting_for: str
    children: tuple["TaskReport", ...]
    key: str = ""
    """Of a root: its key, or that of its spawn."""
    saved: bool = False
    """It was spawned to go on after a restart."""


@dataclass(frozen=True, slots=True)
class OwnerReport:
    """One session, with its roots, oldest first."""

    owner_id: int
    client_name: str
    live_tasks: int
    tasks: tuple[TaskReport, ...]
    held_bytes: int = 0
    """The memory charged to it: its tasks, their reservations and its unsent events."""
    worker_time: float = 0.0
    """The seconds that workers have spent for it."""
    waiting_for: str = ""
    """Why the server is putting off its work, if it is."""
    out_of_turn: int = 0
    """In a lockstep world: how many of its requests came when nothing had woken it."""
    player: str = ""
    """The subject of its signed token, if it has one."""
    away: bool = False
    """It has lost its connection, and is within its grace."""


@dataclass(frozen=True, slots=True)
class Report:
    """The state of a world at one moment."""

    world: str
    config: WorldConfig
    time: Time | None
    """None only in a cluster's list, for a world that is not open or whose server did not answer."""
    owner_count: int
    live_tasks: int
    """Of all owners, at every level of their trees."""
    pooled_tasks: int
    resident_chunks: int
    pinned_chunks: int
    owners: tuple[OwnerReport, ...]
    """The caller; for an admin, everyone, and the world itself as owner 0 while it has spawned tasks."""
    variables: Mapping[str, Value]
    truncated: bool
    """Some tasks or variables were left out to fit the size limit."""
    address: str
    """Where a cluster runs the world, as an admin is told; with `http_address`."""
    http_address: str
    held_bytes: int = 0
    """The memory charged to its owners, and that of edits that are only in memory."""
    worker_time: float = 0.0
    """The seconds that workers have spent for it since it opened."""
    cache_bytes: int = 0
    """The memory of its cached chunks, which the server can take back."""
    out_of_turn: tuple[str, ...] = ()
    """In a lockstep world: up to 32 participants, here or gone, that sent a request when nothing had woken them."""
    stored_bytes: int = 0
    """The size of a persistent world's records, as an `Admin` is told."""


def encode_config(config: WorldConfig) -> world_pb2.WorldConfig:
    if not isinstance(config, WorldConfig):
        raise TypeError(f"expected a WorldConfig, not {config!r}")
    # The server refuses a generator beside any terrain.
    terrain = 0 if config.generator and config.terrain == Terrain.HILLS else Terrain(config.terrain)
    return world_pb2.WorldConfig(
        manual=config.manual,
        frame_rate=uint32("frame_rate", config.frame_rate),
        fixed_rate=uint32("fixed_rate", config.fixed_rate),
        max_delta=None if config.max_delta is None else encode_duration(config.max_delta),
        terrain=cast(world_pb2.TerrainKind, terrain),
        seed=whole("seed", config.seed),
        persistent=config.persistent,
        linger=None if config.linger is None else encode_duration(config.linger),
        lockstep=None if config.lockstep is None else _encode_lockstep(config.lockstep),
        players=encode_rules(config.players),
        saved=encode_saved(config.saved),
        materials=encode_materials(config.materials),
        generator=text("generator", config.generator),
    )


def set_source(request: kernel_pb2.Hello | world_pb2.CreateWorldRequest, world: str) -> None:
    """Asks for a copy of a world, if one is named. What the config leaves at its default is then the source's."""
    if not text("from_world", world):
        return
    setattr(request, "from", world)  # The field's name is a keyword.
    _inherit_defaults(request.create if isinstance(request, kernel_pb2.Hello) else request.config)


def set_recorded_source(hello: kernel_pb2.Hello, recording: bytes, frame: int | None) -> None:
    """`set_source` for a frame of a recording, or its last."""
    if not isinstance(recording, bytes | bytearray | memoryview):
        raise TypeError(f"from_recording is a file's bytes, not {type(recording).__name__}")
    hello.from_recording.recording = bytes(recording)
    if frame is not None:
        hello.from_recording.frame = whole("from_frame", frame)
    _inherit_defaults(hello.create)


def _inherit_defaults(config: world_pb2.WorldConfig) -> None:
    defaults = encode_config(WorldConfig())
    for field in "frame_rate", "fixed_rate", "terrain":
        if getattr(config, field) == getattr(defaults, field):
            config.ClearField(field)


def _encode_lockstep(lockstep: Lockstep) -> world_pb2.Lockstep:
    if not isinstance(lockstep, Lockstep):
        raise TypeError(f"lockstep is a Lockstep, such as Lockstep(seed=1), not {lockstep!r}")
    return world_pb2.Lockstep(seed=whole("seed", lockstep.seed), patience=encode_duration(lockstep.patience))


def _decode_lockstep(lockstep: world_pb2.Lockstep) -> Lockstep:
    return Lockstep(seed=lockstep.seed, patience=decode_duration(lockstep.patience))


def _decode_config(config: world_pb2.WorldConfig) -> WorldConfig:
    return WorldConfig(
        manual=config.manual,
        frame_rate=config.frame_rate,
        fixed_rate=config.fixed_rate,
        max_delta=decode_duration(config.max_delta) if config.HasField("max_delta") else None,
        terrain=Terrain(config.terrain or Terrain.HILLS),
        seed=config.seed,
        persistent=config.persistent,
        linger=decode_duration(config.linger) if config.HasField("linger") else None,
        lockstep=_decode_lockstep(config.lockstep) if config.HasField("lockstep") else None,
        players=decode_rules(config.players) if config.HasField("players") else None,
        saved=Saved(variables=config.saved.variables) if config.HasField("saved") else None,
        materials=decode_materials(config.materials),
        generator=config.generator,
    )


def decode_info(welcome: kernel_pb2.Welcome) -> Info:
    return Info(
        world=welcome.world,
        config=_decode_config(welcome.config),
        created=welcome.created,
        owner_id=welcome.owner_id,
        server_version=welcome.server_version,
        limits=dict(welcome.limits),
        player=welcome.player,
        grace=decode_duration(welcome.grace),
    )


def decode_report(report: world_pb2.Report) -> Report:
    return Report(
        world=report.world,
        config=_decode_config(report.config),
        time=decode_time(report.now) if report.HasField("now") else None,
        owner_count=report.owner_count,
        live_tasks=report.live_tasks,
        pooled_tasks=report.pooled_tasks,
        resident_chunks=report.resident_chunks,
        pinned_chunks=report.pinned_chunks,
        owners=tuple(map(_decode_owner, report.owners)),
        variables=decode_variables(report.variables),
        truncated=report.truncated,
        address=report.address,
        http_address=report.http_address,
        held_bytes=report.held_bytes,
        worker_time=decode_duration(report.worker_time),
        cache_bytes=report.cache_bytes,
        out_of_turn=tuple(report.out_of_turn),
        stored_bytes=report.stored_bytes,
    )


def _decode_owner(owner: world_pb2.OwnerReport) -> OwnerReport:
    return OwnerReport(
        owner_id=owner.owner_id,
        client_name=owner.client_name,
        live_tasks=owner.live_tasks,
        tasks=tuple(map(_decode_task, owner.tasks)),
        held_bytes=owner.held_bytes,
        worker_time=decode_duration(owner.worker_time),
        waiting_for=owner.waiting_for,
        out_of_turn=owner.out_of_turn,
        player=owner.player,
        away=owner.away,
    )


def _decode_task(task: world_pb2.TaskReport) -> TaskReport:
    children = tuple(map(_decode_task, task.children))
    timing = Timing(task.timing)
    return TaskReport(
        task.kind, task.name, task.scope, timing, task.started_frame, task.waiting_for, children, task.key, task.saved
    )
