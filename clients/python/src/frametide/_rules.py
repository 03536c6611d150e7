"""What a world lets its players do, and what it saves."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._space import uint32
from ._wire import text
from .v1 import world_pb2

_LISTS = "allowed", "read", "write", "listen", "emit", "call"


def _freeze(config: object, field: str) -> None:
    """Makes a list of names a tuple, so that configs are hashable, and equal however they were written."""
    names = getattr(config, field)
    if isinstance(names, str):
        raise TypeError(f"{field} is a list of names, such as [{names!r}]")
    object.__setattr__(config, field, tuple(text(f"an entry of {field}", name) for name in names))


@dataclass(frozen=True, slots=True, kw_only=True)
class PlayerRules:
    """What signed players may do in a world. What is not listed is denied.

    An entry is a name or, if it ends in a slash, all names that begin with it. "*" is every name, and "{player}" stands
    for the player's id.
    """

    allowed: Sequence[str] = ()
    """The ids of those who may join. Empty admits any."""
    max_players: int = 0
    """0 for no limit."""
    read: Sequence[str] = ()
    """Variables, as `write` is."""
    write: Sequence[str] = ()
    listen: Sequence[str] = ()
    """Topics, as `emit` is."""
    emit: Sequence[str] = ()
    call: Sequence[str] = ()
    """Methods."""
    edit: bool = False
    """They may change cubes."""
    presence_prefix: str = ""
    """The server holds a variable for each player: this, and then the id. It is "here", or "away" during a grace."""

    def __post_init__(self) -> None:
        for field in _LISTS:
            _freeze(self, field)


@dataclass(frozen=True, slots=True, kw_only=True)
class Saved:
    """Makes a persistent world keep its clocks, its saved spawns and these variables."""

    variables: Sequence[str] = ()
    """As in `PlayerRules`, without "{player}". A held value is never saved."""

    def __post_init__(self) -> None:
        _freeze(self, "variables")


def encode_rules(rules: PlayerRules | None) -> world_pb2.PlayerRules | None:
    if rules is None:
        return None
    if not isinstance(rules, PlayerRules):
        raise TypeError(f"players is a PlayerRules, not {rules!r}")
    return world_pb2.PlayerRules(
        max_players=uint32("max_players", rules.max_players),
        edit=rules.edit,
        presence_prefix=text("presence_prefix", rules.presence_prefix),
        **{field: getattr(rules, field) for field in _LISTS},
    )


def decode_rules(rules: world_pb2.PlayerRules) -> PlayerRules:
    lists = {field: getattr(rules, field) for field in _LISTS}
    return PlayerRules(max_players=rules.max_players, edit=rules.edit, presence_prefix=rules.presence_prefix, **lists)


def encode_saved(saved: Saved | None) -> world_pb2.Saved | None:
    if saved is None:
        return None
    if not isinstance(saved, Saved):
        raise TypeError(f"saved is a Saved, such as Saved(variables=['score/']), not {saved!r}")
    return world_pb2.Saved(variables=saved.variables)
