from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Content(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTENT_UNSPECIFIED: _ClassVar[Content]
    CONTENT_CUBES: _ClassVar[Content]
    CONTENT_MESHES: _ClassVar[Content]
    CONTENT_CUBES_AND_MESHES: _ClassVar[Content]
CONTENT_UNSPECIFIED: Content
CONTENT_CUBES: Content
CONTENT_MESHES: Content
CONTENT_CUBES_AND_MESHES: Content

class Int3(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    z: int
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., z: _Optional[int] = ...) -> None: ...

class Vec3(_message.Message):
    __slots__ = ("x", "y", "z")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    z: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., z: _Optional[float] = ...) -> None: ...

class LoadChunks(_message.Message):
    __slots__ = ("center", "radius", "content")
    CENTER_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    center: Int3
    radius: int
    content: Content
    def __init__(self, center: _Optional[_Union[Int3, _Mapping]] = ..., radius: _Optional[int] = ..., content: _Optional[_Union[Content, str]] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("position", "radius", "content", "far_radius")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    FAR_RADIUS_FIELD_NUMBER: _ClassVar[int]
    position: Vec3
    radius: int
    content: Content
    far_radius: int
    def __init__(self, position: _Optional[_Union[Vec3, _Mapping]] = ..., radius: _Optional[int] = ..., content: _Optional[_Union[Content, str]] = ..., far_radius: _Optional[int] = ...) -> None: ...

class MoveView(_message.Message):
    __slots__ = ("id", "position", "radius", "far_radius")
    ID_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    FAR_RADIUS_FIELD_NUMBER: _ClassVar[int]
    id: int
    position: Vec3
    radius: int
    far_radius: int
    def __init__(self, id: _Optional[int] = ..., position: _Optional[_Union[Vec3, _Mapping]] = ..., radius: _Optional[int] = ..., far_radius: _Optional[int] = ...) -> None: ...

class Edit(_message.Message):
    __slots__ = ("fills",)
    FILLS_FIELD_NUMBER: _ClassVar[int]
    fills: _containers.RepeatedCompositeFieldContainer[Fill]
    def __init__(self, fills: _Optional[_Iterable[_Union[Fill, _Mapping]]] = ...) -> None: ...

class Fill(_message.Message):
    __slots__ = ("min", "max", "cube", "expect")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    CUBE_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    min: Int3
    max: Int3
    cube: int
    expect: int
    def __init__(self, min: _Optional[_Union[Int3, _Mapping]] = ..., max: _Optional[_Union[Int3, _Mapping]] = ..., cube: _Optional[int] = ..., expect: _Optional[int] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("id", "generation", "position", "merged", "revision", "cubes", "mesh", "dropped", "more", "continued")
    ID_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    MERGED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CUBES_FIELD_NUMBER: _ClassVar[int]
    MESH_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    CONTINUED_FIELD_NUMBER: _ClassVar[int]
    id: int
    generation: int
    position: Int3
    merged: bool
    revision: int
    cubes: Cubes
    mesh: bytes
    dropped: bool
    more: bool
    continued: bool
    def __init__(self, id: _Optional[int] = ..., generation: _Optional[int] = ..., position: _Optional[_Union[Int3, _Mapping]] = ..., merged: bool = ..., revision: _Optional[int] = ..., cubes: _Optional[_Union[Cubes, _Mapping]] = ..., mesh: _Optional[bytes] = ..., dropped: bool = ..., more: bool = ..., continued: bool = ...) -> None: ...

class Cubes(_message.Message):
    __slots__ = ("palette", "indices")
    PALETTE_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    palette: _containers.RepeatedScalarFieldContainer[int]
    indices: bytes
    def __init__(self, palette: _Optional[_Iterable[int]] = ..., indices: _Optional[bytes] = ...) -> None: ...

class Material(_message.Message):
    __slots__ = ("id", "name", "color", "transparent", "passable")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    TRANSPARENT_FIELD_NUMBER: _ClassVar[int]
    PASSABLE_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    color: int
    transparent: bool
    passable: bool
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., color: _Optional[int] = ..., transparent: bool = ..., passable: bool = ...) -> None: ...

class Raycast(_message.Message):
    __slots__ = ("to",)
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    to: Vec3
    def __init__(self, to: _Optional[_Union[Vec3, _Mapping]] = ..., **kwargs) -> None: ...

class Hit(_message.Message):
    __slots__ = ("position", "material", "point", "normal")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    MATERIAL_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    NORMAL_FIELD_NUMBER: _ClassVar[int]
    position: Int3
    material: int
    point: Vec3
    normal: Vec3
    def __init__(self, position: _Optional[_Union[Int3, _Mapping]] = ..., material: _Optional[int] = ..., point: _Optional[_Union[Vec3, _Mapping]] = ..., normal: _Optional[_Union[Vec3, _Mapping]] = ...) -> None: ...
