import os
import shutil
import subprocess

import pytest

import frametide as ft
from frametide._transport import _target
from frametide.testing import Server, World
from support import Signpost, ends_with, mock_server

ADMIN, PLAYER = "admin-0123456789abcdef0123456789", "player-0123456789abcdef0123456789"


@pytest.fixture(scope="module")
def token_flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokens")
    (folder / "admin").write_text(ADMIN)
    (folder / "player").write_text(PLAYER)
    return "--admin-token-file", folder / "admin", "--player-token-file", folder / "player"


@pytest.fixture(scope="module")
def guarded(token_flags):
    with Server(*token_flags) as server:
        yield server.address


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    if not shutil.which("openssl"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    for name in "server", "client":
        command = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        command += f" -subj /CN={name} -addext subjectAltName=DNS:{name}.test,IP:127.0.0.1"
        command += f" -keyout {name}.key -out {name}.pem"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def secure(pems, token_flags):
    with Server("--tls-cert", pems / "server.pem", "--tls-key", pems / "server.key", *token_flags) as server:
        yield server.address


def elsewhere(address):
    """The same socket, by a name that does not say that it is loopback."""
    return address.replace("127.0.0.1", "0.0.0.0")


def test_tokens_give_roles(guarded):
    for token in None, "wrong":
        with ends_with(ft.EndReason.UNAUTHENTICATED):
            ft.connect(guarded, token=token)
    with ft.connect(guarded, token=f"\ufeff{PLAYER}\r\n") as session, pytest.raises(ft.DeniedError):
        session.run(ft.set_time_scale(0))
    with ft.Admin(guarded, token=PLAYER) as admin, ends_with(ft.EndReason.DENIED):
        admin.list_worlds()
    with World(guarded, token=ADMIN) as world:
        assert world.join().run(ft.done(1)).value == 1


def test_only_an_admin_serves_and_it_knows_a_player(guarded):
    with ft.connect(guarded, token=ADMIN) as referee, ft.connect(guarded, token=PLAYER) as player:
        with pytest.raises(ft.DeniedError):
            player.serve("who", lambda *_: "an impostor")
        with referee.serve("who", lambda _, sender: [sender.owner_id, sender.admin]):
            assert player.run(ft.call("who")).value == [player.info.owner_id, False]


def test_a_bad_token_is_refused_without_being_shown(guarded):
    with pytest.raises(ValueError, match="ASCII") as caught:
        ft.connect(guarded, token="secret\nx: y")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.9.9.9", "LocalHost", "[::1]", "[::ffff:127.0.0.1]"])
def test_what_is_loopback(host):
    assert _target(f"{host}:1")[1]


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1.test", "localhost.test", "[::]", "unix"])
def test_what_is_not_loopback(host):
    assert _target(f"{host}:1") == (f"dns:///{host}:1", False)


@pytest.mark.skipif(os.name != "posix", reason="connects to 0.0.0.0")
def test_a_token_leaves_loopback_in_plaintext_only_when_told_to(guarded):
    with pytest.raises(ValueError, match="beyond loopback"):
        ft.connect(elsewhere(guarded), token=PLAYER)
    direct = {"grpc.enable_http_proxy": 0}
    with ft.connect(elsewhere(guarded), token=PLAYER, plaintext_token=True, grpc_options=direct) as session:
        assert session.info.world == "default"


def test_a_proxy_is_not_given_a_loopback_token(guarded, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{guarded}")  # which would refuse to be one
    for name in "no_grpc_proxy", "no_proxy":
        monkeypatch.delenv(name, raising=False)
    with ft.connect(guarded, token=PLAYER) as session:
        assert session.info.world == "default"


def test_tls_checks_the_server(secure, pems):
    trusted = pems / "server.pem"
    for tls in ft.TLS(ca=trusted), ft.TLS(ca=trusted, server_name="server.test"):
        with ft.connect(secure, token=PLAYER, tls=tls) as session:
            assert session.run(ft.done(1)).value == 1
    for tls in False, True, ft.TLS(ca=pems / "client.pem"), ft.TLS(ca=trusted, server_name="other.test"):
        with ends_with(ft.EndReason.DISCONNECTED):
            ft.connect(secure, token=PLAYER, tls=tls)
    with pytest.raises(ValueError, match=r"server\.key has no PEM certificate"):
        ft.connect(secure, tls=ft.TLS(ca=pems / "server.key"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_as_windows_saves_it(secure, pems, tmp_path, encoding):
    (tmp_path / "ca.pem").write_text((pems / "server.pem").read_text(), encoding, newline="\r\n")
    with ft.connect(secure, token=PLAYER, tls=ft.TLS(ca=tmp_path / "ca.pem")) as session:
        assert session.info.world == "default"


def test_a_clients_certificate(pems):
    flags = "--tls-cert", pems / "server.pem", "--tls-key", pems / "server.key", "--tls-client-ca", pems / "client.pem"
    with Server(*flags) as server:
        with ends_with(ft.EndReason.DISCONNECTED):
            ft.connect(server.address, tls=ft.TLS(ca=pems / "server.pem"))
        tls = ft.TLS(ca=pems / "server.pem", cert=pems / "client.pem", key=pems / "client.key")
        with ft.connect(server.address, tls=tls) as session:
            assert session.info.world == "default"


def test_a_redirect_keeps_the_token_and_takes_the_worlds_name(guarded):
    with (
        mock_server(Signpost(address=guarded, world="moved")) as address,
        ft.connect(address, token=PLAYER, create=ft.WorldConfig(linger=0)) as session,
    ):
        assert session.info.world == "moved"


def test_a_loop_of_redirects_ends():
    with mock_server(signpost := Signpost()) as address:
        signpost.metadata["address"] = address
        with ends_with(ft.EndReason.WORLD_ELSEWHERE):
            ft.connect(address)
    assert signpost.visits == 5


@pytest.mark.parametrize("form", ["", "dns:///{}", "ipv4:{}", "{}/x", "{}00000"])
def test_only_a_host_and_port_is_followed(form):
    with mock_server(signpost := Signpost()) as address:
        signpost.metadata["address"] = form.format(address)
        with ends_with(ft.EndReason.WORLD_ELSEWHERE):
            ft.connect(address)
    assert signpost.visits == 1


def test_a_redirect_does_not_take_a_token_beyond_loopback(guarded):
    with mock_server(Signpost(address=elsewhere(guarded))) as address:
        with ends_with(ft.EndReason.WORLD_ELSEWHERE) as caught:
            ft.connect(address, token=PLAYER)
        assert "beyond loopback" in str(caught.value)
