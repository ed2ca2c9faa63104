"""Real processes on PostgreSQL and Redis, killed and starved at the worst moment."""

import hashlib
import json
import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
from celery import Celery

from tests import services
from tests.live.server import serving
from tests.services import PATIENCE, eventually

CONSENSUS = {"method": "consensus", "votes": "2", "agree": "nested", "boundary": "popular"}


class Site:
    """The demo: round demo-1 is closed, and demo-2 is open and scored against release 1."""

    def __init__(self, server, redis, files):
        self.server, self.redis, self.files = server, redis, files
        self.team, self.organise = server.script("demo-eager"), server.signed_in("demo-organiser")
        self.silver = self.team.get(f"{server.url}/api/v1/releases/1/download/").content
        self.uploads = f"{server.url}/api/v1/rounds/demo-2/submissions/"

    def rows(self, query, *values):
        with psycopg.connect(self.server.environment["DATABASE_URL"]) as connection:
            return connection.execute(query.replace("@", "assessment_"), values).fetchall()

    def value(self, query, *values):
        return self.rows(query, *values)[0][0]

    def settle(self):
        eventually(lambda: not self.rows("SELECT id FROM @job WHERE state NOT IN ('done', 'failed')"))

    def upload(self, name):
        reply = self.team.post(self.uploads, {"name": name}, files={"file": self.silver})
        assert reply.status_code == 202
        return reply.json()["id"]

    def is_scored_once(self, run):
        self.settle()
        scores = self.rows("SELECT scores FROM @report WHERE submission_id = %s", run)
        return [rows[0]["f1"] for (rows,) in scores] == [1]

    def has_failed_visibly(self, run):
        self.settle()
        shown = self.team.get(f"{self.server.url}/api/v1/submissions/{run}/").json()
        return (shown["state"], shown["slot_returned"]) == ("failed", True)

    def retry(self, run):
        job = self.value("SELECT id FROM @job WHERE state = 'failed' AND submission_id = %s", run)
        assert "queued again" in self.organise(f"/organise/jobs/{job}/retry/", {}).text

    def path(self, digest):
        return self.files / digest[:2] / digest

    @contextmanager
    def stalling(self, query):
        """Whoever reads the stored file that the query names will hang. Yields a function to kill them."""
        path = self.path(self.value(query))
        content = path.read_bytes()
        path.unlink()
        os.mkfifo(path)
        # Held open, so that a reader gets past opening it, and then waits for bytes.
        held = os.open(path, os.O_RDWR)

        def reader():
            for worker in self.server.children("celery"):
                with suppress(OSError, psutil.Error):
                    if any(link.readlink() == path for link in Path(f"/proc/{worker.pid}/fd").iterdir()):
                        return worker
            return None

        def kill():
            (worker := eventually(reader)).kill()
            eventually(lambda: not worker.is_running())

        try:
            yield kill
        finally:
            path.with_name("whole").write_bytes(content)
            path.with_name("whole").replace(path)
            os.close(held)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, redis = tmp_path_factory.mktemp("faults"), services.Redis()
    settings = {"CALBC_JOB_TIMEOUT": "4", "CALBC_SHARD_SIZE": "8", **services.production_stack(redis)}
    with serving(folder, "--demo", **settings) as server:
        yield Site(server, redis, folder / "data" / "files")


@pytest.fixture(autouse=True)
def _settled(site):
    site.settle()


CORPUS_IDS = "SELECT stored->>'ids' FROM @corpus"


def test_a_worker_is_killed_while_it_validates(site):
    with site.stalling(CORPUS_IDS) as kill:
        run = site.upload("validating")
        kill()
        assert site.value("SELECT state FROM @submission WHERE id = %s", run) == "pending"
    assert site.is_scored_once(run)


def test_a_worker_is_killed_while_it_scores(site):
    with site.stalling("SELECT stored->'shards'->>1 FROM @release WHERE id = 1") as kill:
        run = site.upload("scoring")
        kill()
        assert site.value("SELECT state FROM @submission WHERE id = %s", run) == "accepted"
    assert site.is_scored_once(run)


def test_a_worker_is_killed_while_it_builds_and_no_half_release_is_listed(site):
    organiser, url = site.server.script("demo-organiser"), f"{site.server.url}/api/v1/releases/"
    with site.stalling("SELECT stored->'shards'->>1 FROM @submission WHERE id = 1") as kill:
        site.organise("/organise/rounds/demo-1/build/", CONSENSUS)
        kill()
        assert site.rows("SELECT id FROM @job WHERE kind = 'build' AND release_id = 2 AND state = 'done'")
        assert [release["id"] for release in organiser.get(url).json()["results"]] == [1]
        assert organiser.get(f"{url}2/download/").status_code == 404
    site.settle()
    assert organiser.get(f"{url}2/download/").content == site.silver


def test_a_job_that_kills_its_worker_every_time_fails_visibly_and_returns_the_slot(site):
    with site.stalling(CORPUS_IDS) as kill:
        run = site.upload("poison")
        for _ in range(3):
            kill()
        assert site.has_failed_visibly(run)
    site.retry(run)
    assert site.is_scored_once(run)


def test_a_job_that_always_raises_fails_visibly_and_returns_the_slot(site):
    path = site.path(site.value(CORPUS_IDS))
    content = path.read_bytes()
    path.write_bytes(b"damaged")
    has_failed = site.has_failed_visibly(run := site.upload("raising"))
    path.write_bytes(content)
    assert has_failed
    assert site.value("SELECT attempts FROM @job WHERE submission_id = %s", run) == 3


def test_the_web_process_is_killed_during_an_upload(site):
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="cut.xml"\r\n\r\n' + site.silver
    url = urlsplit(site.uploads)
    head = (
        f"POST {url.path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Authorization: {site.team.headers['Authorization']}\r\n"
        f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {2 * len(body)}\r\n\r\n"
    )
    before = site.upload("before")
    with socket.create_connection(("127.0.0.1", url.port), PATIENCE) as connection:
        connection.sendall(head.encode() + body)
        eventually(lambda: site.rows("SELECT id FROM @transfer"))
        for process in site.server.children("gunicorn"):
            process.kill()
        with suppress(ConnectionResetError):
            assert connection.recv(12) == b""
    site.team.close()
    assert site.is_scored_once(before)
    assert site.is_scored_once(site.upload("cut"))
    assert site.value("SELECT count(*) FROM @submission WHERE name = 'cut'") == 1
    eventually(lambda: not site.rows("SELECT id FROM @transfer"))


def test_redis_restarts_empty(site):
    (worker,) = site.server.children("short")
    worker.suspend()
    queued = site.upload("queued in Redis")
    site.redis.kill()
    unsent = site.upload("sent while Redis is down")
    site.redis.start()
    worker.resume()
    assert site.is_scored_once(queued)
    assert site.is_scored_once(unsent)


def test_a_task_is_delivered_twice_and_to_two_workers(site):
    run = site.upload("twice")
    with Celery(broker=site.redis.url, set_as_current=False) as sender:

        def repeat():
            jobs = site.rows("SELECT id, state FROM @job WHERE submission_id = %s", run)
            for job, _ in jobs:
                for queue in ("short", "long"):
                    sender.send_task("calbc.run_job", [job], queue=queue)
            return all(state == "done" for _, state in jobs)

        eventually(repeat)
    assert site.is_scored_once(run)
    assert site.rows("SELECT DISTINCT attempts FROM @job WHERE submission_id = %s", run) == [(1,)]


def test_the_store_refuses_an_upload(site):
    contents = (site.silver + bytes(padding) for padding in range(1, 999))
    content = next(c for c in contents if not site.path(hashlib.sha256(c).hexdigest()).parent.exists())
    (obstacle := site.path(hashlib.sha256(content).hexdigest()).parent).touch()
    reply = site.team.post(site.uploads, {"name": "refused"}, files={"file": content})
    obstacle.unlink()
    assert (reply.status_code, reply.json()["code"]) == (503, "storage-unavailable")
    assert not site.rows("SELECT id FROM @submission WHERE name = 'refused'")


def test_the_disk_refuses_a_workers_writes(site):
    (worker,) = site.server.children("short")
    limit = worker.rlimit(resource.RLIMIT_FSIZE)
    worker.rlimit(resource.RLIMIT_FSIZE, (0, limit[1]))
    has_failed = site.has_failed_visibly(run := site.upload("no room"))
    worker.rlimit(resource.RLIMIT_FSIZE, limit)
    assert has_failed
    site.retry(run)
    assert site.is_scored_once(run)


_FIFTY_TOKENS = """
import json
from knox.models import AuthToken
from assessment.actions import teams
users = [User.objects.create(username=f"late{n}") for n in range(50)]
for user in users:
    teams.start_team(user, user.username)
print(json.dumps([AuthToken.objects.create(user)[1] for user in users]))
"""


def test_fifty_teams_upload_in_the_last_seconds(site):
    tokens = json.loads(site.server.command("manage", "shell", "-v0", "-c", _FIFTY_TOKENS).stdout)
    toml = 'title = "rush"\ncorpus = "Demo"\nreference = 1\ntotal_limit = 1'
    site.organise("/organise/new/", {"form": "toml"}, files={"toml-toml": toml})
    site.organise("/organise/rounds/rush/steps/open/", {})
    deadline = datetime.now(UTC) + timedelta(seconds=10)
    site.rows("UPDATE @round SET deadline = %s WHERE slug = 'rush' RETURNING id", deadline)

    def send(token, name):
        url, headers = site.uploads.replace("demo-2", "rush"), {"Authorization": f"Token {token}"}
        return site.server.script().post(url, {"name": name}, files={"file": site.silver}, headers=headers)

    # Each team also races itself for its only slot.
    with ThreadPoolExecutor(100) as pool:
        replies = list(pool.map(send, tokens * 2, ["one"] * 50 + ["other"] * 50))
    acknowledged = {reply.json()["id"]: reply.json()["team"] for reply in replies if reply.status_code == 202}
    refusals = {reply.json()["code"] for reply in replies if reply.status_code != 202}
    assert refusals <= {"quota-held", "total-quota", "deadline-passed"}
    assert len(set(acknowledged.values())) == len(acknowledged) > 0
    assert len(acknowledged) == 50 or "deadline-passed" in refusals

    eventually(lambda: site.value("SELECT state FROM @round WHERE slug = 'rush'") == "closed")
    assert send(tokens[0], "late").json()["code"] == "deadline-passed"
    assert all(map(site.is_scored_once, acknowledged))
    stored = site.rows("SELECT s.id FROM @submission s JOIN @round r ON r.id = round_id WHERE slug = 'rush'")
    assert {id for (id,) in stored} == set(acknowledged)


def test_after_all_that_every_file_is_whole(site):
    assert "no fault" in site.server.command("verify").stdout
