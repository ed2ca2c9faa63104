"""Every route, as the owner of a run, a rival, an organiser and a visitor."""

import pytest
from django.contrib import admin
from django.urls import reverse

from assessment.api.urls import urlpatterns as api_routes
from assessment.models import Round
from assessment.views.urls import urlpatterns as page_routes
from tests.builders import IL2
from tests.server.challenge import run_file

EVERYONE = {"alpha", "beta", "organiser", "visitor"}
MEMBERS, OWNER = EVERYONE - {"visitor"}, {"alpha", "organiser"}
# The row that a route takes, and who may see it in a public round with a published release.
ROUTES = {
    **dict.fromkeys(["home", "releases", "healthz", "api:schema", "api:docs"], (None, EVERYONE)),
    **dict.fromkeys(["api:round-list", "api:release-list"], (None, EVERYONE)),
    "account": (None, MEMBERS),
    **dict.fromkeys(["round", "api:round-detail", "api:round-corpus"], ("round", EVERYONE)),
    "api:round-submissions": ("round", MEMBERS),
    **dict.fromkeys(["release", "api:release-detail"], ("release", EVERYONE)),
    **dict.fromkeys(["api:release-download", "api:release-manifest"], ("release", EVERYONE)),
    **dict.fromkeys(["submission", "api:submission-detail"], ("submission", OWNER)),
    "api:submission-report": ("scored submission", OWNER),
    "report": ("report", OWNER),
}


def admitted(challenge, url):
    statuses = {who: challenge.client(who).get(url).status_code for who in EVERYONE}
    assert set(statuses.values()) <= {200, 302, 401, 403, 404}, url
    return {who for who, status in statuses.items() if status == 200}


def test_the_table_has_every_route():
    assert set(ROUTES) == {route.name for route in page_routes} | {
        f"api:{route.name}" for route in api_routes
    }


@pytest.mark.parametrize("state", ["public", "private", "unpublished"])
def test_who_sees_each_route(challenge, state):
    run, _ = challenge.close_with_two_runs()
    release = challenge.build() if state == "unpublished" else challenge.publish()
    Round.objects.update(public=state != "private")
    keys = {"round": "r-1", "release": release.pk, "report": run.reports.get().pk}
    for name, (row, expected) in ROUTES.items():
        if state == "private" and row:
            expected = expected & MEMBERS
        if state == "unpublished" and row in ("release", "report", "scored submission"):
            expected = {"organiser"}
        assert admitted(challenge, reverse(name, args=[keys.get(row, run.pk)] if row else [])) == expected, (
            name
        )


def test_a_draft_is_for_organisers(challenge):
    Round.objects.update(state=Round.State.DRAFT)
    for name in ("round", "api:round-detail", "api:round-corpus"):
        assert admitted(challenge, reverse(name, args=["r-1"])) == {"organiser"}
    assert "Round 1" not in challenge.client("alpha").get("/").text


def test_lists_show_no_rivals_run_and_no_unpublished_score(challenge):
    run, _ = challenge.close_with_two_runs()
    challenge.build()
    for url in ("/rounds/r-1/", "/api/v1/rounds/r-1/submissions/"):
        assert "alpha" in challenge.client("alpha").get(url).text
        assert "alpha" not in challenge.client("beta").get(url).text
    for url in ("/rounds/r-1/", run.get_absolute_url()):
        assert "66.7" in challenge.client("organiser").get(url).text
        assert "66.7" not in challenge.client("alpha").get(url).text


def test_the_admin_and_the_gold_in_it_are_for_organisers(challenge):
    gold = challenge.gold(run_file(IL2))
    challenge.close_with_two_runs()
    challenge.publish()
    urls = [f"/admin/assessment/gold/{gold.pk}/file/", f"/admin/assessment/round/{challenge.round.pk}/build/"]
    for model in admin.site._registry:
        if (name := model._meta.model_name) != "user":
            urls += [
                f"/admin/assessment/{name}/",
                f"/admin/assessment/{name}/{model.objects.last().pk}/change/",
            ]
    for url in urls:
        assert admitted(challenge, url) == {"organiser"}, url
    assert admitted(challenge, "/admin/assessment/user/") == set(), "only superusers may make organisers"


def test_only_an_organisers_post_takes_a_step(challenge):
    url = f"/admin/assessment/round/{challenge.round.pk}/close/"
    challenge.client("alpha").post(url)
    challenge.client("organiser").get(url)
    assert Round.objects.get().state == "open"
    challenge.client("organiser").post(url)
    assert Round.objects.get().state == "closed"
