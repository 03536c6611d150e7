from frametide.v1 import chunk_pb2 as _chunk_pb2
from frametide.v1 import task_pb2 as _task_pb2
from frametide.v1 import value_pb2 as _value_pb2
from frametide.v1 import world_pb2 as _world_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_SUCCEEDED: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_CANCELLED: _ClassVar[Outcome]

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_INVALID: _ClassVar[Reason]
    REASON_NOT_FOUND: _ClassVar[Reason]
    REASON_DUPLICATE: _ClassVar[Reason]
    REASON_LIMIT: _ClassVar[Reason]
    REASON_DENIED: _ClassVar[Reason]
    REASON_WRONG_STATE: _ClassVar[Reason]
    REASON_TIMEOUT: _ClassVar[Reason]
    REASON_RAISED: _ClassVar[Reason]
    REASON_STORAGE: _ClassVar[Reason]
    REASON_CONDITION: _ClassVar[Reason]
    REASON_UNAVAILABLE: _ClassVar[Reason]
    REASON_REQUESTED: _ClassVar[Reason]
    REASON_REPLACED: _ClassVar[Reason]
    REASON_LOST_RACE: _ClassVar[Reason]
    REASON_SIBLING_FAILED: _ClassVar[Reason]
    REASON_PARENT_ENDED: _ClassVar[Reason]
    REASON_OWNER_LEFT: _ClassVar[Reason]
    REASON_WORLD_CLOSED: _ClassVar[Reason]
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_SUCCEEDED: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_CANCELLED: Outcome
REASON_UNSPECIFIED: Reason
REASON_INVALID: Reason
REASON_NOT_FOUND: Reason
REASON_DUPLICATE: Reason
REASON_LIMIT: Reason
REASON_DENIED: Reason
REASON_WRONG_STATE: Reason
REASON_TIMEOUT: Reason
REASON_RAISED: Reason
REASON_STORAGE: Reason
REASON_CONDITION: Reason
REASON_UNAVAILABLE: Reason
REASON_REQUESTED: Reason
REASON_REPLACED: Reason
REASON_LOST_RACE: Reason
REASON_SIBLING_FAILED: Reason
REASON_PARENT_ENDED: Reason
REASON_OWNER_LEFT: Reason
REASON_WORLD_CLOSED: Reason

class TaskEvent(_message.Message):
    __slots__ = ("frame", "timing", "completion", "progress", "chunk", "asset_data", "changes", "call", "signals")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    COMPLETION_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    ASSET_DATA_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    frame: int
    timing: _task_pb2.Timing
    completion: Completion
    progress: Progress
    chunk: _chunk_pb2.Chunk
    asset_data: AssetData
    changes: Changes
    call: IncomingCall
    signals: Signals
    def __init__(self, frame: _Optional[int] = ..., timing: _Optional[_Union[_task_pb2.Timing, str]] = ..., completion: _Optional[_Union[Completion, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., chunk: _Optional[_Union[_chunk_pb2.Chunk, _Mapping]] = ..., asset_data: _Optional[_Union[AssetData, _Mapping]] = ..., changes: _Optional[_Union[Changes, _Mapping]] = ..., call: _Optional[_Union[IncomingCall, _Mapping]] = ..., signals: _Optional[_Union[Signals, _Mapping]] = ...) -> None: ...

class Completion(_message.Message):
    __slots__ = ("id", "name", "outcome", "reason", "message", "value", "index", "results", "revision", "report", "material_colors", "damaged", "hit", "materials")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    MATERIAL_COLORS_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    HIT_FIELD_NUMBER: _ClassVar[int]
    MATERIALS_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    outcome: Outcome
    reason: Reason
    message: str
    value: _value_pb2.Value
    index: int
    results: _containers.RepeatedCompositeFieldContainer[Completion]
    revision: int
    report: _world_pb2.Report
    material_colors: _containers.RepeatedScalarFieldContainer[int]
    damaged: bool
    hit: _chunk_pb2.Hit
    materials: _containers.RepeatedCompositeFieldContainer[_chunk_pb2.Material]
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., reason: _Optional[_Union[Reason, str]] = ..., message: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., index: _Optional[int] = ..., results: _Optional[_Iterable[_Union[Completion, _Mapping]]] = ..., revision: _Optional[int] = ..., report: _Optional[_Union[_world_pb2.Report, _Mapping]] = ..., material_colors: _Optional[_Iterable[int]] = ..., damaged: bool = ..., hit: _Optional[_Union[_chunk_pb2.Hit, _Mapping]] = ..., materials: _Optional[_Iterable[_Union[_chunk_pb2.Material, _Mapping]]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("id", "done", "total", "generation")
    ID_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    id: int
    done: int
    total: int
    generation: int
    def __init__(self, id: _Optional[int] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., generation: _Optional[int] = ...) -> None: ...

class Changes(_message.Message):
    __slots__ = ("id", "variables", "more")
    ID_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    id: int
    variables: _containers.RepeatedCompositeFieldContainer[_value_pb2.Variable]
    more: bool
    def __init__(self, id: _Optional[int] = ..., variables: _Optional[_Iterable[_Union[_value_pb2.Variable, _Mapping]]] = ..., more: bool = ...) -> None: ...

class AssetData(_message.Message):
    __slots__ = ("id", "offset", "data")
    ID_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    id: int
    offset: int
    data: bytes
    def __init__(self, id: _Optional[int] = ..., offset: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class Sender(_message.Message):
    __slots__ = ("owner_id", "player", "admin")
    OWNER_ID_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    ADMIN_FIELD_NUMBER: _ClassVar[int]
    owner_id: int
    player: str
    admin: bool
    def __init__(self, owner_id: _Optional[int] = ..., player: _Optional[str] = ..., admin: bool = ...) -> None: ...

class IncomingCall(_message.Message):
    __slots__ = ("id", "call", "value", "sender", "cancelled")
    ID_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    id: int
    call: int
    value: _value_pb2.Value
    sender: Sender
    cancelled: bool
    def __init__(self, id: _Optional[int] = ..., call: _Optional[int] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., sender: _Optional[_Union[Sender, _Mapping]] = ..., cancelled: bool = ...) -> None: ...

class Signals(_message.Message):
    __slots__ = ("id", "signals")
    ID_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    id: int
    signals: _containers.RepeatedCompositeFieldContainer[Signal]
    def __init__(self, id: _Optional[int] = ..., signals: _Optional[_Iterable[_Union[Signal, _Mapping]]] = ...) -> None: ...

class Signal(_message.Message):
    __slots__ = ("topic", "value", "sender")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    topic: str
    value: _value_pb2.Value
    sender: Sender
    def __init__(self, topic: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., sender: _Optional[_Union[Sender, _Mapping]] = ...) -> None: ...
