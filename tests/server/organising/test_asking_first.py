"""What cannot be undone says what it will do, and asks."""

from datetime import timedelta

import pytest
from django.utils import timezone

from assessment.models import AuditEntry, Round, User
from assessment.organising import actions as organising
from assessment.submissions import exclusions
from tests.builders import IL2
from tests.server.challenge import agreed, confirm, form_on, plan_of, pressed, run_file, work

BASE = "/organise/rounds/r-1"


def state():
    return list(Round.objects.values()), list(AuditEntry.objects.values())


def test_each_step_that_cannot_be_undone_changes_nothing_until_it_is_confirmed(start):
    challenge = start(draft=True, public_documents=1, blind=True)
    client = challenge.client("organiser")

    def asks(url, words):
        before = state()
        asked = pressed(client, url)
        assert words in plan_of(asked)
        assert state() == before
        assert confirm(client, asked).status_code == 302
        assert state() != before
        work(challenge.round)

    asks(f"{BASE}/steps/open/", "scored on the last 2 documents")
    challenge.close_with_two_runs()
    asks(
        f"/organise/releases/{challenge.build().pk}/publish/", "published as silver standard 1, with 3 spans"
    )
    asks(f"{BASE}/steps/unblind/", "Teams see their scores")
    asks(f"{BASE}/steps/next/", "can see “Round 2”")
    organising.close_round(Round.objects.first(), by=None)
    asks(f"{BASE}/steps/reveal/", "download with 3 documents, and not 1 as now")


def test_a_bare_post_is_stopped_before_answers_get_out(start):
    challenge = start(public_documents=1)
    client = challenge.client("organiser")
    challenge.close_with_two_runs()
    for url in (f"/organise/releases/{challenge.build().pk}/publish/", f"{BASE}/steps/reveal/"):
        assert "cannot be undone" in plan_of(client.post(url))


def test_a_plan_that_has_changed_since_it_was_shown_is_asked_again(challenge):
    challenge.close_with_two_runs()
    client, release = challenge.client("organiser"), challenge.build()
    asked = client.post(f"/organise/releases/{release.pk}/publish/")
    challenge.change(public=False)
    again = confirm(client, asked)
    work(release)
    assert "Something has changed" in plan_of(again) and not release.published_at


def test_a_deadline_in_the_past_asks_and_putting_it_right_opens_the_round_again(challenge):
    client, url = challenge.client("organiser"), f"{BASE}/settings/"
    asked = client.post(url, form_on(client, url) | {"deadline": "2020-03-15"})
    assert "the round closes at once" in plan_of(asked)
    assert Round.objects.get().deadline is None
    confirm(client, asked)
    organising.keep_time()
    assert Round.objects.get().state == "closed"
    asked = client.post(url, form_on(client, url) | {"deadline": "2120-03-15"})
    assert "It opens again now" in plan_of(asked)
    confirm(client, asked)
    assert Round.objects.get().state == "open"


def test_a_round_that_was_closed_by_hand_is_said_to_stay_closed(start):
    challenge = start(deadline=timezone.now() + timedelta(days=1))
    client, url = challenge.client("organiser"), f"{BASE}/settings/"
    asked = pressed(client, f"{BASE}/steps/close/")
    assert "were told that they can upload until" in plan_of(asked)
    confirm(client, asked)
    assert "stays closed" in plan_of(client.post(url, form_on(client, url) | {"deadline": "2120-03-15"}))


def test_publishing_a_correction_names_an_excluded_run_that_voted(challenge):
    alpha, _ = challenge.close_with_two_runs()
    client, release = challenge.client("organiser"), challenge.publish()
    exclusions.exclude(alpha, "Spam", by=None)
    correction = challenge.correct(release, run_file((5, 9)))
    assert "alpha/run is excluded now" in plan_of(client.post(f"/organise/releases/{correction.pk}/publish/"))


@pytest.mark.parametrize(
    "page", ["round/{round}/delete", "round/{round}/change", "gold/{gold}/delete", "round/add"]
)
def test_the_admin_takes_no_step_of_a_round(challenge, page):
    client, gold = challenge.client("organiser"), challenge.gold(run_file(IL2))
    User.objects.update(is_superuser=True)
    url = "/admin/assessment/" + page.format(round=challenge.round.pk, gold=gold.pk) + "/"
    assert agreed(client, url, {"post": "yes"}).status_code == 403
