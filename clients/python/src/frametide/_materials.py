"""What prisms are made of."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

from ._space import AIR, uint32
from ._wire import text, whole
from .v1 import chunk_pb2


class Color(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: int


@dataclass(frozen=True, slots=True)
class Material:
    id: int
    """From 1 to 4,095. It is also the value of a whole cube of the material."""
    name: str
    """Of 1 to 64 bytes, and unique in its world."""
    color: Color = Color(0, 0, 0, 0)  # noqa: RUF009
    transparent: bool = False
    """Meshes have the faces that lie behind it."""
    passable: bool = False
    """Rays and boxes go through it, as through air."""


@dataclass(init=False, repr=False, eq=False)  # so that dataclasses.asdict of a result or a config gives plain data
class Materials(Sequence[Material]):
    """An immutable list of materials.

    One that is not listed is opaque and solid, as the built-in ones are. So those of `session.info.config` are enough
    to draw a world and to move in it.
    """

    __slots__ = ("_items", "_passable", "_transparent")
    _items: tuple[Material, ...]

    def __init__(self, *materials: Material) -> None:
        for material in materials:
            if not isinstance(material, Material):
                raise TypeError(f"expected a Material, not {material!r}")
        self._items = materials
        self._transparent = frozenset(material.id for material in materials if material.transparent)
        self._passable = frozenset(material.id for material in materials if material.passable) | {AIR}

    def by_id(self, material: int) -> Material | None:
        return next((each for each in self._items if each.id == material), None)

    def by_name(self, name: str) -> Material | None:
        return next((each for each in self._items if each.name == name), None)

    def transparent(self, material: int) -> bool:
        return material in self._transparent

    def passable(self, material: int) -> bool:
        """Air is passable too."""
        return material in self._passable

    @overload
    def __getitem__(self, index: int) -> Material: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Material]: ...
    def __getitem__(self, index: int | slice) -> Material | Sequence[Material]:
        return self._items[index]

    def __iter__(self) -> Iterator[Material]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Materials) and self._items == other._items

    def __hash__(self) -> int:
        return hash(self._items)

    def __reduce__(self) -> tuple[object, ...]:
        return Materials, self._items

    def __repr__(self) -> str:
        return f"Materials({', '.join(map(repr, self._items))})"


NO_MATERIALS = Materials()


def decode_color(rgba: int) -> Color:
    return Color(*rgba.to_bytes(4, "big"))


def encode_materials(materials: Materials) -> list[chunk_pb2.Material]:
    if not isinstance(materials, Materials):
        raise TypeError(f"materials is a Materials, such as Materials(Material(9, 'gold')), not {materials!r}")
    return [
        chunk_pb2.Material(
            id=uint32("a material's id", material.id),
            name=text("a material's name", material.name),
            color=int.from_bytes(whole("a part of a colour", part, high=255) for part in Color(*material.color)),
            transparent=material.transparent,
            passable=material.passable,
        )
        for material in materials
    ]


def decode_materials(materials: Iterable[chunk_pb2.Material]) -> Materials:
    return Materials(*(Material(m.id, m.name, decode_color(m.color), m.transparent, m.passable) for m in materials))
