"""The calls of WorldService, for the blocking admin and the asyncio one alike."""

import contextlib
import hashlib
import io
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar, Unpack

import grpc
from google.protobuf.message import Message

from ._errors import Error
from ._process import check_threads
from ._result import Progress, Result, decode_result
from ._rules import PlayerRules, Saved, encode_rules, encode_saved
from ._shared import Closing
from ._space import encode_int3
from ._transport import ChannelOptions, Link, detail, session_error
from ._waiting import Latch, Operation, in_thread
from ._wire import check_keywords, text
from ._world import Report, WorldConfig, decode_report, encode_config, set_source
from .v1 import event_pb2, world_pb2

M = TypeVar("M", bound=Message)

_SERVICE = "/frametide.v1.WorldService/"
_PIECE_BYTES = 32 << 10


@contextlib.contextmanager
def _calling(call: grpc.RpcContext | grpc.Future) -> Iterator[None]:  # type: ignore[type-arg]
    """Turns a status into our error, and cancels a call that is given up."""
    try:
        yield
    except grpc.RpcError as status:
        completion = detail(status, event_pb2.Completion)
        raise (completion and decode_result(completion).error) or session_error(status) from None
    finally:
        call.cancel()


class BaseAdmin(Closing):
    def __init__(self, address: str, **options: Unpack[ChannelOptions]) -> None:
        check_keywords("Admin", options, ChannelOptions.__optional_keys__)
        self._connect = partial(Link, address, **options)
        self._links = {os.getpid(): self._connect()}  # A forked child must neither use nor drop its parent's.
        self._asks_for_token = callable(options.get("token"))

    def close(self) -> None:
        """Closes the connection."""
        if link := self._links.get(os.getpid()):
            link.channel.close()

    @property
    def _link(self) -> Link:
        return self._links.get(os.getpid()) or self._links.setdefault(os.getpid(), self._connect())

    def _metadata(self) -> Operation[tuple[tuple[str, str], ...]]:
        """A token function may block, which an event loop must not."""
        return (yield from in_thread(lambda: self._link.metadata)) if self._asks_for_token else self._link.metadata

    def _call(self, method: str, request: Message, response: type[M]) -> Operation[M]:
        stub: grpc.UnaryUnaryMultiCallable[bytes, M] = self._link.channel.unary_unary(
            _SERVICE + method, response_deserializer=response.FromString
        )
        metadata = yield from self._metadata()
        call = stub.future(request.SerializeToString(), metadata=metadata)
        answered = Latch(on_kernel=False)
        call.add_done_callback(lambda _: answered.open())
        with _calling(call):
            yield answered
            return call.result()

    def _create_world(self, world: str, config: WorldConfig | None, source: str) -> Operation[Report]:
        request = world_pb2.CreateWorldRequest(world=world, config=encode_config(config or WorldConfig()))
        set_source(request, source)
        return decode_report((yield from self._call("CreateWorld", request, world_pb2.CreateWorldResponse)).report)

    def _list_worlds(self) -> Operation[list[Report]]:
        response = yield from self._call("ListWorlds", world_pb2.ListWorldsRequest(), world_pb2.ListWorldsResponse)
        for warning in response.warnings:
            logging.getLogger("frametide").warning("the list of worlds is incomplete: %s", warning)
        return [decode_report(report) for report in response.worlds]

    def _inspect_world(self, world: str) -> Operation[Report]:
        request = world_pb2.InspectWorldRequest(world=world)
        return decode_report((yield from self._call("InspectWorld", request, world_pb2.InspectWorldResponse)).report)

    def _delete_world(self, world: str, erase: bool) -> Operation[None]:
        request = world_pb2.DeleteWorldRequest(world=world, erase=erase)
        yield from self._call("DeleteWorld", request, world_pb2.DeleteWorldResponse)

    def _disconnect_owner(self, world: str, owner_id: int) -> Operation[None]:
        request = world_pb2.DisconnectOwnerRequest(world=world, owner_id=owner_id)
        yield from self._call("DisconnectOwner", request, world_pb2.DisconnectOwnerResponse)

    def _disconnect_player(self, world: str, player: str) -> Operation[None]:
        if not text("a player", player):
            raise ValueError("a player's id cannot be empty")
        request = world_pb2.DisconnectOwnerRequest(world=world, player=player)
        yield from self._call("DisconnectOwner", request, world_pb2.DisconnectOwnerResponse)

    def _update_world(self, world: str, players: PlayerRules | None, saved: Saved | None) -> Operation[Report]:
        request = world_pb2.UpdateWorldRequest(world=world, players=encode_rules(players), saved=encode_saved(saved))
        return decode_report((yield from self._call("UpdateWorld", request, world_pb2.UpdateWorldResponse)).report)

    def _backup_world(self, world: str, folder: str | os.PathLike[str]) -> Operation[None]:
        _refuse_existing(target := Path(folder))
        stub: grpc.UnaryStreamMultiCallable[bytes, world_pb2.BackupWorldResponse] = self._link.channel.unary_stream(
            _SERVICE + "BackupWorld", response_deserializer=world_pb2.BackupWorldResponse.FromString
        )
        metadata = yield from self._metadata()
        call = stub(world_pb2.BackupWorldRequest(world=world).SerializeToString(), metadata=metadata)
        with _calling(call):
            yield from in_thread(lambda: _save_backup(call, target))

    def _import_scene(
        self, world: str, file: BinaryIO, origin: Iterable[int], progress: Callable[[Progress], object] | None
    ) -> Operation[Result]:
        if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
            raise TypeError(f"expected a file that was opened with 'rb', not {type(file).__name__}")
        check_threads()
        first = world_pb2.ImportSceneRequest(world=world, origin=encode_int3(origin))
        upload = _Upload(first, file)
        stub: grpc.StreamStreamMultiCallable[bytes, world_pb2.ImportSceneResponse] = self._link.channel.stream_stream(
            _SERVICE + "ImportScene", response_deserializer=world_pb2.ImportSceneResponse.FromString
        )
        metadata = yield from self._metadata()
        call = stub(iter(upload), metadata=metadata)
        upload.call.set_result(call)
        last = None
        try:
            with _calling(call):
                while response := (yield from in_thread(lambda: next(call, None))):
                    last = response
                    if progress and response.total:
                        progress(Progress("", 0, response.done, response.total))
        except Error as error:
            raise upload.error or error from None
        if last is None:
            raise Error("the server ended the import with no result")
        return Result(value=last.cells, revision=last.revision)


class _Upload:
    """The requests of an import, which a thread of gRPC's takes."""

    def __init__(self, first: world_pb2.ImportSceneRequest, file: BinaryIO) -> None:
        self.call: Future[grpc.RpcContext] = Future()
        self.error: Exception | None = None
        self._first, self._file = first, file

    def __iter__(self) -> Iterator[bytes]:
        yield self._first.SerializeToString()
        try:
            while piece := self._file.read(_PIECE_BYTES):
                yield world_pb2.ImportSceneRequest(data=piece).SerializeToString()
        except Exception as error:
            self.error = error
            self.call.result().cancel()  # A half-close would make the server take a part for all.


def _refuse_existing(folder: Path) -> None:
    if os.path.lexists(folder):
        raise FileExistsError(f"{folder} exists, and a backup never overwrites")


def _save_backup(pieces: Iterator[world_pb2.BackupWorldResponse], folder: Path) -> None:
    piece = next(pieces, None)  # before any folder is made, so that a refusal leaves no trace
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "data")
        draft.mkdir(mode=0o700)
        digest, promised = hashlib.sha256(), b""
        with open(draft / "worlds.db", "xb") as file:
            while piece is not None:
                file.write(piece.data)
                digest.update(piece.data)
                promised, piece = piece.sha256, next(pieces, None)
            file.flush()
            os.fsync(file.fileno())
        if digest.digest() != promised:
            raise Error("the backup does not match the server's checksum")
        _sync_folder(draft)
        _refuse_existing(folder)
        draft.rename(folder)
    _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
