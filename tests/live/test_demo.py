import gzip
import hashlib
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from tests.live.server import serving
from tests.services import PATIENCE, eventually


@pytest.fixture(scope="module")
def team(server):
    return server.script("demo-eager")


@pytest.fixture(scope="module")
def silver(server):
    (release,) = server.script().get(f"{server.url}/api/v1/releases/").json()["results"]
    content = server.script().get(release["download_url"]).content
    assert hashlib.sha256(content).hexdigest() == release["sha256"]
    return content


def submit(server, team, content, name):
    url = f"{server.url}/api/v1/rounds/demo-2/submissions/"
    reply = team.post(url, {"name": name}, files={"file": content})
    assert reply.status_code == 202
    return reply.json()


def exact_f(team, submission):
    return eventually(lambda: team.get(submission["report_url"])).json()["scores"][0]["f1"]


def test_the_demo_ends_with_the_next_round_open_and_says_that_it_is_simulated(server):
    rounds = server.script().get(f"{server.url}/api/v1/rounds/").json()["results"]
    assert [(round["slug"], round["state"]) for round in rounds[-2:]] == [
        ("demo-2", "open"),
        ("demo-1", "closed"),
    ]
    assert "simulated" in rounds[-1]["description"]
    assert "simulated" in server.output


def test_it_listens_on_loopback_only(server):
    sockets = [found for child in server.children() for found in child.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_script_uploads_and_gets_its_report(server, team, silver):
    assert exact_f(team, submit(server, team, silver, "copy")) == 1


def test_an_upload_that_stops_halfway_leaves_no_submission(server, team, silver):
    path = "/api/v1/rounds/demo-2/submissions/"
    before = team.get(server.url + path).json()["count"]
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="cut.xml"\r\n\r\n' + silver[:999]
    head = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {team.headers['Authorization']}\r\n"
        f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {2 * len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), PATIENCE) as connection:
        connection.sendall(head.encode() + body)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(12) == b"HTTP/1.1 400"
    assert team.get(server.url + path).json()["count"] == before


def test_a_run_whose_worker_is_killed_is_scored_once(server, team, silver):
    # Its documents repeat, so that the worker is still reading when it is killed.
    head, _, rest = gzip.decompress(silver).partition(b"<PubmedArticleSet>")
    documents = rest.replace(b"</PubmedArticleSet>", b"")
    content = head + b"<PubmedArticleSet>" + documents * 1500 + b"</PubmedArticleSet>"
    worker = server.worker("short")
    submission = submit(server, team, content, "interrupted")
    eventually(lambda: any(file.path.endswith(submission["sha256"]) for file in worker.open_files()))
    worker.kill()
    assert exact_f(team, submission) == 1
    assert team.get(submission["url"]).json()["receipt"]["repeats"] > 0


def test_a_real_round_ends_with_a_report_for_each_run(tmp_path, real_data):
    round = real_data / "rounds" / "genes"
    lines = [line.split("\t") for line in (round / "expected" / "scores.tsv").read_text().splitlines()]
    with serving(tmp_path, "--demo", round, CALBC_SHARD_SIZE="200") as server:
        organiser = server.script("demo-organiser")
        runs = organiser.get(f"{server.url}/api/v1/rounds/genes-1/submissions/").json()["results"]
        found = [
            ["silver", f"{run['team']}/{run['name']}", *(str(score[name]) for name in lines[0][2:])]
            for run in runs
            for score in organiser.get(run["report_url"]).json()["scores"]
            if score["group"] != "all"
        ]
    assert sorted(found) == sorted(line for line in lines if line[0] == "silver")
