"""Channels to a server: addresses, tokens, TLS, keepalive, and what a status means."""

import codecs
import ipaddress
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2

from ._errors import EndReason, SessionError
from ._process import check_fork
from .v1 import kernel_pb2

M = TypeVar("M", bound=Message)

_HOST_PORT = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})", re.ASCII)
_PORT_HINT = "; gRPC uses the server's --listen port, 7700 by default, and not its --http port"
_WEB_SERVER = re.compile(r"http1\.x server|http2 header with status")  # in gRPC's messages
_CHANNEL_OPTIONS: Mapping[str, int | str] = {
    # The timeout is also TCP's, and must outlast the retransmissions after 8 s of packet loss. Newer releases time a
    # ping out by the third of these.
    "grpc.keepalive_time_ms": 8_000,
    "grpc.keepalive_timeout_ms": 14_500,
    "grpc.http2.ping_timeout_ms": 14_500,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.max_receive_message_length": 256 << 20,
    # Otherwise channels to one address share a connection, and the wait after its last failure.
    "grpc.use_local_subchannel_pool": 1,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class TLS:
    """The PEM files of a TLS connection."""

    ca: str | os.PathLike[str] | None = None
    """The authorities to trust, instead of gRPC's defaults."""
    cert: str | os.PathLike[str] | None = None
    """The client's certificate chain, with `key`, for a server that asks for one."""
    key: str | os.PathLike[str] | None = None
    server_name: str | None = None
    """The name on the server's certificate, if it is not the address's host."""


class ChannelOptions(TypedDict, total=False):
    """How to reach a server."""

    token: str | Callable[[], str] | None
    tls: bool | TLS
    plaintext_token: bool
    grpc_options: Mapping[str, int | str] | None


class Link:
    """A channel, which connects when it is first used, and the metadata of its calls."""

    def __init__(
        self,
        address: str,
        *,
        token: str | Callable[[], str] | None = None,
        tls: bool | TLS = False,
        plaintext_token: bool = False,
        grpc_options: Mapping[str, int | str] | None = None,
    ) -> None:
        check_fork()
        target, local = _target(address)
        self.address = address
        self._token = token if callable(token) else _checked_token(token or "")
        if self._token and not (tls or local or plaintext_token):
            raise ValueError(f"{address} is beyond loopback, where a token goes only with tls or plaintext_token")

        options = dict(_CHANNEL_OPTIONS)
        if local:
            options["grpc.enable_http_proxy"] = 0  # A proxy would take the token off this machine.
        if isinstance(tls, TLS) and tls.server_name:
            options["grpc.ssl_target_name_override"] = tls.server_name
        options.update(grpc_options or {})
        if tls:
            self.channel = grpc.secure_channel(target, _credentials(tls), list(options.items()))
        else:
            self.channel = grpc.insecure_channel(target, list(options.items()))

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """Asks a token function each time. Its failure counts as the network's, which it may well need."""
        try:
            token = _checked_token(self._token()) if callable(self._token) else self._token
        except Exception as problem:
            message = f"the token function failed: {problem!r}"
            raise SessionError(EndReason.DISCONNECTED, message, grpc.StatusCode.UNAVAILABLE) from problem
        return (("authorization", f"Bearer {token}"),) if token else ()

    def session(self, requests: Iterator[bytes]) -> "grpc._CallIterator[kernel_pb2.SessionResponse]":
        """Opens a stream. A thread of gRPC's takes the encoded requests, and half-closes after the last."""
        method: grpc.StreamStreamMultiCallable[bytes, kernel_pb2.SessionResponse] = self.channel.stream_stream(
            "/frametide.v1.KernelService/Session", response_deserializer=kernel_pb2.SessionResponse.FromString
        )
        return method(requests, metadata=self.metadata)


def _checked_token(token: str) -> str:
    if not isinstance(token, str):
        raise TypeError(f"a token is a str, not {type(token).__name__}")
    token = token.lstrip("\ufeff").strip()
    if not re.fullmatch(r"[!-~]{0,4096}", token):
        raise ValueError("a token is at most 4096 ASCII letters, digits and punctuation marks")
    return token


def is_host_port(address: str) -> bool:
    match = _HOST_PORT.fullmatch(address)
    return match is not None and 0 < int(match["port"]) < 1 << 16


def _target(address: str) -> tuple[str, bool]:
    """Returns gRPC's name for an address, and whether it is certainly on this machine. It looks up nothing."""
    match = _HOST_PORT.fullmatch(address := address.strip())
    if match is None or not is_host_port(address):
        hint = _PORT_HINT if address.startswith(("ws:", "wss:", "http:", "https:")) else ""
        raise ValueError(f"an address is HOST:PORT, such as '127.0.0.1:7700', not {address!r}{hint}")
    host = match["ipv6"] or match["host"]
    try:
        ip = ipaddress.ip_address(host)
        local = (getattr(ip, "ipv4_mapped", None) or ip).is_loopback
    except ValueError:
        local = host.lower() == "localhost"
    # The scheme keeps a host that is named like another, such as "unix", a host.
    return f"dns:///{address}", local


def _credentials(tls: bool | TLS) -> grpc.ChannelCredentials:
    if tls is True:
        tls = TLS()
    if not isinstance(tls, TLS):
        raise TypeError(f"tls is True or a TLS, such as TLS(ca='ca.pem'), not {type(tls).__name__}")
    if (tls.cert is None) != (tls.key is None):
        raise ValueError("a client's cert and key go together; give both")
    return grpc.ssl_channel_credentials(
        _read_pem(tls.ca, "CERTIFICATE"), _read_pem(tls.key, "PRIVATE KEY"), _read_pem(tls.cert, "CERTIFICATE")
    )


def _read_pem(path: str | os.PathLike[str] | None, label: str) -> bytes | None:
    """Reads a file however an editor or a shell saved it."""
    if path is None:
        return None
    data = Path(path).read_bytes()
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    lines = (line.strip() for line in re.sub("[\ufeff\u200b\x1a]", "", data.decode(encoding, "replace")).splitlines())
    pem = "".join(f"{line}\n" for line in lines if line)
    if f"{label}-----" not in pem:
        raise ValueError(f"{path} has no PEM {label.lower()}")
    return pem.encode()


def detail(error: grpc.RpcError, kind: type[M]) -> M | None:
    """Returns the detail of this kind that a status carries."""
    for entry in error.trailing_metadata() or ():
        if entry.key == "grpc-status-details-bin":
            try:
                for packed in status_pb2.Status.FromString(entry.value).details:
                    if packed.Unpack(message := kind()):
                        return message
            except DecodeError:
                break
    return None


def session_error(error: grpc.RpcError) -> SessionError:
    info = detail(error, error_details_pb2.ErrorInfo)
    if info is None or info.domain != "frametide":
        message = error.details() or ""
        hint = _PORT_HINT if _WEB_SERVER.search(message) else ""
        return SessionError(EndReason.DISCONNECTED, message + hint, error.code())
    return SessionError(EndReason(info.reason), error.details() or "", error.code(), dict(info.metadata))
