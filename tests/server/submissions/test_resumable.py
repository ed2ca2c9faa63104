"""Uploads that can be resumed: the protocol, the deadline and the limits. tests/live breaks connections."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile

from assessment.models import Gold, ResumableUpload, Submission, User
from assessment.organising import actions as organising
from assessment.submissions import resumable
from tests.builders import IL2
from tests.server.challenge import ANY_RUN, refused, run_file, work

UPLOADS, RUNS = "/api/v1/uploads/", "/api/v1/rounds/r-1/submissions/"
TUS = {"Tus-Resumable": "1.0.0"}
RUN = ANY_RUN.encode()
MIDNIGHT, MINUTE = datetime(2127, 3, 16, tzinfo=UTC), timedelta(minutes=1)


def create(client, size=None, rounds="r-1", file="run.xml", stated=None, **headers):
    pairs = {"filename": file, "rounds": rounds} | (stated or {})
    metadata = ",".join(
        f"{key} {base64.b64encode(text.encode()).decode()}".strip() for key, text in pairs.items()
    )
    own = {"Upload-Length": str(size or len(RUN)), "Upload-Metadata": metadata}
    return client.post(UPLOADS, headers=TUS | own | headers)


def patch(client, url, start=0, end=None, content=RUN, type="application/offset+octet-stream"):
    return client.patch(url, content[start:end], type, headers=TUS | {"Upload-Offset": str(start)})


def naming(url):
    return SimpleUploadedFile("run.xml", url.encode(), "application/vnd.calbc.upload")


def submit(client, url, **form):
    return client.post(RUNS, {"file": naming(url), **form})


def outcome(reply):
    return reply.status_code, reply.json()["code"]


@pytest.fixture
def alpha(clock, challenge):
    return challenge.client("alpha")


@pytest.fixture
def clock():
    with time_machine.travel(MIDNIGHT - MINUTE, tick=False) as traveller:
        yield traveller


@pytest.fixture
def chunks(challenge, settings):
    return lambda: list(settings.MEDIA_ROOT.glob("parts/*"))


def test_chunks_add_up_to_one_submission_however_often_they_are_sent(challenge, alpha, chunks, tmp_path):
    assert alpha.options(UPLOADS)["Tus-Extension"] == "creation,expiration,termination"
    url = (created := create(alpha))["Location"]
    assert (created.status_code, created["Upload-Expires"]) == (201, "Sun, 16 Mar 2127 23:59:00 GMT")
    assert patch(alpha, url, 0, 100)["Upload-Offset"] == "100"
    for start in (0, 50, 101):
        assert outcome(patch(alpha, url, start)) == (409, "wrong-offset")
    assert outcome(patch(alpha, url, 100, content=RUN + b" ")) == (413, "too-large")
    assert patch(alpha, url, 100, type="text/xml").status_code == 415
    assert outcome(submit(alpha, url)) == (409, "upload-unfinished")
    head = alpha.head(url, headers=TUS)
    assert (head["Upload-Offset"], head["Upload-Length"]) == ("100", str(len(RUN)))
    assert (head["Cache-Control"], head["Upload-Metadata"][:21]) == ("no-store", "filename cnVuLnhtbA==")

    # Another request that read the row at the same time, and ends later.
    slower = ResumableUpload.objects.get()
    assert patch(alpha, url, 100).status_code == 204
    (tmp_path / "other").write_bytes(b"other bytes")
    with refused("wrong-offset"):
        resumable.append(slower, tmp_path / "other")
    assert len(chunks()) == 2

    beta = challenge.client("beta")
    assert (patch(beta, url).status_code, outcome(submit(beta, url))) == (404, (409, "upload-gone"))
    first, again = (submit(alpha, url).json() for _ in range(2))
    assert (again["id"], first["sha256"]) == (Submission.objects.get().pk, hashlib.sha256(RUN).hexdigest())
    assert alpha.post(url, headers=TUS | {"X-HTTP-Method-Override": "DELETE"}).status_code == 204
    assert (chunks(), alpha.head(url, headers=TUS).status_code) == ([], 404)


def test_refusals_come_before_any_byte_is_sent(challenge, alpha, settings):
    assert outcome(create(alpha, **{"Tus-Resumable": "0.2.2"})) == (412, "tus-version")
    for header, text in (
        ("Length", "-1"),
        ("Metadata", "name ?"),
        ("Metadata", "a,a"),
        ("Metadata", "é YQ=="),
    ):
        assert outcome(create(alpha, **{f"Upload-{header}": text})) == (400, "bad-header")
    assert outcome(create(alpha, settings.MAX_UPLOAD_BYTES + 1)) == (413, "too-large")
    assert create(challenge.client("visitor")).status_code == 401
    for slug in ("", "r-2", "\0"):
        assert outcome(create(alpha, rounds=slug)) == (409, "unknown-round")
    challenge.change(total_limit=1)
    challenge.send("alpha", ANY_RUN)
    assert outcome(create(alpha)) == (409, "quota-held")
    challenge.step(organising.close_round)
    assert outcome(create(alpha)) == (409, "round-not-open")
    settings.UPLOADS_PER_HOUR = 1
    assert outcome(create(alpha)) == (429, "too-many-attempts")
    assert not ResumableUpload.objects.exists()


def test_a_round_waits_for_a_broken_upload_for_a_short_break_and_no_longer(challenge, alpha, clock, chunks):
    challenge.change(deadline=MIDNIGHT)
    resumed, abandoned = (create(alpha, file=file)["Location"] for file in ("run.xml", "other.xml"))
    for url in (resumed, abandoned):
        patch(alpha, url, 0, 100)
    clock.shift(4 * MINUTE)
    organising.keep_time()
    assert outcome(create(alpha)) == (409, "deadline-passed")
    assert all(
        words in alpha.get("/rounds/r-1/").text for words in ("run.xml is not submitted", "Upload for")
    )
    patch(alpha, resumed, 100)
    page = alpha.post("/rounds/r-1/", {"file": naming(resumed)}, follow=True)
    work(run := Submission.objects.get())
    assert (run.received_at, run.counts, "sent this file before" in page.text) == (
        MIDNIGHT - MINUTE,
        True,
        False,
    )
    assert outcome(submit(alpha, resumed, name="second")) == (409, "deadline-passed")

    patch(alpha, abandoned, 100)
    with refused("upload-arriving"):
        challenge.build(votes=1)
    clock.shift(5.5 * MINUTE)
    assert outcome(submit(alpha, abandoned, name="late")) == (409, "deadline-passed")
    assert len(challenge.build(votes=1).runs) == 1
    clock.shift(52 * MINUTE)
    assert alpha.head(abandoned, headers=TUS).status_code == 404
    clock.shift(60 * MINUTE)
    resumable.discard_expired()
    assert (chunks(), ResumableUpload.objects.count()) == ([], 0)


def test_uploads_that_are_opened_early_save_up_no_slots(challenge, alpha, clock):
    challenge.change(daily_limit=1, deadline=MIDNIGHT + 120 * MINUTE)
    urls = [create(alpha, file=f"{number}.xml")["Location"] for number in range(3)]
    for url in urls[:2]:
        patch(alpha, url)
    # Within the grace it is yesterday's upload, and there is only one of those.
    clock.shift(2 * MINUTE)
    assert submit(alpha, urls[0]).json()["received_at"] == "2127-03-15T23:59:00Z"
    assert outcome(submit(alpha, urls[1], name="second")) == (409, "quota-held")
    Submission.objects.update(slot_returned=True)
    # Later it is as good as an upload that begins when it goes on, also across the deadline.
    clock.shift(118 * MINUTE)
    patch(alpha, urls[2], 0, 100)
    clock.shift(3 * MINUTE)
    patch(alpha, urls[2], 100)
    assert submit(alpha, urls[2], name="third").json()["received_at"] == "2127-03-16T01:59:00Z"
    assert outcome(submit(alpha, urls[1], name="second")) == (409, "deadline-passed")


def test_a_team_cannot_fill_the_disk_with_chunks(challenge, alpha, clock, settings, chunks, monkeypatch):
    settings.MAX_UPLOAD_BYTES = 2 * len(RUN)
    colleague = challenge.client("visitor")
    colleague.force_login(User.objects.create(username="colleague", team=challenge.member("alpha").team))
    patch(alpha, oldest := create(alpha)["Location"], 0, 1)
    monkeypatch.setattr(resumable, "_SPARE_CHUNKS", 1)
    assert outcome(patch(alpha, oldest, 1)) == (409, "too-many-parts")
    clock.shift(MINUTE)
    newer = create(alpha)["Location"]
    assert outcome(create(colleague, 1)) == (409, "too-many-unfinished")
    clock.shift(10 * MINUTE)
    assert create(colleague, 1).status_code == 201
    assert ([upload["url"] for upload in alpha.get(UPLOADS).json()], chunks()) == ([newer], [])
    monkeypatch.setattr(resumable, "_UPLOADS_A_TEAM", 1)
    assert outcome(create(alpha, 1)) == (409, "too-many-unfinished")


def test_an_organisers_form_takes_an_upload_unless_its_chunks_are_lost(challenge, chunks):
    organiser, gold = challenge.client("organiser"), run_file(IL2).encode()
    patch(organiser, url := create(organiser, len(gold), rounds="")["Location"], content=gold)

    def send():
        form = {"form": "gold", "gold-role": "train", "gold-file": naming(url)}
        return organiser.post("/organise/rounds/r-1/files/", form)

    assert (send().status_code, Gold.objects.get().sha256) == (302, hashlib.sha256(gold).hexdigest())
    chunks()[0].unlink()
    assert ("Send the file again" in send().text, ResumableUpload.objects.count()) == (True, 0)
