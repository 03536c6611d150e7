from frametide.v1 import chunk_pb2 as _chunk_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GenerateRequest(_message.Message):
    __slots__ = ("generator", "seed", "positions")
    GENERATOR_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    generator: str
    seed: int
    positions: _containers.RepeatedCompositeFieldContainer[_chunk_pb2.Int3]
    def __init__(self, generator: _Optional[str] = ..., seed: _Optional[int] = ..., positions: _Optional[_Iterable[_Union[_chunk_pb2.Int3, _Mapping]]] = ...) -> None: ...

class GenerateResponse(_message.Message):
    __slots__ = ("chunks",)
    CHUNKS_FIELD_NUMBER: _ClassVar[int]
    chunks: _containers.RepeatedCompositeFieldContainer[_chunk_pb2.Cubes]
    def __init__(self, chunks: _Optional[_Iterable[_Union[_chunk_pb2.Cubes, _Mapping]]] = ...) -> None: ...
