"""The bots of one test world."""

from collections.abc import Callable

from .._process import monotonic
from .._waiting import Operation, opened
from .._world import Report
from ._players import CodePlayer, Player, ProcessPlayer, TaskPlayer

_POLL_SECONDS = 0.01
_FIRST_PARTICIPANT_ID = 1 << 32


class Roster:
    def __init__(self, inspect: Callable[[], Operation[Report]]) -> None:
        self._inspect = inspect
        self._players: list[Player] = []

    def add(self, player: Player) -> None:
        self._players.append(player)

    def admit(self, player: CodePlayer) -> Operation[None]:
        """Adds a player, and waits until it has joined. Raises if the server refused it."""
        self.add(player)
        yield from opened(player.joined)
        if not player.owner_id:
            player.outcome()

    def owns(self, owner_id: int) -> bool:
        return any(player.owner_id == owner_id for player in self._players)

    def await_joins(self, seconds: float) -> Operation[None]:
        """Waits until each child process has joined. A step could too, but would not notice one that exits first."""
        deadline = monotonic() + seconds
        for player in self._players.copy():
            while isinstance(player, ProcessPlayer) and not player.owner_id and not player.reported:
                had_exited = player.finished.is_open
                player.owner_id = yield from self._find(player.name)
                if player.owner_id:
                    break
                if had_exited:
                    player.reported = True
                    raise AssertionError(f"bot {player.name!r} exited before it joined; its stderr:\n{player.stderr}")
                if monotonic() > deadline:
                    raise AssertionError(f"bot {player.name!r} did not join under that name in {seconds} s (max_wait)")
                yield from opened(player.finished, _POLL_SECONDS)

    def note_step(self) -> None:
        for player in self._players:
            if isinstance(player, TaskPlayer):
                player.note_step()

    def out_of_turn(self, report: Report) -> list[str]:
        excused = {player.name for player in self._players if isinstance(player, TaskPlayer) and player.is_excused}
        return [name for name in report.out_of_turn if name not in excused]

    def check(self) -> None:
        """Raises the error of a bot that has failed, unless the test killed it or has been told."""
        for player in self._players:
            if player.finished.is_open and not player.killed and not player.reported and player.error is not None:
                player.outcome()

    def await_leavers(self, report: Report, seconds: float) -> Operation[None]:
        """Waits until the bots that have left the world have finished, so that their errors are known."""
        present = {owner.owner_id for owner in report.owners}
        for player in self._players:
            if player.owner_id not in present and not player.killed and not player.reported:
                yield from opened(player.finished, seconds)

    def stop(self) -> None:
        for player in self._players:
            player.stop()

    def _find(self, name: str) -> Operation[int]:
        """A participant stays in the report until a step, even if it has gone."""
        for owner in (yield from self._inspect()).owners:
            if owner.client_name == name and owner.owner_id >= _FIRST_PARTICIPANT_ID and not self.owns(owner.owner_id):
                return owner.owner_id
        return 0
