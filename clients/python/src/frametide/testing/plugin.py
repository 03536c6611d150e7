"""The pytest plugin, which installing the package enables."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

import pytest

from .._errors import Error
from .._transport import ChannelOptions
from .._world import Lockstep, WorldConfig
from . import AsyncWorld, Server, World, seeds
from ._recording import flags_for, load_recording

_W = TypeVar("_W", World, AsyncWorld)
_PASSED = pytest.StashKey[bool]()
_WORLDS = pytest.StashKey[list[World | AsyncWorld]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("frametide").addoption(
        "--frametide-addr",
        metavar="HOST:PORT",
        default=os.environ.get("FRAMETIDE_TEST_ADDR"),
        help="put the tests' worlds on this server instead of starting one (default: $FRAMETIDE_TEST_ADDR)",
    )
    parser.addini("frametide_assets", "the asset folder of the server that is started for the tests", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    for name, module in sys.modules.copy().items():
        if name.startswith("frametide."):
            vars(module)["__tracebackhide__"] = True  # --full-trace shows these frames.
    config.addinivalue_line(
        "markers",
        "frametide(**config): the WorldConfig of the test's world, such as terrain or lockstep=True; "
        "also seeds=N, from_world=NAME, from_recording=PATH, from_frame=N and allow_out_of_turn=True",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    count = _settings(metafunc.definition).get("seeds")
    if count is not None and "frametide_seed" in metafunc.fixturenames:
        metafunc.parametrize("frametide_seed", seeds(count), ids="seed{}".format)


@pytest.hookimpl(hookwrapper=True)  # The newer form would break every run of a pytest before 7.4.
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    item.stash[_PASSED] = report.when == "call" and report.passed
    if report.when == "call" and report.failed:
        report.sections += [("frametide world", world._describe()) for world in item.stash.get(_WORLDS, [])]


@pytest.fixture(scope="session")
def frametide_address(pytestconfig: pytest.Config) -> Iterator[str]:
    """The address of the tests' server: that of --frametide-addr, or one that is started for this process."""
    if address := pytestconfig.getoption("frametide_addr"):
        yield address
        return
    server = _start_server(pytestconfig)
    with server:
        yield server.address


@pytest.fixture(scope="session")
def frametide_options() -> ChannelOptions:
    """The keywords with which worlds connect. Override it to give a token or TLS."""
    return {}


@pytest.fixture
def frametide_seed() -> int | None:
    """The lockstep seed of this run of a test that is marked with `seeds`, and otherwise None."""
    return None


@pytest.fixture
def frametide_world(
    request: pytest.FixtureRequest,
    frametide_address: str,
    frametide_options: ChannelOptions,
    frametide_seed: int | None,
) -> Iterator[World]:
    """A manual world of the test's own. A task that is still running at the end is an error."""
    yield from _lend(World, request.node, frametide_address, frametide_options, frametide_seed)


@pytest.fixture
def frametide_async_world(
    request: pytest.FixtureRequest,
    frametide_address: str,
    frametide_options: ChannelOptions,
    frametide_seed: int | None,
) -> Iterator[AsyncWorld]:
    """`frametide_world` for asyncio, on whatever event loop the test runs."""
    yield from _lend(AsyncWorld, request.node, frametide_address, frametide_options, frametide_seed)


def _start_server(config: pytest.Config, *flags: str, is_private: bool = False) -> Server:
    folders = config.getini("frametide_assets")
    if len(folders) > 1:
        pytest.fail("frametide_assets names one folder; quote a name that has blanks", pytrace=False)
    assets = [f"--assets={folder}" for folder in folders]
    try:
        return Server(*assets, *flags, data=is_private, signed_players=is_private)
    except Error as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def _settings(test: pytest.Item) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for marker in reversed(list(test.iter_markers("frametide"))):  # so that the nearest wins
        settings.update(marker.kwargs)
    return settings


def _lend(kind: type[_W], test: pytest.Item, address: str, options: ChannelOptions, seed: int | None) -> Iterator[_W]:
    if any(marker.args for marker in test.iter_markers("frametide")):
        pytest.fail("the marker frametide takes only keywords, such as terrain=Terrain.FLAT", pytrace=False)
    settings = _settings(test)
    settings.pop("seeds", None)
    allow_out_of_turn = settings.pop("allow_out_of_turn", False)
    source = {key: settings.pop(key) for key in ("from_world", "from_recording", "from_frame") if key in settings}
    flags = []
    if source.get("from_recording") is not None:
        source["from_recording"] = test.path.parent / source["from_recording"]
        try:
            flags = flags_for(load_recording(source["from_recording"], source.get("from_frame")))
        except Error as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
    if settings.get("saved"):
        settings.setdefault("persistent", True)
    config = WorldConfig(lockstep=_lockstep(settings.pop("lockstep", None), seed), **settings)
    name = test.name.encode(errors="replace")[:128].decode(errors="ignore")  # to fit the server's limit
    with contextlib.ExitStack() as stack:
        if config.players or config.saved or flags:  # A shared server cannot give a key, a restart or other limits.
            server = stack.enter_context(_start_server(test.config, *flags, is_private=True))
            world = kind(server, config, client_name=name, **source)
        else:
            world = kind(address, config, client_name=name, **source, **options)
        stack.callback(world.close)
        world.allow_out_of_turn = allow_out_of_turn
        test.stash[_WORLDS] = [*test.stash.get(_WORLDS, []), world]
        yield world
        test.stash[_WORLDS].remove(world)
        if test.stash.get(_PASSED, False):  # What a failed or interrupted test leaves running is no news.
            try:
                world._check_end()
            except AssertionError as problem:
                raise pytest.fail.Exception(str(problem), pytrace=False) from None


def _lockstep(asked: Lockstep | bool | None, seed: int | None) -> Lockstep | None:
    lockstep = Lockstep() if asked is True else asked or None
    return lockstep if seed is None else dataclasses.replace(lockstep or Lockstep(), seed=seed)
