from frametide.v1 import chunk_pb2 as _chunk_pb2
from frametide.v1 import task_pb2 as _task_pb2
from frametide.v1 import value_pb2 as _value_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TerrainKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TERRAIN_KIND_UNSPECIFIED: _ClassVar[TerrainKind]
    TERRAIN_KIND_HILLS: _ClassVar[TerrainKind]
    TERRAIN_KIND_FLAT: _ClassVar[TerrainKind]
    TERRAIN_KIND_EMPTY: _ClassVar[TerrainKind]
TERRAIN_KIND_UNSPECIFIED: TerrainKind
TERRAIN_KIND_HILLS: TerrainKind
TERRAIN_KIND_FLAT: TerrainKind
TERRAIN_KIND_EMPTY: TerrainKind

class WorldConfig(_message.Message):
    __slots__ = ("manual", "frame_rate", "fixed_rate", "max_delta", "terrain", "seed", "persistent", "linger", "lockstep", "players", "saved", "materials", "generator")
    MANUAL_FIELD_NUMBER: _ClassVar[int]
    FRAME_RATE_FIELD_NUMBER: _ClassVar[int]
    FIXED_RATE_FIELD_NUMBER: _ClassVar[int]
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    PERSISTENT_FIELD_NUMBER: _ClassVar[int]
    LINGER_FIELD_NUMBER: _ClassVar[int]
    LOCKSTEP_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    MATERIALS_FIELD_NUMBER: _ClassVar[int]
    GENERATOR_FIELD_NUMBER: _ClassVar[int]
    manual: bool
    frame_rate: int
    fixed_rate: int
    max_delta: _duration_pb2.Duration
    terrain: TerrainKind
    seed: int
    persistent: bool
    linger: _duration_pb2.Duration
    lockstep: Lockstep
    players: PlayerRules
    saved: Saved
    materials: _containers.RepeatedCompositeFieldContainer[_chunk_pb2.Material]
    generator: str
    def __init__(self, manual: bool = ..., frame_rate: _Optional[int] = ..., fixed_rate: _Optional[int] = ..., max_delta: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., terrain: _Optional[_Union[TerrainKind, str]] = ..., seed: _Optional[int] = ..., persistent: bool = ..., linger: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., lockstep: _Optional[_Union[Lockstep, _Mapping]] = ..., players: _Optional[_Union[PlayerRules, _Mapping]] = ..., saved: _Optional[_Union[Saved, _Mapping]] = ..., materials: _Optional[_Iterable[_Union[_chunk_pb2.Material, _Mapping]]] = ..., generator: _Optional[str] = ...) -> None: ...

class Now(_message.Message):
    __slots__ = ("frame", "scaled", "unscaled", "time_scale")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SCALED_FIELD_NUMBER: _ClassVar[int]
    UNSCALED_FIELD_NUMBER: _ClassVar[int]
    TIME_SCALE_FIELD_NUMBER: _ClassVar[int]
    frame: int
    scaled: _duration_pb2.Duration
    unscaled: _duration_pb2.Duration
    time_scale: float
    def __init__(self, frame: _Optional[int] = ..., scaled: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., unscaled: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., time_scale: _Optional[float] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("world", "config", "now", "owner_count", "live_tasks", "pooled_tasks", "resident_chunks", "pinned_chunks", "owners", "variables", "truncated", "address", "http_address", "held_bytes", "worker_time", "cache_bytes", "out_of_turn", "stored_bytes")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    OWNER_COUNT_FIELD_NUMBER: _ClassVar[int]
    LIVE_TASKS_FIELD_NUMBER: _ClassVar[int]
    POOLED_TASKS_FIELD_NUMBER: _ClassVar[int]
    RESIDENT_CHUNKS_FIELD_NUMBER: _ClassVar[int]
    PINNED_CHUNKS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HTTP_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HELD_BYTES_FIELD_NUMBER: _ClassVar[int]
    WORKER_TIME_FIELD_NUMBER: _ClassVar[int]
    CACHE_BYTES_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_TURN_FIELD_NUMBER: _ClassVar[int]
    STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    world: str
    config: WorldConfig
    now: Now
    owner_count: int
    live_tasks: int
    pooled_tasks: int
    resident_chunks: int
    pinned_chunks: int
    owners: _containers.RepeatedCompositeFieldContainer[OwnerReport]
    variables: _containers.RepeatedCompositeFieldContainer[_value_pb2.Variable]
    truncated: bool
    address: str
    http_address: str
    held_bytes: int
    worker_time: _duration_pb2.Duration
    cache_bytes: int
    out_of_turn: _containers.RepeatedScalarFieldContainer[str]
    stored_bytes: int
    def __init__(self, world: _Optional[str] = ..., config: _Optional[_Union[WorldConfig, _Mapping]] = ..., now: _Optional[_Union[Now, _Mapping]] = ..., owner_count: _Optional[int] = ..., live_tasks: _Optional[int] = ..., pooled_tasks: _Optional[int] = ..., resident_chunks: _Optional[int] = ..., pinned_chunks: _Optional[int] = ..., owners: _Optional[_Iterable[_Union[OwnerReport, _Mapping]]] = ..., variables: _Optional[_Iterable[_Union[_value_pb2.Variable, _Mapping]]] = ..., truncated: bool = ..., address: _Optional[str] = ..., http_address: _Optional[str] = ..., held_bytes: _Optional[int] = ..., worker_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., cache_bytes: _Optional[int] = ..., out_of_turn: _Optional[_Iterable[str]] = ..., stored_bytes: _Optional[int] = ...) -> None: ...

class OwnerReport(_message.Message):
    __slots__ = ("owner_id", "client_name", "live_tasks", "tasks", "player", "away", "out_of_turn", "held_bytes", "worker_time", "waiting_for")
    OWNER_ID_FIELD_NUMBER: _ClassVar[int]
    CLIENT_NAME_FIELD_NUMBER: _ClassVar[int]
    LIVE_TASKS_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    AWAY_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_TURN_FIELD_NUMBER: _ClassVar[int]
    HELD_BYTES_FIELD_NUMBER: _ClassVar[int]
    WORKER_TIME_FIELD_NUMBER: _ClassVar[int]
    WAITING_FOR_FIELD_NUMBER: _ClassVar[int]
    owner_id: int
    client_name: str
    live_tasks: int
    tasks: _containers.RepeatedCompositeFieldContainer[TaskReport]
    player: str
    away: bool
    out_of_turn: int
    held_bytes: int
    worker_time: _duration_pb2.Duration
    waiting_for: str
    def __init__(self, owner_id: _Optional[int] = ..., client_name: _Optional[str] = ..., live_tasks: _Optional[int] = ..., tasks: _Optional[_Iterable[_Union[TaskReport, _Mapping]]] = ..., player: _Optional[str] = ..., away: bool = ..., out_of_turn: _Optional[int] = ..., held_bytes: _Optional[int] = ..., worker_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., waiting_for: _Optional[str] = ...) -> None: ...

class TaskReport(_message.Message):
    __slots__ = ("id", "name", "scope", "kind", "timing", "started_frame", "waiting_for", "children", "key", "saved")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    STARTED_FRAME_FIELD_NUMBER: _ClassVar[int]
    WAITING_FOR_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    scope: str
    kind: str
    timing: _task_pb2.Timing
    started_frame: int
    waiting_for: str
    children: _containers.RepeatedCompositeFieldContainer[TaskReport]
    key: str
    saved: bool
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., scope: _Optional[str] = ..., kind: _Optional[str] = ..., timing: _Optional[_Union[_task_pb2.Timing, str]] = ..., started_frame: _Optional[int] = ..., waiting_for: _Optional[str] = ..., children: _Optional[_Iterable[_Union[TaskReport, _Mapping]]] = ..., key: _Optional[str] = ..., saved: bool = ...) -> None: ...

class CreateWorldRequest(_message.Message):
    __slots__ = ("world", "config", "from_recording")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    FROM_RECORDING_FIELD_NUMBER: _ClassVar[int]
    world: str
    config: WorldConfig
    from_recording: RecordedFrame
    def __init__(self, world: _Optional[str] = ..., config: _Optional[_Union[WorldConfig, _Mapping]] = ..., from_recording: _Optional[_Union[RecordedFrame, _Mapping]] = ..., **kwargs) -> None: ...

class RecordedFrame(_message.Message):
    __slots__ = ("recording", "frame")
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    recording: bytes
    frame: int
    def __init__(self, recording: _Optional[bytes] = ..., frame: _Optional[int] = ...) -> None: ...

class CreateWorldResponse(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: Report
    def __init__(self, report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class ListWorldsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListWorldsResponse(_message.Message):
    __slots__ = ("worlds", "servers", "warnings")
    WORLDS_FIELD_NUMBER: _ClassVar[int]
    SERVERS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    worlds: _containers.RepeatedCompositeFieldContainer[Report]
    servers: _containers.RepeatedCompositeFieldContainer[ServerReport]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, worlds: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., servers: _Optional[_Iterable[_Union[ServerReport, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ServerReport(_message.Message):
    __slots__ = ("address", "http_address", "world_count", "session_count")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HTTP_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    WORLD_COUNT_FIELD_NUMBER: _ClassVar[int]
    SESSION_COUNT_FIELD_NUMBER: _ClassVar[int]
    address: str
    http_address: str
    world_count: int
    session_count: int
    def __init__(self, address: _Optional[str] = ..., http_address: _Optional[str] = ..., world_count: _Optional[int] = ..., session_count: _Optional[int] = ...) -> None: ...

class InspectWorldRequest(_message.Message):
    __slots__ = ("world",)
    WORLD_FIELD_NUMBER: _ClassVar[int]
    world: str
    def __init__(self, world: _Optional[str] = ...) -> None: ...

class InspectWorldResponse(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: Report
    def __init__(self, report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class DeleteWorldRequest(_message.Message):
    __slots__ = ("world", "erase")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    ERASE_FIELD_NUMBER: _ClassVar[int]
    world: str
    erase: bool
    def __init__(self, world: _Optional[str] = ..., erase: bool = ...) -> None: ...

class DeleteWorldResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DisconnectOwnerRequest(_message.Message):
    __slots__ = ("world", "owner_id", "player")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    OWNER_ID_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    world: str
    owner_id: int
    player: str
    def __init__(self, world: _Optional[str] = ..., owner_id: _Optional[int] = ..., player: _Optional[str] = ...) -> None: ...

class DisconnectOwnerResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class BackupWorldRequest(_message.Message):
    __slots__ = ("world",)
    WORLD_FIELD_NUMBER: _ClassVar[int]
    world: str
    def __init__(self, world: _Optional[str] = ...) -> None: ...

class BackupWorldResponse(_message.Message):
    __slots__ = ("data", "sha256")
    DATA_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    sha256: bytes
    def __init__(self, data: _Optional[bytes] = ..., sha256: _Optional[bytes] = ...) -> None: ...

class ImportSceneRequest(_message.Message):
    __slots__ = ("world", "origin", "data")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    world: str
    origin: _chunk_pb2.Int3
    data: bytes
    def __init__(self, world: _Optional[str] = ..., origin: _Optional[_Union[_chunk_pb2.Int3, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ImportSceneResponse(_message.Message):
    __slots__ = ("done", "total", "cells", "revision")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    cells: int
    revision: int
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ..., cells: _Optional[int] = ..., revision: _Optional[int] = ...) -> None: ...

class Lockstep(_message.Message):
    __slots__ = ("seed", "patience")
    SEED_FIELD_NUMBER: _ClassVar[int]
    PATIENCE_FIELD_NUMBER: _ClassVar[int]
    seed: int
    patience: _duration_pb2.Duration
    def __init__(self, seed: _Optional[int] = ..., patience: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class PlayerRules(_message.Message):
    __slots__ = ("allowed", "max_players", "read", "write", "listen", "emit", "call", "edit", "presence_prefix")
    ALLOWED_FIELD_NUMBER: _ClassVar[int]
    MAX_PLAYERS_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    WRITE_FIELD_NUMBER: _ClassVar[int]
    LISTEN_FIELD_NUMBER: _ClassVar[int]
    EMIT_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    PRESENCE_PREFIX_FIELD_NUMBER: _ClassVar[int]
    allowed: _containers.RepeatedScalarFieldContainer[str]
    max_players: int
    read: _containers.RepeatedScalarFieldContainer[str]
    write: _containers.RepeatedScalarFieldContainer[str]
    listen: _containers.RepeatedScalarFieldContainer[str]
    emit: _containers.RepeatedScalarFieldContainer[str]
    call: _containers.RepeatedScalarFieldContainer[str]
    edit: bool
    presence_prefix: str
    def __init__(self, allowed: _Optional[_Iterable[str]] = ..., max_players: _Optional[int] = ..., read: _Optional[_Iterable[str]] = ..., write: _Optional[_Iterable[str]] = ..., listen: _Optional[_Iterable[str]] = ..., emit: _Optional[_Iterable[str]] = ..., call: _Optional[_Iterable[str]] = ..., edit: bool = ..., presence_prefix: _Optional[str] = ...) -> None: ...

class Saved(_message.Message):
    __slots__ = ("variables",)
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variables: _Optional[_Iterable[str]] = ...) -> None: ...

class UpdateWorldRequest(_message.Message):
    __slots__ = ("world", "players", "saved")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    world: str
    players: PlayerRules
    saved: Saved
    def __init__(self, world: _Optional[str] = ..., players: _Optional[_Union[PlayerRules, _Mapping]] = ..., saved: _Optional[_Union[Saved, _Mapping]] = ...) -> None: ...

class UpdateWorldResponse(_message.Message):
    __slots__ = ("report",)
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: Report
    def __init__(self, report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...
