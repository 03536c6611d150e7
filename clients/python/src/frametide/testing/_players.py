"""How a bot runs: on a thread, as an asyncio task, or as a child process."""

import abc
import asyncio
import inspect
import os
import subprocess
import tempfile
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import IO, Any

from .. import aio
from .._blocking import Session
from .._core import Core
from .._flows import ServiceThread
from .._waiting import Flow, Latch, Operation, block, current_task, drive

Join = Callable[[Flow], Operation[Core]]

_STOP_SECONDS = 1  # for a thread to notice that its session is closed
_STDERR_BYTES = 8 << 10


class Player(abc.ABC):
    """One participant that a test world started. `value` or `error` is set before `finished` opens."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.owner_id = 0  # until it is known to have joined
        self.finished = Latch(on_kernel=False)
        self.value: Any = None
        self.error: BaseException | None = None
        self.killed = False
        self.reported = False  # The test has been told of its error.

    @abc.abstractmethod
    def stop(self) -> None:
        """Ends it, if it is still running."""

    def outcome(self) -> Any:  # noqa: ANN401
        self.reported = True
        if self.error is not None:
            raise self.error
        return self.value


class CodePlayer(Player):
    """Runs a function of a session. The flow that runs it also connects, since the first turn waits for that flow."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.joined = Latch(on_kernel=False)  # or failed to
        self._core: Core | None = None

    def stop(self) -> None:
        if self._core is not None:
            self._core.close()

    def _enter(self, core: Core) -> Core:
        self._core, self.owner_id = core, core.info.owner_id
        self.joined.open()
        return core

    def _finish(self) -> None:
        if self._core is not None:
            self._core.close()
        self.finished.open()
        self.joined.open()


class ThreadPlayer(CodePlayer):
    def __init__(self, name: str, join: Join, code: Callable[[Session], object]) -> None:
        if inspect.iscoroutinefunction(code):
            raise TypeError("a World cannot run async code; use an AsyncWorld, or the fixture frametide_async_world")
        super().__init__(name)
        self._thread = threading.Thread(target=self._play, args=(join, code), name=f"frametide-bot-{name}", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        super().stop()
        self._thread.join(_STOP_SECONDS)

    def _play(self, join: Join, code: Callable[[Session], object]) -> None:
        try:
            self.value = code(Session(self._enter(block(join(self._thread)))))
        except BaseException as error:
            self.error = error
        self._finish()


class TaskPlayer(CodePlayer):
    def __init__(self, name: str, join: Join, code: Callable[[aio.Session], Awaitable[object]]) -> None:
        super().__init__(name)
        self._strayed_before_a_step = False
        self._task = asyncio.create_task(self._play(join, code), name=f"frametide-bot-{name}")

    @property
    def is_excused(self) -> bool:
        """A loop that ends cancels its tasks, which they tell the kernel out of turn. That is too late to matter."""
        return self._task.cancelled() and not self._strayed_before_a_step

    def note_step(self) -> None:
        if not self._task.done() and self._core is not None and self._core.turns is not None:
            self._strayed_before_a_step = self._core.turns.has_strayed

    def stop(self) -> None:
        super().stop()
        if not (loop := self._task.get_loop()).is_closed():
            loop.call_soon_threadsafe(self._task.cancel)

    async def _play(self, join: Join, code: Callable[[aio.Session], Awaitable[object]]) -> None:
        try:
            self.value = await code(aio.Session(self._enter(await drive(join(current_task())))))
        except asyncio.CancelledError:  # as when the test's loop ends before a referee
            self.killed = True
            raise
        except BaseException as error:
            self.error = error
        finally:
            self._finish()


class ProcessPlayer(Player):
    """Its value is its standard output."""

    def __init__(self, name: str, command: Sequence[str | os.PathLike[str]], variables: Mapping[str, str]) -> None:
        super().__init__(name)
        self.stderr = ""
        self._guard = _start_guard()
        stdout, stderr = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115 - _collect closes them.
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, **variables},
                process_group=self._guard.pid if self._guard else None,
            )
        except BaseException:
            self._kill_group()
            stdout.close()
            stderr.close()
            raise
        self._collector = ServiceThread(target=self._collect, args=(stdout, stderr), daemon=True)
        self._collector.start()

    def stop(self) -> None:
        self._kill_group()
        self._process.kill()
        self._collector.join()

    def _kill_group(self) -> None:
        guard, self._guard = self._guard, None
        if guard is not None:
            guard.communicate()

    def _collect(self, stdout: IO[bytes], stderr: IO[bytes]) -> None:
        with stdout, stderr:
            status = self._process.wait()
            stdout.seek(0)
            self.value = stdout.read().decode(errors="replace")
            stderr.seek(max(stderr.seek(0, os.SEEK_END) - _STDERR_BYTES, 0))
            self.stderr = stderr.read().decode(errors="replace")
        if status:
            self.error = AssertionError(f"bot {self.name!r} exited with status {status}; its stderr:\n{self.stderr}")
        self.finished.open()


def _start_guard() -> subprocess.Popen[bytes] | None:
    """Starts the leader of a process group, which kills the group once this process closes its input, or dies."""
    if os.name != "posix":
        return None
    return subprocess.Popen(["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0)
