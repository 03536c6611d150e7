"""A real server for tests."""

import base64
import hmac
import json
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
import weakref
from pathlib import Path

from .._errors import Error
from .._process import monotonic
from .._shared import Closing
from .._wire import text

_PATIENCE_SECONDS = 30
_TOKEN_SECONDS = 3600


def _base64(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _remove(folder: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:
        shutil.rmtree(folder, ignore_errors=True)


def default_binary() -> str:
    return os.environ.get("FRAMETIDE_BIN") or "frametide"


def clean_environment() -> dict[str, str]:
    """Each flag is also a variable, and those of the user's own server must not apply."""
    return {key: value for key, value in os.environ.items() if not key.startswith("FRAMETIDE_")}


class Server(Closing):
    """Runs `frametide serve` with these flags on a free loopback port, until it is closed.

    It also ends when this process does, even by SIGKILL. The program is `binary`, or the one that FRAMETIDE_BIN
    names, or `frametide` on the PATH. With `data` it has a temporary data folder. With `signed_players` it has a key
    of its own, and admits only `admin_token` and the tokens that `sign` gives.
    """

    address: str
    """HOST:PORT, for `connect`."""
    process: subprocess.Popen[bytes]

    def __init__(
        self,
        *flags: str | os.PathLike[str],
        binary: str | os.PathLike[str] | None = None,
        data: bool = False,
        signed_players: bool = False,
    ) -> None:
        name = os.fspath(binary or default_binary())
        if (program := shutil.which(name)) is None:
            raise Error(
                f"cannot find the server {name!r}: run `go install ./cmd/frametide` in a clone, or set FRAMETIDE_BIN"
            )
        self._program = program
        self._scratch = tempfile.mkdtemp(prefix="frametide-")
        self._pid = os.getpid()
        self._remove_scratch = weakref.finalize(self, _remove, self._scratch, self._pid)
        self._log = Path(self._scratch, "server.log")
        self._key = secrets.token_hex(32) if signed_players else None
        self.admin_token = secrets.token_hex(32) if signed_players else None
        """None unless it has `signed_players`."""
        own = ["--listen=127.0.0.1:0", "--http=", f"--data={Path(self._scratch, 'data') if data else ''}"]
        for flag, secret in ("jwt-key-file", self._key), ("admin-token-file", self.admin_token):
            if secret is not None:
                Path(self._scratch, flag).write_text(secret)
                own.append(f"--{flag}={Path(self._scratch, flag)}")
        self._command = [program, "serve", *own, *flags]
        self._start()

    def sign(self, player: str) -> str:
        """Returns a token of the player with this id, which lasts an hour."""
        if self._key is None:
            raise Error("the server has no key to sign with; start it with signed_players=True")
        stamp = Path(self._scratch, "now")  # A file's time is the server's too, though a test may have frozen Python's.
        stamp.touch()
        claims = {"sub": text("a player", player), "exp": int(stamp.stat().st_mtime) + _TOKEN_SECONDS}
        signed = b".".join(_base64(json.dumps(part).encode()) for part in ({"alg": "HS256", "typ": "JWT"}, claims))
        return (signed + b"." + _base64(hmac.digest(self._key.encode(), signed, "sha256"))).decode()

    def restart(self, *, crash: bool = False) -> None:
        """Stops the server, or with `crash` kills it, and starts it again on the same data, at a new `address`."""
        if crash:
            self.process.kill()
        self._stop()
        self._start()

    @property
    def log(self) -> str:
        """All that the server has logged, until it is closed."""
        return self._log.read_text("utf-8", "replace")

    def close(self) -> None:
        if os.getpid() == self._pid:  # A forked child leaves its parent's server running.
            self._stop()
            self._remove_scratch()

    def _start(self) -> None:
        environment = clean_environment()
        environment["FRAMETIDE_EXIT_WITH_STDIN"] = "true"  # An older server would refuse the flag.
        with self._log.open("ab") as log:
            earlier = len(self.log)
            self.process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,  # Ctrl-C must not end it before the tests have cleaned up.
            )
        try:
            self.address = self._await_address(earlier)
        except BaseException:
            self.close()
            raise

    def _stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        if self.process.stdin is not None:
            self.process.stdin.close()

    def _await_address(self, log_offset: int) -> str:
        deadline = monotonic() + _PATIENCE_SECONDS
        while not (serving := re.search(r'msg=serving grpc="?([^\s"]+)["\s]', self.log[log_offset:])):
            if self.process.poll() is not None or monotonic() > deadline:
                raise Error(f"the server did not start:\n{self.log}")
            time.sleep(0.005)
        return serving[1]
