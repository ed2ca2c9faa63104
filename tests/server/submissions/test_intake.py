"""Whose files reach the disk, and what the server says when the disk is full."""

import shutil

import pytest
from django.core.files import uploadhandler
from django.db import connection
from django.test import Client

from assessment.models import Submission, Transfer, User
from assessment.organising import actions as organising
from tests.server.challenge import ANY_RUN, uploaded

API, FORM = "/api/v1/rounds/r-1/submissions/", "/rounds/r-1/"
LARGE = ANY_RUN + " " * 2**21


@pytest.fixture
def written(monkeypatch):
    """For each file that reached the disk, the number of transfers that its round was then waiting for."""
    found, create = [], uploadhandler.TemporaryUploadedFile

    def watched(*arguments):
        found.append(Transfer.objects.count())
        return create(*arguments)

    monkeypatch.setattr(uploadhandler, "TemporaryUploadedFile", watched)
    return found


@pytest.mark.parametrize("who", ["visitor", "alpha"])
def test_a_large_file_sent_to_a_page_that_takes_none_is_not_stored(challenge, written, who):
    for url in ("/accounts/login/", "/accounts/signup/", "/team/", "/api/v1/submissions/1/choose/"):
        assert challenge.client(who).post(url, {"file": uploaded(LARGE)}).status_code < 500
    assert written == []


@pytest.mark.parametrize("url", [API, FORM])
def test_a_large_upload_that_cannot_count_is_refused_unread(challenge, written, url):
    teamless = Client()
    teamless.force_login(User.objects.create(username="alone"))
    assert "in no team" in teamless.post(url, {"file": uploaded(LARGE)}).text
    challenge.step(organising.close_round)
    reply = challenge.client("alpha").post(url, {"file": uploaded(LARGE)})
    assert (reply.status_code, "not open for uploads" in reply.text) == (409, True)
    assert challenge.client("visitor").post(url, {"file": uploaded(LARGE)}).status_code != 202
    assert written == []


def test_a_large_upload_can_be_sent_again_after_the_round_has_closed(challenge, written):
    first = challenge.client("alpha").post(API, {"file": uploaded(LARGE)}).json()
    challenge.step(organising.close_round)
    assert challenge.client("alpha").post(API, {"file": uploaded(LARGE)}).json()["id"] == first["id"]
    assert written == [1, 0]


def test_the_round_waits_for_an_upload_to_the_api_from_a_browser(challenge, written):
    client = Client(enforce_csrf_checks=True)
    client.force_login(challenge.member("alpha"))
    client.cookies["csrftoken"] = "a" * 32
    replies = [
        client.post(API, {"file": uploaded(LARGE)}, headers={"X-CSRFToken": letter * 32}) for letter in "ba"
    ]
    assert ([reply.status_code for reply in replies], written) == ([403, 202], [1])


def test_the_health_check_fails_while_the_disk_is_full(challenge, monkeypatch):
    assert Client().get("/healthz").status_code == 200
    usage = shutil.disk_usage("/")._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    reply = Client().get("/healthz")
    assert (reply.status_code, reply.json()) == (503, {"status": "disk full"})


def test_an_upload_that_a_full_database_cannot_record_may_be_tried_again(challenge):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite shares the server's disk")
    full = connection.Database.connect(":memory:")
    full.execute("PRAGMA max_page_count = 1")

    def without_room(execute, sql, *rest):
        if sql.startswith('INSERT INTO "assessment_submission"'):
            with connection.wrap_database_errors:
                full.execute("CREATE TABLE one_too_many (id)")
        return execute(sql, *rest)

    client = challenge.client("alpha")
    with connection.execute_wrapper(without_room):
        reply = client.post(API, {"file": uploaded(ANY_RUN)})
    full.close()
    assert (reply.status_code, reply.json()["code"]) == (503, "storage-unavailable")
    assert not Submission.objects.exists()
