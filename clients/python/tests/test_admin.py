import io

import pytest

import frametide as ft
from frametide._world import decode_report
from frametide._world_service import _save_backup
from frametide.testing import Server
from frametide.testing._reports import _describe_owner
from frametide.v1.world_pb2 import BackupWorldResponse, Report
from support import REPOSITORY, ends_with


def test_a_worlds_life(address, admin):
    assert admin.create_world("arena", ft.WorldConfig(frame_rate=30)).config.frame_rate == 30
    with ends_with(ft.EndReason.WORLD_EXISTS):
        admin.create_world("arena")
    with ft.connect(address, world="arena", client_name="ann") as session:
        session.start(ft.sequence(ft.promise()).named("job"))
        session.sync()
        (owner,) = admin.inspect_world("arena").owners
        assert (owner.client_name, owner.tasks[0].name, owner.tasks[0].children[0].kind) == ("ann", "job", "promise")
        admin.delete_world("arena")
        assert session.wait_closed().reason == ft.EndReason.WORLD_DELETED
    assert "arena" not in [report.world for report in admin.list_worlds()]


def test_a_report_has_what_is_used():
    ann = {"client_name": "ann", "held_bytes": 4, "worker_time": {"nanos": 500_000_000}, "waiting_for": "paused"}
    report = decode_report(Report(held_bytes=1 << 40, worker_time={"seconds": 2}, cache_bytes=3, owners=[ann]))
    assert (report.held_bytes, report.worker_time, report.cache_bytes) == (1 << 40, 2, 3)
    assert report.owners == (ft.OwnerReport(0, "ann", 0, (), held_bytes=4, worker_time=0.5, waiting_for="paused"),)
    assert _describe_owner(report.owners[0]) == ["  session 'ann' (put off: paused)"]
    assert _describe_owner(ft.OwnerReport(1, "bob", 0, ())) == ["  session 'bob'"]


def test_an_import_ends_as_a_load_of_the_scene_would(admin, connect):
    session, reports = connect(), []
    with (REPOSITORY / "examples/assets/lighthouse.vox").open("rb") as scene:
        imported = admin.import_scene(session.info.world, scene, (0, 64, 0), progress=reports.append)
    assert (imported.revision, imported.value) == (1, session.run(ft.load_scene("lighthouse.vox")).value)
    assert reports[-1].total == imported.value
    with pytest.raises(ft.InvalidError):
        admin.import_scene(session.info.world, io.BytesIO(b"not a scene"))


def test_a_file_that_fails_at_its_end_imports_nothing(admin, session):
    class Failing(io.BytesIO):
        def read(self, size):
            if data := super().read(size):
                return data
            raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        admin.import_scene(session.info.world, Failing((REPOSITORY / "examples/assets/lighthouse.vox").read_bytes()))
    assert session.run(ft.edit(ft.fill_cube((0, 0, 0), 2))).revision == 1
    with pytest.raises(TypeError, match="'rb'"):
        admin.import_scene(session.info.world, "lighthouse.vox")


def test_a_backup_is_a_data_folder(tmp_path):
    copy = tmp_path / "backups/monday"
    with Server("--data", tmp_path / "data") as server, ft.Admin(server.address) as admin:
        admin.create_world("saved", ft.WorldConfig(persistent=True))
        with ft.connect(server.address, world="saved") as session:
            session.run(ft.edit(ft.fill_cube((1, 2, 3), 77)))
        with ends_with(ft.EndReason.UNKNOWN_WORLD):
            admin.backup_world("nowhere", copy)
        assert not copy.parent.exists()
        admin.backup_world("saved", copy)
        with pytest.raises(FileExistsError):
            admin.backup_world("saved", copy)
        with ends_with(ft.EndReason.WRONG_STATE):
            admin.delete_world("saved")
        admin.delete_world("saved", erase=True)
    assert list(copy.parent.iterdir()) == [copy]
    with Server("--data", copy) as server, ft.connect(server.address, world="saved") as session:
        assert session.run(ft.get_cube((1, 2, 3))).value == 77


def test_a_corrupt_backup_leaves_nothing(tmp_path):
    with pytest.raises(ft.Error, match="checksum"):
        _save_backup(iter([BackupWorldResponse(data=b"x", sha256=bytes(32))]), tmp_path / "copy")
    assert not list(tmp_path.iterdir())
