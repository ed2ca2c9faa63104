"""`calbc submit`, `download` and `runs`, and the races that only a real server has."""

import gzip
import hashlib
import io
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from lxml import html
from tusclient.client import TusClient
from typer.testing import CliRunner

from calbc.cli import app
from tests.live.relay import unreliable
from tests.services import PATIENCE, eventually


@pytest.fixture(scope="module")
def organiser(server):
    return server.signed_in("demo-organiser")


@pytest.fixture(scope="module")
def team(server):
    return server.script("demo-steady")


@pytest.fixture
def calbc(server, team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = {
        "CALBC_TOKEN": team.headers["Authorization"].split()[1],
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }

    def run(line, url=server.url, **environment):
        return CliRunner().invoke(
            app, line, env=own | {"CALBC_SERVER": url} | environment, catch_exceptions=False
        )

    return run


@pytest.fixture
def new_round(server, organiser):
    script = server.script("demo-organiser")

    def opened(slug, settings=""):
        toml = f'title = "{slug}"\ncorpus = "Demo"\nreference = 1\n{settings}'
        organiser("/organise/new/", {"form": "toml"}, files={"toml-toml": toml})
        script.post(f"{server.url}/api/v1/organise/rounds/{slug}/open/").raise_for_status()

    return opened


def test_a_script_downloads_submits_chooses_and_withdraws(calbc, new_round):
    new_round("scripted", "total_limit = 3")
    names = [
        calbc(f"download {item} --round scripted").stdout.strip()
        for item in ("corpus", "sample", "reference")
    ]
    assert names == ["scripted-corpus.xml.gz", "scripted-sample.xml", "demo-1-silver-v1.xml.gz"]
    assert calbc(f"validate {names[1]} --corpus {names[0]}").exit_code == 0

    copy = json.loads(calbc(f"submit {names[2]} --round scripted --trained-on-silver --json").stdout)
    assert (copy["submission"]["trained_on_silver"], copy["report"]["scores"][-1]["f1"]) == (True, 1)
    printed = calbc(f"submit {names[1]} --round scripted --name few --groups prge").stdout
    assert all(words in printed for words in ("(few) is accepted", "SHA-256", "other-group", "Precision"))
    Path("bad.xml").write_text(Path(names[1]).read_text().replace("<PMID>", "<PMID>x"))
    rejected = calbc("submit bad.xml --round scripted")
    assert (rejected.exit_code, "[unknown-document] line" in rejected.stderr) == (1, True)

    id = copy["submission"]["id"]
    assert calbc(f"download report --id {id} --as html -o report.html").exit_code == 0
    assert "100.0" in Path("report.html").read_text()
    listed = json.loads(calbc(f"runs --round scripted --set-aside {id + 1} --withdraw {id} --json").stdout)
    assert [run["counts"] for run in listed["submissions"]] == [False] * 3
    assert "In all: 1." in calbc(f"runs --round scripted --count {id + 1}").stdout
    calbc("download results --round scripted --as csv")
    assert ",1,steady,few," in Path("scripted-results.csv").read_text()
    printed = calbc(f"submit {names[1]} --round scripted --name few").stdout
    assert f"It takes the place of upload {id + 1} (few), which no longer counts." in printed


def test_mistakes_get_a_message_and_lose_nothing(calbc):
    Path("demo-2-corpus.xml.gz").write_text("mine")
    for line, environment, message in (
        ("download corpus --round demo-2", {}, "exists already"),
        ("download release --round demo-2", {}, "no release yet"),
        ("download corpus --round nowhere", {}, "No Round"),
        ("runs --round demo-2", {"CALBC_TOKEN": "wrong"}, "CALBC_TOKEN"),
        ("submit demo-2-corpus.xml.gz --round demo-1", {}, "[round-not-open]"),
        ("submit demo-2-corpus.xml.gz --round demo-2 --groups ANAT", {}, "[unknown-group]"),
    ):
        result = calbc(line, **environment)
        assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_lost_reply_costs_neither_a_slot_nor_a_second_upload(server, calbc, new_round):
    new_round("lossy", "total_limit = 1")
    calbc("download sample --round lossy -o run.xml")
    with unreliable(server.url, b"POST", after=0) as (url, sent):
        result = calbc("submit run.xml --round lossy", url)
    assert (result.exit_code, "Trying again" in result.stderr, sent.count(b"POST /")) == (0, True, 1)


def padded(calbc, size):
    """A valid run of about this size, and its digest."""
    calbc("download sample --round demo-2 -o run.xml")
    with Path("run.xml").open("ab") as file:
        file.writelines(b"<!-- %1014d -->\n" % line for line in range(size // 1024))
    return hashlib.sha256(Path("run.xml").read_bytes()).hexdigest()


def test_an_upload_goes_on_where_it_broke_off_also_in_a_later_call_after_the_deadline(
    server, team, calbc, new_round
):
    new_round("broken", "total_limit = 1")
    digest = padded(calbc, 10 * 2**20)
    with unreliable(server.url, b"PATCH", after=2**19, in_request=True) as (url, _):
        assert calbc("submit run.xml --round broken --retries 0", url).exit_code == 1
    have = eventually(lambda: server.value('SELECT max("offset") FROM @resumableupload'))
    server.rows("UPDATE @round SET deadline = %s WHERE slug = 'broken' RETURNING id", datetime.now(UTC))
    with unreliable(server.url, b"PATCH", after=2**20, in_request=True) as (url, sent):
        result = calbc("submit run.xml --round broken --no-wait --json", url)
    assert f"Resuming run.xml after {have:,} of" in result.stderr
    assert json.loads(result.stdout)["submission"]["sha256"] == digest
    offsets = list(map(int, re.findall(rb"Upload-Offset: (\d+)", sent)))
    assert (offsets[0], offsets[1] > have + 2**19, len(sent) < 10 * 2**20) == (have, True, True)
    assert team.get(f"{server.url}/api/v1/uploads/").json() == []


def test_a_resumed_upload_whose_last_reply_is_lost_is_one_submission(server, team, calbc, new_round):
    for slug in ("lost", "lost-too"):
        new_round(slug, 'total_limit = 1\n[challenge]\nslug = "losing"\ntitle = "Losing"')
    padded(calbc, 2**17)
    with unreliable(server.url, b"POST /api/v1/challenges/", after=0) as (url, sent):
        result = calbc("submit run.xml --round lost --also lost-too --no-wait --json", url)
    assert [own["submission"]["round"] for own in json.loads(result.stdout)] == ["lost-too", "lost"]
    assert (sent.count(b"PATCH /"), sent.count(b"DELETE /")) == (1, 1)
    assert team.get(f"{server.url}/api/v1/rounds/lost/submissions/").json()["count"] == 1


def test_the_official_tus_client_and_requests_that_race_it_make_one_whole_file(
    server, team, calbc, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest, content = padded(calbc, 2**18), Path("run.xml").read_bytes()
    tus = TusClient(f"{server.url}/api/v1/uploads/", {"Authorization": team.headers["Authorization"]})
    first = tus.uploader(file_stream=io.BytesIO(content), chunk_size=1000, metadata={"rounds": "demo-2"})
    first.upload(stop_at=2000)

    def race(end):
        headers = first.get_headers() | {
            "Upload-Offset": "2000",
            "Content-Type": "application/offset+octet-stream",
        }
        return server.script().patch(first.url, content[2000:end], headers=headers).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(race, range(100_000, 160_000, 10_000))) == [204] + [409] * 5
    tus.uploader(file_stream=io.BytesIO(content), url=first.url).upload()
    file = ("tus.xml", first.url, "application/vnd.calbc.upload")
    run = team.post(f"{server.url}/api/v1/rounds/demo-2/submissions/", files={"file": file})
    assert run.json()["sha256"] == digest
    assert team.delete(first.url, headers=first.get_headers()).status_code == 204


def test_an_organisers_large_file_is_resumed_too(server, calbc):
    padded(calbc, 2**20)
    handout = '[[handouts]]\nname = "Large"\nfile = "run.xml"'
    Path("round.toml").write_text(f'title = "handing"\ncorpus = "Demo"\n{handout}')
    token = server.script("demo-organiser").headers["Authorization"].split()[1]
    with unreliable(server.url, b"PATCH", after=2**19, in_request=True) as (url, _):
        result = calbc("organise create round.toml", url, CALBC_TOKEN=token)
    assert (result.exit_code, "Resuming run.xml" in result.stderr) == (0, True), result.stderr
    assert server.value("SELECT size FROM @handout WHERE name = 'Large'") == Path("run.xml").stat().st_size


def test_an_organiser_runs_a_review_by_script(server, calbc):
    script = server.script("demo-organiser")
    token = {"CALBC_TOKEN": script.headers["Authorization"].split()[1]}
    assert "of the audit's 25 sentences" in calbc("organise review demo-1 --audit-size 25", **token).stdout
    assert "judge annotations" in script.get(calbc("organise invite demo-1", **token).stdout.strip()).text
    verdict = {"start": 0, "end": 9, "group": "SPE", "is_right": False}
    script.post(
        f"{server.url}/api/v1/reviews/demo-1/answers/", json={"document": "demo1", "verdicts": [verdict]}
    ).raise_for_status()
    assert "To publish it" in calbc("organise amend 1", **token).stdout


def test_a_download_goes_on_where_it_broke_off(server, calbc):
    with unreliable(server.url, b"GET /api/v1/releases/1/download/", after=2000) as (url, sent):
        assert calbc("download release --id 1 -o silver.gz --retries 0", url).exit_code == 1
        (part,) = Path().iterdir()
        have = part.stat().st_size
        assert calbc("download release --id 1 -o silver.gz", url).exit_code == 0
    assert f"Range: bytes={have}-".encode() in sent
    assert gzip.decompress(Path("silver.gz").read_bytes()).endswith(b"</PubmedArticleSet>\n")
    assert list(Path().iterdir()) == [Path("silver.gz")]


def test_of_members_who_upload_at_once_exactly_one_gets_the_last_slot(server, team, new_round):
    new_round("race", "total_limit = 1")
    members = [team, server.script("demo-steady")]
    content = team.get(f"{server.url}/api/v1/rounds/race/sample/").content

    def send(number):
        url = f"{server.url}/api/v1/rounds/race/submissions/"
        return members[number % 2].post(url, {"name": f"run {number}"}, files={"file": content}).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(send, range(8))) == [202] + [409] * 7


def test_an_upload_that_straddles_the_deadline_counts_and_the_next_is_refused(server, team, calbc, new_round):
    calbc("download sample --round demo-2 -o run.xml")
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="slow.xml"\r\n\r\n'
    body, url = head + Path("run.xml").read_bytes() + b"\r\n--x--\r\n", f"{server.url}/api/v1/rounds/brief/"
    request = (
        f"POST {urlsplit(url).path}submissions/ HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Content-Length: {len(body)}\r\nAuthorization: {team.headers['Authorization']}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
    )
    new_round("brief", f"deadline = {(datetime.now(UTC) + timedelta(seconds=8)).isoformat()}")
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), PATIENCE) as connection:
        connection.sendall(request.encode() + body[:100])
        eventually(lambda: team.get(url).json()["state"] == "closed")
        connection.sendall(body[100:])
        assert connection.recv(12) == b"HTTP/1.1 202"
    late = calbc("submit run.xml --round brief")
    assert (late.exit_code, "[deadline-passed]" in late.stderr) == (1, True)


def test_the_dashboard_sees_the_real_workers(organiser):
    def states():
        return html.fromstring(organiser("/organise/", {}).text).xpath(
            "//*[@id='health']//td[2]/span[1]/text()"
        )

    assert eventually(lambda: states() == ["1 alive"] * 4)
