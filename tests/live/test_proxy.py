"""The manual's nginx sample, in a real nginx."""

import re
import socket
from contextlib import suppress
from types import SimpleNamespace

from typer.testing import CliRunner

from calbc.cli import app
from tests import needs, services
from tests.live import rush
from tests.live.relay import unreliable
from tests.services import eventually

SAMPLE = re.search(r"```nginx\n(.*?)```", (needs.CHECKOUT / "docs" / "operator.md").read_text(), re.DOTALL)[1]


def is_listening(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def assert_takes_chunks(server, address, token):
    """As tus-java-client sends them: by POST, after 100 Continue, and with no length."""
    headers = {"Authorization": f"Token {token}", "Tus-Resumable": "1.0.0"}
    begin = {"Upload-Length": "300000", "Upload-Metadata": "rounds ZGVtby0y"}
    url = server.script().post(f"{address}/api/v1/uploads/", headers=headers | begin).headers["Location"]
    headers |= {
        "X-HTTP-Method-Override": "PATCH",
        "Content-Type": "application/offset+octet-stream",
        "Expect": "100-continue",
    }
    for offset, chunks, answer in ((0, 50, (204, "200000")), (200_000, 26, (413, None))):
        body = (bytes(4000) for _ in range(chunks))
        reply = server.script().post(url, body, headers=headers | {"Upload-Offset": str(offset)})
        assert reply.request.headers["Transfer-Encoding"] == "chunked"
        assert (reply.status_code, reply.headers.get("Upload-Offset")) == answer


def test_it_waits_longer_than_the_minute_that_nginx_would():
    assert re.findall(r"proxy_(read|send)_timeout 1h;", SAMPLE) == ["read", "send"]


def test_an_upload_reaches_the_server_as_soon_as_it_begins(server, tmp_path):
    (port,) = services.free_ports(1)
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = f"listen 127.0.0.1:{port}; {SAMPLE.replace('http://127.0.0.1:8000', server.url)}"
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {folders} server {{ {site} }} }}"
    )
    command = [needs.program("nginx", "/usr/sbin/nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    login = {"token": server.script("demo-steady").headers["Authorization"].split()[1]}
    silver = server.script().get(f"{server.url}/api/v1/releases/1/download/").content
    with services.running(command, tmp_path / "log"):
        eventually(lambda: is_listening(port))
        proxy = SimpleNamespace(url=f"http://127.0.0.1:{port}")
        upload = rush.Upload(proxy, "demo-2", login, silver, name="by proxy")
        eventually(lambda: server.rows("SELECT 1 FROM @transfer"))
        upload.send_rest()
        assert upload.reply()[0] == 202

        for address in (server.url, proxy.url):
            assert_takes_chunks(server, address, login["token"])

        # What has passed through nginx when the connection breaks is kept.
        (run := tmp_path / "run.gz").write_bytes(silver + bytes(2**20))
        with unreliable(proxy.url, b"PATCH", after=2**19, in_request=True) as (url, sent):
            line = f"submit {run} --round demo-2 --no-wait --server {url} --token {login['token']}"
            assert CliRunner().invoke(app, line, env={"no_proxy": "127.0.0.1"}).exit_code == 0
        assert len(sent) < 1.25 * run.stat().st_size
