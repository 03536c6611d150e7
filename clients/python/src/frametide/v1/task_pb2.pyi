from frametide.v1 import chunk_pb2 as _chunk_pb2
from frametide.v1 import value_pb2 as _value_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Timing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TIMING_UNSPECIFIED: _ClassVar[Timing]
    TIMING_TIME_UPDATE: _ClassVar[Timing]
    TIMING_LAST_TIME_UPDATE: _ClassVar[Timing]
    TIMING_INITIALIZATION: _ClassVar[Timing]
    TIMING_LAST_INITIALIZATION: _ClassVar[Timing]
    TIMING_EARLY_UPDATE: _ClassVar[Timing]
    TIMING_LAST_EARLY_UPDATE: _ClassVar[Timing]
    TIMING_FIXED_UPDATE: _ClassVar[Timing]
    TIMING_LAST_FIXED_UPDATE: _ClassVar[Timing]
    TIMING_PRE_UPDATE: _ClassVar[Timing]
    TIMING_LAST_PRE_UPDATE: _ClassVar[Timing]
    TIMING_UPDATE: _ClassVar[Timing]
    TIMING_LAST_UPDATE: _ClassVar[Timing]
    TIMING_PRE_LATE_UPDATE: _ClassVar[Timing]
    TIMING_LAST_PRE_LATE_UPDATE: _ClassVar[Timing]
    TIMING_POST_LATE_UPDATE: _ClassVar[Timing]
    TIMING_LAST_POST_LATE_UPDATE: _ClassVar[Timing]

class Clock(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CLOCK_UNSPECIFIED: _ClassVar[Clock]
    CLOCK_SCALED: _ClassVar[Clock]
    CLOCK_UNSCALED: _ClassVar[Clock]
    CLOCK_REAL: _ClassVar[Clock]

class Missed(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MISSED_UNSPECIFIED: _ClassVar[Missed]
    MISSED_SKIP: _ClassVar[Missed]
    MISSED_BURST: _ClassVar[Missed]
TIMING_UNSPECIFIED: Timing
TIMING_TIME_UPDATE: Timing
TIMING_LAST_TIME_UPDATE: Timing
TIMING_INITIALIZATION: Timing
TIMING_LAST_INITIALIZATION: Timing
TIMING_EARLY_UPDATE: Timing
TIMING_LAST_EARLY_UPDATE: Timing
TIMING_FIXED_UPDATE: Timing
TIMING_LAST_FIXED_UPDATE: Timing
TIMING_PRE_UPDATE: Timing
TIMING_LAST_PRE_UPDATE: Timing
TIMING_UPDATE: Timing
TIMING_LAST_UPDATE: Timing
TIMING_PRE_LATE_UPDATE: Timing
TIMING_LAST_PRE_LATE_UPDATE: Timing
TIMING_POST_LATE_UPDATE: Timing
TIMING_LAST_POST_LATE_UPDATE: Timing
CLOCK_UNSPECIFIED: Clock
CLOCK_SCALED: Clock
CLOCK_UNSCALED: Clock
CLOCK_REAL: Clock
MISSED_UNSPECIFIED: Missed
MISSED_SKIP: Missed
MISSED_BURST: Missed

class TaskSpec(_message.Message):
    __slots__ = ("id", "name", "timing", "clock", "timeout", "timeout_clock", "scope", "key", "replace", "forget", "delay", "delay_frames", "next_turn", "next_frame", "at_frame", "at_time", "when_all", "when_any", "sequence", "fallback", "repeat", "ref", "wait_until", "wait_changed", "promise", "done", "fail", "cancel", "resolve", "get", "set", "add", "set_time_scale", "step", "inspect", "check", "hold", "watch", "if_else", "transaction", "call", "serve", "reply", "emit", "listen", "load_chunks", "view", "move_view", "edit", "get_cube", "get_materials", "load_asset", "load_scene", "raycast", "spawn", "inject")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIMING_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_CLOCK_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    FORGET_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    DELAY_FRAMES_FIELD_NUMBER: _ClassVar[int]
    NEXT_TURN_FIELD_NUMBER: _ClassVar[int]
    NEXT_FRAME_FIELD_NUMBER: _ClassVar[int]
    AT_FRAME_FIELD_NUMBER: _ClassVar[int]
    AT_TIME_FIELD_NUMBER: _ClassVar[int]
    WHEN_ALL_FIELD_NUMBER: _ClassVar[int]
    WHEN_ANY_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    WAIT_UNTIL_FIELD_NUMBER: _ClassVar[int]
    WAIT_CHANGED_FIELD_NUMBER: _ClassVar[int]
    PROMISE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    FAIL_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    RESOLVE_FIELD_NUMBER: _ClassVar[int]
    GET_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    SET_TIME_SCALE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    INSPECT_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    IF_ELSE_FIELD_NUMBER: _ClassVar[int]
    TRANSACTION_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    SERVE_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    EMIT_FIELD_NUMBER: _ClassVar[int]
    LISTEN_FIELD_NUMBER: _ClassVar[int]
    LOAD_CHUNKS_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    MOVE_VIEW_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    GET_CUBE_FIELD_NUMBER: _ClassVar[int]
    GET_MATERIALS_FIELD_NUMBER: _ClassVar[int]
    LOAD_ASSET_FIELD_NUMBER: _ClassVar[int]
    LOAD_SCENE_FIELD_NUMBER: _ClassVar[int]
    RAYCAST_FIELD_NUMBER: _ClassVar[int]
    SPAWN_FIELD_NUMBER: _ClassVar[int]
    INJECT_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    timing: Timing
    clock: Clock
    timeout: _duration_pb2.Duration
    timeout_clock: Clock
    scope: str
    key: str
    replace: bool
    forget: bool
    delay: _duration_pb2.Duration
    delay_frames: int
    next_turn: Empty
    next_frame: Empty
    at_frame: int
    at_time: _duration_pb2.Duration
    when_all: WhenAll
    when_any: WhenAny
    sequence: Sequence
    fallback: Sequence
    repeat: Repeat
    ref: int
    wait_until: Condition
    wait_changed: WaitChanged
    promise: Promise
    done: _value_pb2.Value
    fail: str
    cancel: Cancel
    resolve: Resolve
    get: str
    set: SetVariable
    add: AddVariable
    set_time_scale: SetTimeScale
    step: Step
    inspect: Inspect
    check: Condition
    hold: SetVariable
    watch: Watch
    if_else: IfElse
    transaction: Transaction
    call: Call
    serve: Serve
    reply: Reply
    emit: Emit
    listen: Listen
    load_chunks: _chunk_pb2.LoadChunks
    view: _chunk_pb2.View
    move_view: _chunk_pb2.MoveView
    edit: _chunk_pb2.Edit
    get_cube: _chunk_pb2.Int3
    get_materials: Empty
    load_asset: LoadAsset
    load_scene: LoadScene
    raycast: _chunk_pb2.Raycast
    spawn: Spawn
    inject: Inject
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., timing: _Optional[_Union[Timing, str]] = ..., clock: _Optional[_Union[Clock, str]] = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., timeout_clock: _Optional[_Union[Clock, str]] = ..., scope: _Optional[str] = ..., key: _Optional[str] = ..., replace: bool = ..., forget: bool = ..., delay: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., delay_frames: _Optional[int] = ..., next_turn: _Optional[_Union[Empty, _Mapping]] = ..., next_frame: _Optional[_Union[Empty, _Mapping]] = ..., at_frame: _Optional[int] = ..., at_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., when_all: _Optional[_Union[WhenAll, _Mapping]] = ..., when_any: _Optional[_Union[WhenAny, _Mapping]] = ..., sequence: _Optional[_Union[Sequence, _Mapping]] = ..., fallback: _Optional[_Union[Sequence, _Mapping]] = ..., repeat: _Optional[_Union[Repeat, _Mapping]] = ..., ref: _Optional[int] = ..., wait_until: _Optional[_Union[Condition, _Mapping]] = ..., wait_changed: _Optional[_Union[WaitChanged, _Mapping]] = ..., promise: _Optional[_Union[Promise, _Mapping]] = ..., done: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., fail: _Optional[str] = ..., cancel: _Optional[_Union[Cancel, _Mapping]] = ..., resolve: _Optional[_Union[Resolve, _Mapping]] = ..., get: _Optional[str] = ..., set: _Optional[_Union[SetVariable, _Mapping]] = ..., add: _Optional[_Union[AddVariable, _Mapping]] = ..., set_time_scale: _Optional[_Union[SetTimeScale, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., inspect: _Optional[_Union[Inspect, _Mapping]] = ..., check: _Optional[_Union[Condition, _Mapping]] = ..., hold: _Optional[_Union[SetVariable, _Mapping]] = ..., watch: _Optional[_Union[Watch, _Mapping]] = ..., if_else: _Optional[_Union[IfElse, _Mapping]] = ..., transaction: _Optional[_Union[Transaction, _Mapping]] = ..., call: _Optional[_Union[Call, _Mapping]] = ..., serve: _Optional[_Union[Serve, _Mapping]] = ..., reply: _Optional[_Union[Reply, _Mapping]] = ..., emit: _Optional[_Union[Emit, _Mapping]] = ..., listen: _Optional[_Union[Listen, _Mapping]] = ..., load_chunks: _Optional[_Union[_chunk_pb2.LoadChunks, _Mapping]] = ..., view: _Optional[_Union[_chunk_pb2.View, _Mapping]] = ..., move_view: _Optional[_Union[_chunk_pb2.MoveView, _Mapping]] = ..., edit: _Optional[_Union[_chunk_pb2.Edit, _Mapping]] = ..., get_cube: _Optional[_Union[_chunk_pb2.Int3, _Mapping]] = ..., get_materials: _Optional[_Union[Empty, _Mapping]] = ..., load_asset: _Optional[_Union[LoadAsset, _Mapping]] = ..., load_scene: _Optional[_Union[LoadScene, _Mapping]] = ..., raycast: _Optional[_Union[_chunk_pb2.Raycast, _Mapping]] = ..., spawn: _Optional[_Union[Spawn, _Mapping]] = ..., inject: _Optional[_Union[Inject, _Mapping]] = ...) -> None: ...

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Promise(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class WhenAll(_message.Message):
    __slots__ = ("tasks", "settle")
    TASKS_FIELD_NUMBER: _ClassVar[int]
    SETTLE_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    settle: bool
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ..., settle: bool = ...) -> None: ...

class WhenAny(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ...) -> None: ...

class Sequence(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ...) -> None: ...

class Repeat(_message.Message):
    __slots__ = ("task", "count", "every", "missed")
    TASK_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    task: TaskSpec
    count: int
    every: _duration_pb2.Duration
    missed: Missed
    def __init__(self, task: _Optional[_Union[TaskSpec, _Mapping]] = ..., count: _Optional[int] = ..., every: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., missed: _Optional[_Union[Missed, str]] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("variable", "equal_to", "at_least", "at_most", "negate")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    EQUAL_TO_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    AT_MOST_FIELD_NUMBER: _ClassVar[int]
    NEGATE_FIELD_NUMBER: _ClassVar[int]
    variable: str
    equal_to: _value_pb2.Value
    at_least: float
    at_most: float
    negate: bool
    def __init__(self, variable: _Optional[str] = ..., equal_to: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., at_least: _Optional[float] = ..., at_most: _Optional[float] = ..., negate: bool = ...) -> None: ...

class WaitChanged(_message.Message):
    __slots__ = ("variable",)
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    variable: str
    def __init__(self, variable: _Optional[str] = ...) -> None: ...

class Watch(_message.Message):
    __slots__ = ("prefix",)
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    def __init__(self, prefix: _Optional[str] = ...) -> None: ...

class Inspect(_message.Message):
    __slots__ = ("variable_prefix",)
    VARIABLE_PREFIX_FIELD_NUMBER: _ClassVar[int]
    variable_prefix: str
    def __init__(self, variable_prefix: _Optional[str] = ...) -> None: ...

class Cancel(_message.Message):
    __slots__ = ("id", "scope", "key", "all", "spawned")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    SPAWNED_FIELD_NUMBER: _ClassVar[int]
    id: int
    scope: str
    key: str
    all: Empty
    spawned: str
    def __init__(self, id: _Optional[int] = ..., scope: _Optional[str] = ..., key: _Optional[str] = ..., all: _Optional[_Union[Empty, _Mapping]] = ..., spawned: _Optional[str] = ...) -> None: ...

class Resolve(_message.Message):
    __slots__ = ("id", "value", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: int
    value: _value_pb2.Value
    error: str
    def __init__(self, id: _Optional[int] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., error: _Optional[str] = ...) -> None: ...

class SetVariable(_message.Message):
    __slots__ = ("variable", "value")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    variable: str
    value: _value_pb2.Value
    def __init__(self, variable: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ...) -> None: ...

class AddVariable(_message.Message):
    __slots__ = ("variable", "amount")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    variable: str
    amount: float
    def __init__(self, variable: _Optional[str] = ..., amount: _Optional[float] = ...) -> None: ...

class SetTimeScale(_message.Message):
    __slots__ = ("scale", "scope", "hold")
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    scale: float
    scope: str
    hold: bool
    def __init__(self, scale: _Optional[float] = ..., scope: _Optional[str] = ..., hold: bool = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("frames", "duration", "until", "until_done", "delta", "max_frames", "participants", "max_wait")
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    UNTIL_DONE_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    PARTICIPANTS_FIELD_NUMBER: _ClassVar[int]
    MAX_WAIT_FIELD_NUMBER: _ClassVar[int]
    frames: int
    duration: _duration_pb2.Duration
    until: int
    until_done: str
    delta: _duration_pb2.Duration
    max_frames: int
    participants: _containers.RepeatedScalarFieldContainer[str]
    max_wait: _duration_pb2.Duration
    def __init__(self, frames: _Optional[int] = ..., duration: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., until: _Optional[int] = ..., until_done: _Optional[str] = ..., delta: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., max_frames: _Optional[int] = ..., participants: _Optional[_Iterable[str]] = ..., max_wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class LoadAsset(_message.Message):
    __slots__ = ("path", "offset")
    PATH_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    path: str
    offset: int
    def __init__(self, path: _Optional[str] = ..., offset: _Optional[int] = ...) -> None: ...

class LoadScene(_message.Message):
    __slots__ = ("path", "origin")
    PATH_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    path: str
    origin: _chunk_pb2.Int3
    def __init__(self, path: _Optional[str] = ..., origin: _Optional[_Union[_chunk_pb2.Int3, _Mapping]] = ...) -> None: ...

class IfElse(_message.Message):
    __slots__ = ("condition", "then", "otherwise")
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    THEN_FIELD_NUMBER: _ClassVar[int]
    OTHERWISE_FIELD_NUMBER: _ClassVar[int]
    condition: Condition
    then: TaskSpec
    otherwise: TaskSpec
    def __init__(self, condition: _Optional[_Union[Condition, _Mapping]] = ..., then: _Optional[_Union[TaskSpec, _Mapping]] = ..., otherwise: _Optional[_Union[TaskSpec, _Mapping]] = ...) -> None: ...

class Transaction(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("method", "value")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    method: str
    value: _value_pb2.Value
    def __init__(self, method: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ...) -> None: ...

class Serve(_message.Message):
    __slots__ = ("method",)
    METHOD_FIELD_NUMBER: _ClassVar[int]
    method: str
    def __init__(self, method: _Optional[str] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("call", "value", "error")
    CALL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    call: int
    value: _value_pb2.Value
    error: str
    def __init__(self, call: _Optional[int] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., error: _Optional[str] = ...) -> None: ...

class Emit(_message.Message):
    __slots__ = ("topic", "value")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    topic: str
    value: _value_pb2.Value
    def __init__(self, topic: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ...) -> None: ...

class Listen(_message.Message):
    __slots__ = ("topic", "once")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    ONCE_FIELD_NUMBER: _ClassVar[int]
    topic: str
    once: bool
    def __init__(self, topic: _Optional[str] = ..., once: bool = ...) -> None: ...

class Inject(_message.Message):
    __slots__ = ("kind", "prefix", "delay_frames", "fail", "count")
    KIND_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    DELAY_FRAMES_FIELD_NUMBER: _ClassVar[int]
    FAIL_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    kind: str
    prefix: str
    delay_frames: int
    fail: str
    count: int
    def __init__(self, kind: _Optional[str] = ..., prefix: _Optional[str] = ..., delay_frames: _Optional[int] = ..., fail: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class Spawn(_message.Message):
    __slots__ = ("key", "task", "replace", "saved")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    SAVED_FIELD_NUMBER: _ClassVar[int]
    key: str
    task: TaskSpec
    replace: bool
    saved: bool
    def __init__(self, key: _Optional[str] = ..., task: _Optional[_Union[TaskSpec, _Mapping]] = ..., replace: bool = ..., saved: bool = ...) -> None: ...
