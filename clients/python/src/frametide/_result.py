"""What tasks end with, and what they deliver on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from ._errors import FAILURES, Reason, TaskCancelledError, TaskError
from ._materials import NO_MATERIALS, Color, Materials, decode_color, decode_materials
from ._space import Int3, Vec3
from ._time import Timing
from ._wire import Value, decode_value
from ._world import Report, decode_report
from .v1 import chunk_pb2, event_pb2

_TIMINGS = {int(timing): timing for timing in Timing}
_REASONS = {number: Reason(name.removeprefix("REASON_")) for name, number in event_pb2.Reason.items()}


@dataclass(frozen=True, slots=True)
class Hit:
    """Where a ray met a solid prism."""

    position: Int3
    """Of the cube."""
    material: int
    point: Vec3
    normal: Vec3
    """Of length 1, or 0 if the ray began inside the prism."""


@dataclass(slots=True, repr=False)
class Result:
    """How a task ended."""

    name: str = ""
    frame: int = 0
    """When it ended, with `timing`. Neither is set in the elements of `results`."""
    timing: Timing = Timing.BETWEEN_FRAMES
    value: Value = None
    """A group takes the value of the task that decided its end. A whole number is an int."""
    index: int | None = None
    """The place of that deciding task in its group."""
    revision: int = 0
    """Of an edit or a scene that was applied, however its task ended. A world numbers its edits from 1."""
    results: tuple["Result", ...] = ()
    """Of the tasks of a `when_all` or a `transaction`, in argument order."""
    report: Report | None = None
    """Of an `inspect`."""
    colors: tuple[Color, ...] = ()
    """Of a `get_materials`, indexed by material. A material past their end has none."""
    reason: Reason | None = None
    """Why it did not succeed."""
    message: str = ""
    cancelled: bool = False
    damaged: bool = False
    materials: Materials = NO_MATERIALS
    """Of a `get_materials`: those that have names."""
    hit: Hit | None = None
    """Of a `raycast`, unless the way was clear."""

    @property
    def error(self) -> TaskError | None:
        """What waiting for the task would raise; None if it succeeded."""
        if self.reason is None:
            return None
        return TaskCancelledError(self) if self.cancelled else FAILURES.get(self.reason, TaskError)(self)

    def __repr__(self) -> str:
        shown = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if getattr(self, f.name) != f.default)
        return f"Result({', '.join(shown)})"


@dataclass(frozen=True, slots=True)
class Progress:
    """Counts the rounds of a repeat, the places of a load or view, the bytes of an asset, or the cubes of a scene."""

    name: str
    frame: int
    done: int
    total: int
    """0 if there is no end."""


@dataclass(frozen=True, slots=True)
class Changes:
    """What a `watch` saw in one frame."""

    name: str
    frame: int
    variables: Mapping[str, Value]
    """All that match, the first time, and then those that differ. One that was removed is None."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    """Who made a call or emitted a signal. The server fills it in, so it can be trusted."""

    owner_id: int
    admin: bool = False
    player: str = ""
    """The subject of its signed token, if it has one."""


@dataclass(frozen=True, slots=True)
class Signal:
    """What one `emit` sent, as a `listen` delivers it."""

    name: str
    frame: int
    topic: str
    value: Value
    sender: Sender


@dataclass(frozen=True, slots=True)
class AssetPiece:
    """Some bytes of a file."""

    name: str
    path: str
    offset: int
    data: bytes = field(repr=False)


def decode_sender(sender: event_pb2.Sender) -> Sender:
    return Sender(owner_id=sender.owner_id, admin=sender.admin, player=sender.player)


def decode_signal(name: str, frame: int, encoded: bytes) -> Signal:
    signal = event_pb2.Signal.FromString(encoded)
    return Signal(name, frame, signal.topic, decode_value(signal.value), decode_sender(signal.sender))


def _decode_hit(hit: chunk_pb2.Hit) -> Hit:
    point, normal = (Vec3(vector.x, vector.y, vector.z) for vector in (hit.point, hit.normal))
    return Hit(Int3(hit.position.x, hit.position.y, hit.position.z), hit.material, point, normal)


def decode_result(completion: event_pb2.Completion, frame: int = 0, timing: int = 0) -> Result:
    result = Result("", frame, _TIMINGS[timing])
    # Most completions have only an id and an outcome, and this visits only the fields that are set.
    for descriptor, content in completion.ListFields():
        match descriptor.name:
            case "id":
                pass
            case "value":
                result.value = decode_value(content)
            case "name" | "index" | "revision" | "message" | "damaged":
                setattr(result, descriptor.name, content)
            case "results":
                result.results = tuple(map(decode_result, content))
            case "report":
                result.report = decode_report(content)
            case "material_colors":
                result.colors = tuple(map(decode_color, content))
            case "materials":
                result.materials = decode_materials(content)
            case "hit":
                result.hit = _decode_hit(content)
    if completion.outcome != event_pb2.OUTCOME_SUCCEEDED:
        result.reason = _REASONS.get(completion.reason) or Reason(str(completion.reason))
        result.cancelled = completion.outcome == event_pb2.OUTCOME_CANCELLED
    return result
