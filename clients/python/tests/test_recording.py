import random
import shutil

import pytest

import frametide as ft
from frametide import _connection
from frametide.testing import Server, World
from frametide.v1 import kernel_pb2
from support import ends_with, mock_server


def record_match(folder, noise_bytes, variables):
    """Returns the path of a recording of frames 0 to 30 at 20 Hz, with 1 more in "wave" in every tenth.

    It begins with 40 writes of noise, of this many bytes each, to this many variables.
    """
    config = ft.WorldConfig(manual=True, frame_rate=20, terrain=ft.Terrain.FLAT)
    with Server("--record", folder) as server, ft.connect(server.address, world="match", create=config) as session:
        for i in range(40):
            session.run(ft.set(f"noise/{i % variables}", random.Random(i).randbytes(noise_bytes)))
        session.run(ft.spawn(ft.repeat(ft.sequence(ft.delay_frames(10), ft.add("wave")))))
        session.run(ft.step(30))
    return next(folder.glob("match-*.ftrec"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    sizes = {"small": (1, 1), "large": (40_000, 1), "large_frame": (40_000, 40)}
    return {name: record_match(tmp_path_factory.mktemp(name), *size) for name, size in sizes.items()}


def state_of(world):
    wave, config = world.run(ft.get("wave")), world.session.info.config
    return wave.frame, wave.value, config.frame_rate, config.terrain


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_world_starts_from_a_recording(files, address, size):
    assert (files[size].stat().st_size > 1 << 20) == (size == "large")
    for frame, state in (None, (30, 3)), (0, (0, None)), (19, (19, 1)):
        with World(address, from_recording=files[size], from_frame=frame) as world:
            assert state_of(world) == (*state, 20, ft.Terrain.FLAT)


def test_the_marker_starts_each_seed_from_a_recording_of_any_size(files, address, pytester):
    folder = pytester.mkdir("game")
    for name, path in files.items():
        shutil.copy(path, folder / name)
    (folder / "test_game.py").write_text(f"""
import pytest
import frametide as ft

pytestmark = pytest.mark.frametide(seeds=2, from_frame=19)
marks = {{name: pytest.mark.frametide(from_recording=name) for name in {[*files, "missing"]}}}

@pytest.mark.parametrize("name", [pytest.param(name, marks=mark) for name, mark in marks.items()])
def test_wave(name, frametide_world, frametide_seed):
    world = frametide_world
    assert world.session.info.config.lockstep.seed == frametide_seed
    assert world.run(ft.get("wave")).value == 1
    assert world.play("ann", lambda session: session.run(ft.next_frame())).frame == 20
    assert world.run(ft.get("wave")).value == 2
""")
    result = pytester.runpytest_subprocess(f"--frametide-addr={address}")
    result.assert_outcomes(passed=6, errors=2)
    result.stdout.fnmatch_lines(["cannot read the recording */game/missing: No such file*"])


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_file_that_cannot_start_a_world_says_why(files, address, tmp_path, size):
    path = tmp_path / "match.ftrec"
    content = files[size].read_bytes()
    path.write_bytes(content)
    with pytest.raises(ft.Error, match="ends in frame 30, before frame 31"):
        World(address, from_recording=path, from_frame=31)
    with pytest.raises(ValueError, match="give one of them"):
        World(address, from_recording=path, from_world="default")
    half = len(content) // 2  # The last frame has been cut by now, and the kit must notice that the file has changed.
    for problem, flawed in ("damaged", content[:half] + content[half + 1 :]), ("not a Frametide", content[2:]):
        path.write_bytes(flawed)
        with pytest.raises(ft.Error, match=problem):
            World(address, from_recording=path)


def test_mistaken_keywords_are_explained(address):
    with pytest.raises(ValueError, match="give from_recording too"):
        World(address, from_frame=3)
    with pytest.raises(TypeError, match="a file's path"):
        World(address, from_recording=b"bytes")
    with pytest.raises(TypeError, match="a file's bytes"):
        ft.connect(address, create=ft.WorldConfig(), from_recording="match.ftrec")
    with pytest.raises(ValueError, match="give create too"):
        ft.connect(address, from_recording=b"")
    with pytest.raises(ft.SessionError, match="not a Frametide recording"):
        ft.connect(address, create=ft.WorldConfig(), from_recording=b"")


def test_only_a_large_recording_needs_the_program(files, address, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAMETIDE_BIN", str(tmp_path / "frametide"))
    with World(address, from_recording=files["small"]) as world:
        assert state_of(world)[0] == 30
    with pytest.raises(ft.Error, match=r"`frametide replay \S+ --until 7 --save cut\.ftrec`"):
        World(address, from_recording=files["large"], from_frame=7)


def test_only_the_first_hello_has_the_recording(files, proxy, monkeypatch):
    had_recording, stream = [], _connection.Stream

    def spy(link, hello, next_request):
        had_recording.append(kernel_pb2.SessionRequest.FromString(hello).hello.HasField("from_recording"))
        return stream(link, hello, next_request)

    monkeypatch.setattr(_connection, "Stream", spy)
    recording = files["small"].read_bytes()
    with ft.connect(proxy.address, create=ft.WorldConfig(), from_recording=recording, grace=60) as session:
        proxy.do("cut")
        assert session.run(ft.get("wave")).value >= 3
        assert had_recording == [True, False]
        session.open_asset("tips.txt").close()
    assert had_recording == [True, False, False]


def test_a_server_that_ignores_a_recording_is_refused():
    def old(requests, _):
        next(requests)
        yield kernel_pb2.SessionResponse(sequence=1, welcome={"config": {"frame_rate": 60, "fixed_rate": 50}})
        next(requests, None)

    with mock_server(old) as address, ends_with(ft.EndReason.WRONG_STATE) as caught:
        ft.connect(address, create=ft.WorldConfig(), from_recording=b"any")
    assert "too old" in caught.value.message
