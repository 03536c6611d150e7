from frametide.v1 import event_pb2 as _event_pb2
from frametide.v1 import task_pb2 as _task_pb2
from frametide.v1 import world_pb2 as _world_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SessionRequest(_message.Message):
    __slots__ = ("hello", "tasks", "ack", "half_close", "leave", "turn", "ping", "out_of_turn", "received")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    ACK_FIELD_NUMBER: _ClassVar[int]
    HALF_CLOSE_FIELD_NUMBER: _ClassVar[int]
    LEAVE_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    PING_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_TURN_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    tasks: _containers.RepeatedCompositeFieldContainer[_task_pb2.TaskSpec]
    ack: int
    half_close: bool
    leave: bool
    turn: Turn
    ping: int
    out_of_turn: bool
    received: int
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., tasks: _Optional[_Iterable[_Union[_task_pb2.TaskSpec, _Mapping]]] = ..., ack: _Optional[int] = ..., half_close: bool = ..., leave: bool = ..., turn: _Optional[_Union[Turn, _Mapping]] = ..., ping: _Optional[int] = ..., out_of_turn: bool = ..., received: _Optional[int] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("world", "create", "client_name", "window_bytes", "takes_turns", "heartbeats", "grace", "resume", "from_recording")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    CREATE_FIELD_NUMBER: _ClassVar[int]
    CLIENT_NAME_FIELD_NUMBER: _ClassVar[int]
    WINDOW_BYTES_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TAKES_TURNS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEATS_FIELD_NUMBER: _ClassVar[int]
    GRACE_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    FROM_RECORDING_FIELD_NUMBER: _ClassVar[int]
    world: str
    create: _world_pb2.WorldConfig
    client_name: str
    window_bytes: int
    takes_turns: bool
    heartbeats: bool
    grace: _duration_pb2.Duration
    resume: Resume
    from_recording: _world_pb2.RecordedFrame
    def __init__(self, world: _Optional[str] = ..., create: _Optional[_Union[_world_pb2.WorldConfig, _Mapping]] = ..., client_name: _Optional[str] = ..., window_bytes: _Optional[int] = ..., takes_turns: bool = ..., heartbeats: bool = ..., grace: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., resume: _Optional[_Union[Resume, _Mapping]] = ..., from_recording: _Optional[_Union[_world_pb2.RecordedFrame, _Mapping]] = ..., **kwargs) -> None: ...

class SessionResponse(_message.Message):
    __slots__ = ("welcome", "events", "sequence", "now", "end", "pong", "requests", "frame_age")
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PONG_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    FRAME_AGE_FIELD_NUMBER: _ClassVar[int]
    welcome: Welcome
    events: _containers.RepeatedCompositeFieldContainer[_event_pb2.TaskEvent]
    sequence: int
    now: _world_pb2.Now
    end: SessionEnd
    pong: int
    requests: int
    frame_age: _duration_pb2.Duration
    def __init__(self, welcome: _Optional[_Union[Welcome, _Mapping]] = ..., events: _Optional[_Iterable[_Union[_event_pb2.TaskEvent, _Mapping]]] = ..., sequence: _Optional[int] = ..., now: _Optional[_Union[_world_pb2.Now, _Mapping]] = ..., end: _Optional[_Union[SessionEnd, _Mapping]] = ..., pong: _Optional[int] = ..., requests: _Optional[int] = ..., frame_age: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class SessionEnd(_message.Message):
    __slots__ = ("code", "message", "reason", "metadata")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    reason: str
    metadata: _containers.ScalarMap[str, str]
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., reason: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("owner_id", "world", "config", "server_version", "created", "limits", "player", "resume_token", "requests", "heartbeat", "grace")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    OWNER_ID_FIELD_NUMBER: _ClassVar[int]
    WORLD_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    GRACE_FIELD_NUMBER: _ClassVar[int]
    owner_id: int
    world: str
    config: _world_pb2.WorldConfig
    server_version: str
    created: bool
    limits: _containers.ScalarMap[str, int]
    player: str
    resume_token: bytes
    requests: int
    heartbeat: _duration_pb2.Duration
    grace: _duration_pb2.Duration
    def __init__(self, owner_id: _Optional[int] = ..., world: _Optional[str] = ..., config: _Optional[_Union[_world_pb2.WorldConfig, _Mapping]] = ..., server_version: _Optional[str] = ..., created: bool = ..., limits: _Optional[_Mapping[str, int]] = ..., player: _Optional[str] = ..., resume_token: _Optional[bytes] = ..., requests: _Optional[int] = ..., heartbeat: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., grace: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class RunRequest(_message.Message):
    __slots__ = ("world", "task")
    WORLD_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    world: str
    task: _task_pb2.TaskSpec
    def __init__(self, world: _Optional[str] = ..., task: _Optional[_Union[_task_pb2.TaskSpec, _Mapping]] = ...) -> None: ...

class RunResponse(_message.Message):
    __slots__ = ("completion", "events", "now")
    COMPLETION_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    completion: _event_pb2.Completion
    events: _containers.RepeatedCompositeFieldContainer[_event_pb2.TaskEvent]
    now: _world_pb2.Now
    def __init__(self, completion: _Optional[_Union[_event_pb2.Completion, _Mapping]] = ..., events: _Optional[_Iterable[_Union[_event_pb2.TaskEvent, _Mapping]]] = ..., now: _Optional[_Union[_world_pb2.Now, _Mapping]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("after", "gave_up", "done")
    AFTER_FIELD_NUMBER: _ClassVar[int]
    GAVE_UP_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    after: int
    gave_up: bool
    done: bool
    def __init__(self, after: _Optional[int] = ..., gave_up: bool = ..., done: bool = ...) -> None: ...

class Resume(_message.Message):
    __slots__ = ("token", "received")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    token: bytes
    received: int
    def __init__(self, token: _Optional[bytes] = ..., received: _Optional[int] = ...) -> None: ...
