"""The blocking admin."""

import os
from collections.abc import Callable, Iterable
from typing import BinaryIO

from ._loads import ORIGIN
from ._result import Progress, Result
from ._rules import PlayerRules, Saved
from ._time import Seconds
from ._waiting import block
from ._world import Report, WorldConfig
from ._world_service import BaseAdmin


class Admin(BaseAdmin):
    """Manages the worlds of a server, to which it connects when it is first used. A refusal is a `SessionError`.

    It takes `token`, `tls`, `plaintext_token` and `grpc_options` as `connect` does.
    """

    def create_world(
        self, world: str, config: WorldConfig | None = None, *, from_world: str = "", timeout: Seconds | None = None
    ) -> Report:
        """Makes a world that stays when it has no sessions, as a copy of `from_world` if that is given."""
        return block(self._create_world(world, config, from_world), timeout)

    def list_worlds(self, *, timeout: Seconds | None = None) -> list[Report]:
        """Reports on every world, without its owners. What a cluster could not list goes to the logger "frametide"."""
        return block(self._list_worlds(), timeout)

    def inspect_world(self, world: str, *, timeout: Seconds | None = None) -> Report:
        """Reports on a world and on all that is running in it."""
        return block(self._inspect_world(world), timeout)

    def delete_world(self, world: str, *, erase: bool = False, timeout: Seconds | None = None) -> None:
        """Ends a world's sessions and removes it. A persistent one needs `erase`, and loses all that it has saved."""
        block(self._delete_world(world, erase), timeout)

    def disconnect_owner(self, world: str, owner_id: int, *, timeout: Seconds | None = None) -> None:
        """Ends one session, and returns once its tasks are cancelled."""
        block(self._disconnect_owner(world, owner_id), timeout)

    def disconnect_player(self, world: str, player: str, *, timeout: Seconds | None = None) -> None:
        """`disconnect_owner`, by the id of a signed player."""
        block(self._disconnect_player(world, player), timeout)

    def update_world(
        self,
        world: str,
        *,
        players: PlayerRules | None = None,
        saved: Saved | None = None,
        timeout: Seconds | None = None,
    ) -> Report:
        """Replaces a world's rules, or what it saves, whichever is given. New rules apply to running sessions."""
        return block(self._update_world(world, players, saved), timeout)

    def backup_world(self, world: str, folder: str | os.PathLike[str], *, timeout: Seconds | None = None) -> None:
        """Copies a persistent world to a new data folder, which appears only once it is whole and on disk."""
        block(self._backup_world(world, folder), timeout)

    def import_scene(
        self,
        world: str,
        file: BinaryIO,
        origin: Iterable[int] = ORIGIN,
        *,
        progress: Callable[[Progress], object] | None = None,
        timeout: Seconds | None = None,
    ) -> Result:
        """Places a MagicaVoxel file of this machine as one edit, and ends as a `load_scene` would."""
        return block(self._import_scene(world, file, origin, progress), timeout)
