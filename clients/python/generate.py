"""Writes the contract's messages to src/frametide/v1. With --check, only fails if they are stale."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGE = Path("frametide/v1")
FILES = ("chunk", "event", "kernel", "task", "terrain", "value", "world")


def read(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (folder / PACKAGE).glob("*_pb2.py*")}


def generate() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run(protoc + [f"{PACKAGE}/{name}.proto" for name in FILES], cwd=HERE / "../../proto", check=True)
        return read(Path(out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    old, new = read(HERE / "src"), generate()
    stale = sorted(name for name in old | new if old.get(name) != new.get(name))
    if check and stale:
        sys.exit(f"generated code is stale ({', '.join(stale)}); run: {sys.executable} {HERE / 'generate.py'}")
    for name in stale:
        path = HERE / "src" / PACKAGE / name
        if name in new:
            path.write_bytes(new[name])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
