"""Many teams that upload at once, each over a socket that the test feeds when it likes."""

import json
import socket
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http.client import HTTPResponse
from urllib.parse import urlsplit

from urllib3 import encode_multipart_formdata

from tests.live.server import RUN_OF_JOB
from tests.services import PATIENCE, eventually

_CSRF_TOKEN = "x" * 32
_OPEN_ROUND = """
import json
from django.test import Client
from knox.models import AuthToken
from assessment.accounts import teams
from assessment.organising import actions as rounds
demo = Round.objects.get(slug="demo-2")
round = Round(title=slug, slug=slug, corpus=demo.corpus, reference=demo.reference, total_limit=1)
rounds.open_round(rounds.create_round(round, by=None), by=None)
logins = []
for number in range(count):
    user, browser = User.objects.create(username=f"{slug}{number}"), Client()
    teams.start_team(user, user.username)
    browser.force_login(user)
    logins.append({"token": AuthToken.objects.create(user)[1], "session": browser.session.session_key})
print(json.dumps(logins))
"""


def open_round(server, slug, *, teams):
    """A round on the demo's corpus, with one slot for each of some new teams. Returns their logins."""
    script = f"slug, count = {slug!r}, {teams}\n{_OPEN_ROUND}"
    return json.loads(server.command("manage", "shell", "-v0", "-c", script).stdout)


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), PATIENCE)


class Upload:
    """It has begun, and half of it is sent."""

    def __init__(self, server, slug, login, content, *, name="run", by_form=False):
        fields = {"csrfmiddlewaretoken": _CSRF_TOKEN, "name": name, "file": ("run.xml.gz", content)}
        body, media_type = encode_multipart_formdata(fields)
        if by_form:
            path, who = f"/rounds/{slug}/", f"Cookie: sessionid={login['session']}; csrftoken={_CSRF_TOKEN}"
        else:
            path, who = f"/api/v1/rounds/{slug}/submissions/", f"Authorization: Token {login['token']}"
        head = (
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{who}\r\nExpect: 100-continue\r\n"
            f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self._socket, self._rest = connect(server), body[len(body) // 2 :]
        self._socket.sendall(head.encode() + body[: len(body) // 2])

    def wait_until_noticed(self):
        assert self._socket.recv(25) == b"HTTP/1.1 100 Continue\r\n\r\n"

    def send_rest(self):
        self._socket.sendall(self._rest)

    def reply(self):
        with self._socket, HTTPResponse(self._socket) as reply:
            reply.begin()
            return reply.status, reply.read()

    def close(self):
        self._socket.close()


@contextmanager
def without_checks(server, slug):
    """Hundreds of reports would only keep the tests waiting, so the round's jobs are dropped."""
    server.suspend(worker := server.worker("short"))
    try:
        yield
    finally:
        runs = "SELECT s.id FROM @submission s JOIN @round r ON r.id = round_id WHERE slug = %s"
        server.rows(f"UPDATE @job SET state = 'done' WHERE {RUN_OF_JOB} IN ({runs}) RETURNING id", slug)
        worker.resume()


def assert_slow_uploads_count(server, *, meanwhile=lambda: None):
    """Two hundred begin, by form and by API. The deadline passes and the round closes. Then they end."""
    visitor, logins = server.script(), open_round(server, "slow", teams=200)
    silver = visitor.get(f"{server.url}/api/v1/releases/1/download/").content
    with without_checks(server, "slow"), ExitStack() as sockets:
        uploads = [Upload(server, "slow", login, silver, by_form=n % 2) for n, login in enumerate(logins)]
        for upload in uploads:
            sockets.callback(upload.close)
        eventually(lambda: server.value("SELECT count(*) FROM @transfer") == 200)
        now = datetime.now(UTC)
        server.rows("UPDATE @round SET deadline = %s WHERE slug = 'slow' RETURNING id", now)
        eventually(lambda: server.value("SELECT state FROM @round WHERE slug = 'slow'") == "closed")
        eventually(lambda: server.value("SELECT count(*) FROM @transfer WHERE heartbeat_at > %s", now) == 200)
        for path in ("/healthz", "/", "/rounds/demo-1/leaderboard/", "/api/v1/releases/1/download/"):
            assert visitor.get(server.url + path, timeout=PATIENCE).status_code == 200
        meanwhile()
        for upload in uploads:
            upload.send_rest()
        assert [upload.reply()[0] for upload in uploads] == [202, 302] * 100
    in_time = (
        "FROM @submission JOIN @round r ON r.id = round_id WHERE slug = 'slow' AND received_at < deadline"
    )
    assert server.value(f"SELECT count(DISTINCT team_id) {in_time}") == 200
    assert server.value("SELECT count(*) FROM @transfer") == 0
