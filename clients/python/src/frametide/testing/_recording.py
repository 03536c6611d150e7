"""Recordings of any size, made small enough for a request."""

import functools
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from .._errors import Error
from .._wire import whole
from ._server import clean_environment, default_binary

_MOST_UNCUT_BYTES = 512 << 10
_HELLO_BYTES = 512 << 10  # the room that a request needs beside its recording


def load_recording(path: str | os.PathLike[str], frame: int | None, binary: str | None = None) -> bytes:
    """Returns a small file as it is, and of a large one only the frame, or the last."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"a test world's from_recording is a file's path, not {type(path).__name__}")
    until = () if frame is None else ("--until", str(whole("from_frame", frame)))
    file = Path(path).absolute()  # so that no command takes it for a flag
    try:
        status = file.stat()
        if status.st_size <= _MOST_UNCUT_BYTES:
            return file.read_bytes()
    except OSError as problem:
        raise Error(f"cannot read the recording {file}: {problem.strerror}") from None
    return _cut(binary or default_binary(), ("replay", str(file), *until), (status.st_size, status.st_mtime_ns))


def flags_for(recording: bytes) -> list[str]:
    """Returns the flags that a server needs to take a recording, if its defaults might not do."""
    return [f"--max-request-bytes={len(recording) + _HELLO_BYTES}"] if len(recording) > _MOST_UNCUT_BYTES else []


@functools.lru_cache(maxsize=1)  # The runs of a seeded test need not each play the same long match.
def _cut(binary: str, arguments: tuple[str, ...], _file_version: object) -> bytes:
    need = "a frame must be cut out of a recording this large"
    if (program := shutil.which(binary)) is None:
        by_hand = shlex.join(["frametide", *arguments, "--save", "cut.ftrec"])
        raise Error(
            f"{need}, but {binary!r} cannot be found: set FRAMETIDE_BIN, or use the file that `{by_hand}` writes"
        )
    command = [program, *arguments, "--save", "-"]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=clean_environment(), check=False)
    if run.returncode != 0:
        raise Error(f"{need}, but {binary!r} failed:\n{run.stderr.decode(errors='replace').strip()}")
    return run.stdout
