"""An unfinished upload must keep arriving after the deadline, can be cancelled, and gives way to a newer."""

import io
from datetime import timedelta

import httpx2
import pytest
import time_machine
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from assessment.models import AuditEntry, ResumableUpload, Round, Submission, User
from assessment.organising import actions as organising
from assessment.storage import chunks, store
from assessment.submissions import resumable, transfers
from calbc.client import Client
from calbc.replies import Failure
from harmonizer.core.corpus import no_progress
from tests.server.challenge import ANY_RUN, agreed, pressed, refused, uploaded, work
from tests.server.submissions.test_resumable import (
    MIDNIGHT,
    MINUTE,
    RUN,
    RUNS,
    UPLOADS,
    create,
    outcome,
    patch,
    submit,
)

LARGE = RUN + b" " * 2**21


@pytest.fixture
def clock(challenge):
    challenge.change(deadline=MIDNIGHT)
    with time_machine.travel(MIDNIGHT - MINUTE, tick=False) as traveller:
        yield traveller


@pytest.fixture
def alpha(challenge, clock):
    return challenge.client("alpha")


def minutes_survived(client, clock, urls, piece):
    """Each upload gets a piece a minute, for half an hour at most."""
    survived = [0] * len(urls)
    for minute in range(30):
        clock.shift(MINUTE)
        for number, url in enumerate(urls):
            survived[number] += patch(client, url, minute * piece, (minute + 1) * piece).status_code == 204
    return survived


def test_an_upload_that_keeps_arriving_counts_and_a_trickle_does_not(alpha, clock):
    steady, piece = create(alpha)["Location"], len(RUN) // 40
    assert minutes_survived(alpha, clock, [steady], piece) == [30]
    patch(alpha, steady, 30 * piece)
    assert submit(alpha, steady).json()["received_at"] == "2127-03-15T23:59:00Z"

    clock.move_to(MIDNIGHT - MINUTE)
    assert minutes_survived(alpha, clock, [create(alpha)["Location"]], 1) == [5]


@pytest.mark.parametrize("sent", [0, len(RUN) - 1, len(RUN)])
def test_an_idle_upload_neither_counts_nor_holds_up_a_build(challenge, alpha, clock, sent):
    challenge.submit("beta", ANY_RUN)
    patch(alpha, url := create(alpha)["Location"], 0, sent)
    clock.shift(5 * MINUTE + timedelta(seconds=1))
    organising.keep_time()
    if sent < len(RUN):
        assert "stopped for more than 5 minutes" in patch(alpha, url, sent).json()["detail"]
    assert submit(alpha, url).status_code == 409
    assert "is not submitted" not in alpha.get("/rounds/r-1/").text
    assert len(challenge.build(votes=1).runs) == 1


def test_before_the_deadline_a_long_break_does_no_harm(alpha, clock):
    clock.shift(-300 * MINUTE)
    patch(alpha, url := create(alpha)["Location"], 0, 100)
    clock.shift(300 * MINUTE)
    assert "is not submitted" in alpha.get("/rounds/r-1/").text
    patch(alpha, url, 100, 200)
    clock.shift(3 * MINUTE)
    patch(alpha, url, 200)
    assert submit(alpha, url).status_code == 202


def test_where_late_runs_are_scored_an_idle_upload_becomes_one_and_nothing_waits(challenge, alpha, clock):
    Round.objects.update(late_uploads=True)
    idle = create(alpha)["Location"]
    clock.shift(10 * MINUTE)
    organising.keep_time()
    late = create(alpha, file="late.xml")["Location"]
    for url in (idle, late):
        assert patch(alpha, url, 0, 100).status_code == 204
    assert not transfers.in_progress().exists()
    clock.shift(20 * MINUTE)
    for name, url in (("idle", idle), ("late", late)):
        patch(alpha, url, 100)
        assert submit(alpha, url, name=name).json()["received_at"] == "2127-03-16T00:29:00Z"


def test_no_more_uploads_go_on_than_can_count(challenge, alpha, clock):
    challenge.change(counted_runs=2)
    urls = [create(alpha)["Location"] for _ in range(3)]
    assert minutes_survived(alpha, clock, urls, len(RUN) // 40) == [30, 30, 5]


@pytest.mark.parametrize(
    ("seconds_by_read", "status"),
    [([60] * 30, 202), ([1, 280, 1, 1, 1, 1, 200], 202), ([1, 1, 600], 409), ([240] * 10, 409)],
    ids=["steady", "short breaks", "idle", "trickle"],
)
def test_a_plain_upload_must_keep_arriving_too(alpha, clock, settings, seconds_by_read, status):
    # The thread that beats for a live request does not follow this clock.
    settings.JOB_TIMEOUT_SECONDS = 3600
    pauses = iter(seconds_by_read)

    class Line(io.BytesIO):
        def read(self, size=-1):
            clock.shift(next(pauses, 0))
            return super().read(size)

    body = encode_multipart(BOUNDARY, {"file": uploaded(LARGE)})
    assert (
        alpha.generic("POST", RUNS, body, MULTIPART_CONTENT, **{"wsgi.input": Line(body)}).status_code
        == status
    )


def test_the_team_and_the_organiser_can_cancel_and_nobody_else(challenge, alpha, settings):
    challenge.submit("beta", ANY_RUN)
    colleague, organiser = challenge.client("visitor"), challenge.client("organiser")
    colleague.force_login(User.objects.create(username="colleague", team=challenge.member("alpha").team))
    first, second = (create(alpha).json() for _ in range(2))
    patch(alpha, first["url"], 0, 100)
    cancel_first, cancel_second = (
        f"/rounds/r-1/uploads/{upload['id']}/cancel/" for upload in (first, second)
    )
    pressed(challenge.client("beta"), cancel_first)
    assert cancel_first in colleague.get("/rounds/r-1/").text
    pressed(colleague, cancel_first)
    assert list(settings.MEDIA_ROOT.glob("parts/*")) == []

    challenge.step(organising.close_round)
    with refused("upload-arriving"):
        challenge.build(votes=1)
    assert "does not count" in pressed(organiser, cancel_second).text
    agreed(organiser, cancel_second)
    assert AuditEntry.objects.latest("pk").text == "Cancelled the unfinished upload “run.xml” of “alpha”."
    assert outcome(submit(alpha, second["url"])) == (409, "upload-cancelled")
    assert challenge.build(votes=1).state == "built"


@pytest.mark.parametrize(
    ("file", "stated", "is_replaced"),
    [
        ("run.xml", {}, True),
        ("run.xml.gz", {"name": ""}, True),
        ("other.xml", {"name": "run"}, True),
        ("run.xml", {"name": "another run"}, False),
        ("other.xml", {}, False),
    ],
)
def test_a_newer_upload_of_a_run_replaces_an_unfinished_one(challenge, alpha, file, stated, is_replaced):
    create(challenge.client("beta"))
    url = create(alpha, file=file, stated=stated)["Location"]
    alpha.post(RUNS, {"file": uploaded(ANY_RUN)})
    work()
    assert Submission.objects.get().name == "run"
    assert patch(alpha, url).status_code == (410 if is_replaced else 204)
    assert ("is not submitted" not in alpha.get("/rounds/r-1/").text) == is_replaced
    assert ResumableUpload.objects.get(user__team__name="beta").transfers.count() == 1


def test_a_replaced_upload_loses_its_parts_and_is_remembered_until_it_expires(alpha, clock, settings):
    clock.shift(-600 * MINUTE)
    patch(alpha, url := create(alpha)["Location"], 0, 100)
    alpha.post(RUNS, {"file": uploaded(ANY_RUN)})
    work()
    clock.shift(300 * MINUTE)
    resumable.discard_expired()
    assert list(settings.MEDIA_ROOT.glob("parts/*")) == []
    assert outcome(alpha.get(url)) == (410, "upload-cancelled")
    assert alpha.get(UPLOADS).json() == []
    clock.shift(600 * MINUTE)
    resumable.discard_expired()
    assert not ResumableUpload.objects.exists()


@pytest.mark.parametrize("method", ["PATCH", "POST"])
@pytest.mark.parametrize("breaks", [False, True])
def test_the_command_does_not_start_a_replaced_upload_again(alpha, tmp_path, method, breaks):
    def pass_on(request):
        if request.method == method and ResumableUpload.objects.filter(is_cancelled=False).exists():
            alpha.post(RUNS, {"file": uploaded(ANY_RUN)})
            work()
            if breaks:
                raise httpx2.ReadError("broken")
        headers = {name: value for name, value in request.headers.items() if name.startswith(("tus", "up"))}
        body, kind = request.read(), request.headers.get("Content-Type", "")
        reply = alpha.generic(request.method, request.url.path, body, kind, headers=headers)
        return httpx2.Response(reply.status_code, headers=dict(reply.items()), content=reply.content)

    client = Client("http://testserver", "", retries=2, warn=print)
    client._http = httpx2.Client(base_url=client._http.base_url, transport=httpx2.MockTransport(pass_on))
    (file := tmp_path / "run.xml").write_bytes(RUN + b" " * 2**16)
    with pytest.raises(Failure, match="cancelled"):
        client.submit("r-1", file, {"name": "run", "groups": [], "trained_on_silver": False}, no_progress)
    assert Submission.objects.get().counts


@pytest.mark.parametrize(("newer", "minutes"), [("<broken", 0), (ANY_RUN, 2)], ids=["rejected", "late"])
def test_a_file_that_cannot_count_replaces_no_upload(alpha, clock, newer, minutes):
    Round.objects.update(late_uploads=True)
    patch(alpha, url := create(alpha, size=len(RUN) + 1)["Location"], 0, 100)
    clock.shift(minutes * MINUTE)
    organising.keep_time()
    alpha.post(RUNS, {"file": uploaded(newer)})
    work()
    patch(alpha, url, 100, content=RUN + b" ")
    honest = submit(alpha, url).json()["id"]
    work()
    assert Submission.objects.get(counts=True).pk == honest


def test_a_late_run_counts_if_it_is_sent_again_in_the_reopened_round(alpha, clock):
    Round.objects.update(late_uploads=True)
    clock.shift(2 * MINUTE)
    organising.keep_time()
    late = alpha.post(RUNS, {"file": uploaded(ANY_RUN)}).json()["id"]
    work()
    assert alpha.post(RUNS, {"file": uploaded(ANY_RUN)}).json()["id"] == late
    Round.objects.update(state=Round.State.OPEN, closed_at=None, deadline=None)
    alpha.post(RUNS, {"file": uploaded(ANY_RUN)})
    work()
    assert Submission.objects.get(counts=True).pk != late


@pytest.mark.parametrize("failing", [(chunks, "keep"), (chunks, "join"), (store, "keep")])
def test_an_outage_of_the_store_is_not_the_teams_break(alpha, clock, monkeypatch, failing):
    def fail(*_):
        raise store.Unavailable("down")

    def finish():
        offset = alpha.get(url).json()["offset"]
        if offset < len(RUN) and (reply := patch(alpha, url, offset)).status_code != 204:
            return reply
        return submit(alpha, url)

    patch(alpha, url := create(alpha)["Location"], 0, 100)
    with monkeypatch.context() as outage:
        outage.setattr(*failing, fail)
        for _ in range(3):
            clock.shift(4 * MINUTE)
            assert finish().status_code == 503
    assert finish().json()["received_at"] == "2127-03-15T23:59:00Z"
