"""What the blocking test world and the asyncio one share: their life, their checks and their bots."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Self, Unpack

from .._admin import Admin
from .._connect import SessionOptions, join
from .._core import Core
from .._errors import Error
from .._result import Result
from .._shared import BaseHandle
from .._task import Task
from .._time import Seconds, to_seconds
from .._transport import ChannelOptions
from .._waiting import Flow, Operation, block, opened
from .._world import Report, WorldConfig
from ._players import Join, Player, ProcessPlayer
from ._recording import load_recording
from ._reports import describe_running, describe_world
from ._server import Server
from ._stepper import Stepper
from ._watchdog import Watchdog

_INSPECT_SECONDS = 5


class LeakError(AssertionError):
    """Tasks were still running when a test ended."""


class BaseWorld:
    _on_loop: ClassVar[bool]
    address: str

    def __init__(
        self,
        address: str | Server,
        config: WorldConfig | None = None,
        *,
        client_name: str = "test",
        from_world: str = "",
        from_recording: str | os.PathLike[str] | None = None,
        from_frame: int | None = None,
        **options: Unpack[ChannelOptions],
    ) -> None:
        manual = dataclasses.replace(config or WorldConfig(), manual=True)
        self._server = address if isinstance(address, Server) else None
        if self._server is not None and self._server.admin_token is not None:
            options.setdefault("token", self._server.admin_token)
        self._options, self._client_name = options, client_name
        source = SessionOptions(from_world=from_world, from_frame=from_frame)
        if from_recording is not None:
            binary = None if self._server is None else self._server._program
            source["from_recording"] = load_recording(from_recording, from_frame, binary)
        self._enter(address.address if isinstance(address, Server) else address, "", manual, source)
        self.name = self._first.info.world
        self.patience: Seconds = 1
        """How long a step waits for a handler that neither ends nor waits on the kernel, before frames go on."""
        self.max_wait: Seconds = 30
        """How long a step of a lockstep world waits for a participant to join or to end a turn, before it fails."""
        self.max_idle: Seconds = 30
        """How long the test may be blocked on a task while nobody steps, before that wait raises `AssertionError`."""
        self.allow_out_of_turn = False
        """Lets the test pass although a participant sent a request when nothing had woken it."""
        self._watchdog = Watchdog(self.name, self._idle_frame, lambda: self.max_idle, on_loop=self._on_loop)

    def check_leaks(self) -> None:
        """Raises `LeakError` if any task is running, with what each waits for. Bots' and spawned tasks may."""
        self._refuse_leaks(block(self._settled_report()))

    def close(self) -> None:
        """Removes the world and ends its bots, without a check. The end of a `with` block checks first."""
        if not self._first.is_inherited:  # A forked child leaves its parent's bots running.
            self._watchdog.stop()
            self._leave()

    def restart(self, *, crash: bool = False) -> None:
        """Restarts the world's own `Server`, or with `crash` kills it first, to test what a persistent world saves.

        All sessions and bots end, and `session` is a new one. It blocks, with asyncio too.
        """
        if self._server is None or not self._first.info.config.persistent:
            raise Error("a restart needs a persistent world on a server of its own: mark the test with saved=Saved()")
        block(self._stepper.settle())
        self._leave()
        self._server.restart(crash=crash)
        self._enter(self._server.address, self.name, None, {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        with contextlib.closing(self):
            if raised is None and not self._first.is_inherited:
                self._check_end()
            elif isinstance(error := sys.exception(), Exception):
                error.add_note(self._describe())

    def _enter(self, address: str, world: str, config: WorldConfig | None, source: SessionOptions) -> None:
        self.address = address
        self._connect = partial(join, address, **self._options)
        self._first = block(
            self._connect(world, config, None, **source | {"client_name": self._client_name, "takes_turns": False})
        )
        self._admin = Admin(address, **self._options)
        self._stepper = Stepper(self._first, self._admin, self)

    def _leave(self) -> None:
        self._stepper.roster.stop()
        for core in reversed(self._stepper.cores):
            if core.info.grace:
                core.close()
            else:  # A leave would wait behind a step that is stuck.
                core.hang_up()
        self._admin.close()

    def _check_end(self) -> None:
        report = block(self._settled_report())
        if report is None:
            return
        block(self._stepper.roster.await_leavers(report, to_seconds(self.max_wait)))
        self._stepper.roster.check()
        names = ", ".join(map(repr, self._stepper.roster.out_of_turn(report)))
        if names and not self.allow_out_of_turn:
            raise AssertionError(
                f"{names} sent requests out of turn, so their frames were a matter of timing; "
                f"put slow work in `with session.busy():`, or set allow_out_of_turn\n{describe_world(report)}"
            )
        self._refuse_leaks(report)

    def _refuse_leaks(self, report: Report | None) -> None:
        if report is None:
            return
        owners = [owner for owner in report.owners if owner.owner_id and not self._stepper.roster.owns(owner.owner_id)]
        if running := describe_running(report, owners):
            raise LeakError(f"the test leaked tasks; await or cancel them\n{running}")

    def _settled_report(self) -> Operation[Report | None]:
        """Returns None if the world has ended with its last session."""
        yield from self._stepper.settle()
        return (yield from self._stepper.inspect()) if self._stepper.cores else None

    def _describe(self) -> str:
        """Says how the world stands, for a test that has failed. It changes nothing, and never raises."""
        try:
            return describe_world(block(self._stepper.inspect(), _INSPECT_SECONDS))
        except (Error, TimeoutError, ValueError) as error:  # gRPC raises the last if the world was closed.
            return f"the world cannot be inspected: {error}"

    def _idle_frame(self) -> int | None:
        with contextlib.suppress(Error, TimeoutError, ValueError):
            if not any(core.is_stepping for core in self._stepper.cores.copy()):
                time = block(self._stepper.inspect(), _INSPECT_SECONDS).time
                return time.frame if time else None
        return None

    def _join(self, client_name: str, player: str, grace: Seconds) -> Operation[Core]:
        connect, name = self._connector(player), client_name or player
        core = yield from connect(self.name, None, None, client_name=name, grace=grace, takes_turns=False)
        self._stepper.cores.append(core)
        return core

    def _connector(self, player: str) -> Callable[..., Operation[Core]]:
        """Connects as a signed player or, without one, as an admin."""
        if not player:
            return self._connect
        if self._server is None:
            raise Error("a signed player needs a server of the world's own: mark the test with players=PlayerRules()")
        return partial(self._connect, token=self._server.sign(player))

    def _run(self, task: Task) -> Operation[Result]:
        yield from self._stepper.settle()
        return (yield from self._stepper.step_until(BaseHandle(self._first, self._first.start(task, kept=False)), None))

    def _require_lockstep(self) -> None:
        if not self._first.info.config.lockstep:
            raise Error(
                "bots need a lockstep world: mark the test frametide(lockstep=True), or set WorldConfig.lockstep"
            )

    def _joiner(self, name: str, player: str) -> Join:
        def join_as(flow: Flow) -> Operation[Core]:
            return connect(self.name, None, flow, client_name=name)

        self._require_lockstep()
        connect = self._connector(player)
        return join_as

    def _spawn(self, name: str, command: Sequence[str | os.PathLike[str]]) -> Player:
        self._require_lockstep()
        if not command:
            raise TypeError("spawn_bot needs a program to run")
        variables = {"FRAMETIDE_ADDR": self.address, "FRAMETIDE_WORLD": self.name, "FRAMETIDE_CLIENT_NAME": name}
        player = ProcessPlayer(name, command, variables)
        self._stepper.roster.add(player)
        return player

    def _finish(self, player: Player, max_frames: int | None) -> Operation[Any]:
        if not player.killed:
            yield from self._stepper.step_until_left(player, max_frames)
            yield from opened(player.finished, to_seconds(self.max_wait))
        if player.killed:
            raise Error(f"bot {player.name!r} was killed, and has no result")
        if not player.finished.is_open:
            raise AssertionError(f"bot {player.name!r} left the world, but did not finish (max_wait={self.max_wait})")
        return player.outcome()

    def _kill(self, player: Player) -> Operation[None]:
        yield from self._stepper.roster.await_joins(to_seconds(self.max_wait))
        player.killed = True
        yield from self._stepper.disconnect(player.owner_id)  # First, so that the bot has no last word.
        player.stop()
