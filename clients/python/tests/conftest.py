import contextlib
import os
import subprocess

import pytest

import frametide as ft
from frametide.testing import Server
from proxy import Proxy
from support import ASSET, REPOSITORY


@pytest.fixture(scope="session", autouse=True)
def binary(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("FRAMETIDE_TEST_ADDR", raising=False)
        if not os.environ.get("FRAMETIDE_BIN"):
            path = tmp_path_factory.mktemp("bin") / "frametide"
            subprocess.run(["go", "build", "-o", path, "./cmd/frametide"], cwd=REPOSITORY, check=True)
            patch.setenv("FRAMETIDE_BIN", str(path))
        yield


@pytest.fixture(scope="session")
def frametide_address(binary, tmp_path_factory):
    assets = tmp_path_factory.mktemp("assets")
    (assets / "big.bin").write_bytes(ASSET)
    (assets / "empty").touch()
    (assets / "tips.txt").write_bytes(b"jump\nduck\n")
    for name in "level.json", "lighthouse.vox":
        (assets / name).write_bytes((REPOSITORY / "examples/assets" / name).read_bytes())
    with Server("--assets", assets) as server:
        yield server.address


@pytest.fixture
def address(frametide_address):
    return frametide_address


@pytest.fixture
def world(frametide_world):
    return frametide_world


@pytest.fixture
def connect(address):
    """Makes real-time worlds."""
    sessions = []

    def connect(terrain=ft.Terrain.FLAT, **options):
        config = ft.WorldConfig(frame_rate=250, terrain=terrain, linger=0)
        sessions.append(ft.connect(address, create=config, **options))
        return sessions[-1]

    yield connect
    for session in sessions:
        session.close()


@pytest.fixture
def session(connect):
    return connect()


@pytest.fixture
def admin(address):
    with ft.Admin(address) as admin:
        yield admin


@pytest.fixture(scope="session")
def proxy_binary(tmp_path_factory):
    if not (path := os.environ.get("CUTPROXY_BIN")):
        path = tmp_path_factory.mktemp("bin") / "cutproxy"
        subprocess.run(["go", "build", "-o", path, "./internal/cutproxy/cutproxy"], cwd=REPOSITORY, check=True)
    return path


@pytest.fixture
def proxy_to(proxy_binary):
    with contextlib.ExitStack() as stack:
        yield lambda target, **flags: stack.enter_context(contextlib.closing(Proxy(proxy_binary, target, **flags)))


@pytest.fixture
def proxy(proxy_to, address):
    return proxy_to(address)
