"""A real server for tests."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .._errors import Error
from .._shared import Closing

_PATIENCE_SECONDS = 30


class Server(Closing):
    """Runs `frametide serve` with these flags on a free loopback port, saving nothing, until it is closed.

    It also ends when this process does, even by SIGKILL. The program is `binary`, or the one that FRAMETIDE_BIN
    names, or `frametide` on the PATH.
    """

    def __init__(self, *flags: str | os.PathLike[str], binary: str | os.PathLike[str] | None = None) -> None:
        name = os.fspath(binary or os.environ.get("FRAMETIDE_BIN") or "frametide")
        if (program := shutil.which(name)) is None:
            raise Error(
                f"cannot find the server {name!r}: run `go install ./cmd/frametide` in a clone, or set FRAMETIDE_BIN"
            )
        # Each flag is also a variable, and those of the user's own server must not apply.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("FRAMETIDE_")}
        environment["FRAMETIDE_EXIT_WITH_STDIN"] = "true"  # An older server would refuse the flag.
        self._scratch = tempfile.TemporaryDirectory(prefix="frametide-")
        self._log = Path(self._scratch.name, "server.log")
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [program, "serve", "--listen=127.0.0.1:0", "--http=", "--data=", *flags],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,  # Ctrl-C must not end it before the tests have cleaned up.
            )
        try:
            self.address = self._await_address()
            """HOST:PORT, for `connect`."""
        except BaseException:
            self.close()
            raise

    @property
    def log(self) -> str:
        """All that the server has logged, until it is closed."""
        return self._log.read_text("utf-8", "replace")

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        if self.process.stdin is not None:
            self.process.stdin.close()
        self._scratch.cleanup()

    def _await_address(self) -> str:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (serving := re.search(r'msg=serving grpc="?([^\s"]+)["\s]', self.log)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise Error(f"the server did not start:\n{self.log}")
            time.sleep(0.005)
        return serving[1]
