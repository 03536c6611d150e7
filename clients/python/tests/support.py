import asyncio
import contextlib
import functools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

import frametide as ft
from frametide.v1 import kernel_pb2

REPOSITORY = Path(__file__).resolve().parents[3]
ASSET = random.Random(1).randbytes(3 << 20)


def in_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


def live_tasks(session):
    return session.run(ft.inspect()).report.live_tasks


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextlib.contextmanager
def ends_with(reason):
    with pytest.raises(ft.SessionError) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


@contextlib.contextmanager
def mock_server(session):
    """Serves KernelService/Session with a function, and gives the address."""
    handler = grpc.stream_stream_rpc_method_handler(
        session, kernel_pb2.SessionRequest.FromString, kernel_pb2.SessionResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("frametide.v1.KernelService", {"Session": handler})
    with ThreadPoolExecutor(4) as pool:
        server = grpc.server(pool, [service])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()


class Signpost:
    def __init__(self, **metadata):
        self.metadata, self.visits = metadata, 0

    def __call__(self, requests, context):
        self.visits += 1
        status = status_pb2.Status(code=grpc.StatusCode.UNAVAILABLE.value[0], message="elsewhere")
        info = error_details_pb2.ErrorInfo(domain="frametide", reason="WORLD_ELSEWHERE", metadata=self.metadata)
        status.details.add().Pack(info)
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        context.abort(grpc.StatusCode.UNAVAILABLE, "elsewhere")
