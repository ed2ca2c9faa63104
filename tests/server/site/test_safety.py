import gzip
import subprocess
import sys

import pytest
from django.core.cache import cache
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.test.utils import CaptureQueriesContext

from assessment.models import Release, Submission
from assessment.organising import actions as organising
from tests.builders import IL2, STAT5, iexml
from tests.live.server import outside_environment
from tests.server.challenge import ANY_RUN, run_file, table_of, text_of, uploaded, work
from tests.server.routes import READ, rows_of

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def test_logins_and_sign_ups_are_rate_limited(db):
    # A test that commits leaves its attempts behind, since the cache is no model and is not flushed.
    cache.clear()
    wrong = [Client().post("/accounts/login/", {"login": "one", "password": "wrong"}) for _ in range(6)]
    assert ["Too many failed login attempts" in reply.text for reply in wrong] == [False] * 5 + [True]
    assert [Client().post("/accounts/signup/", {}).status_code for _ in range(21)] == [200] * 20 + [429]


def test_uploads_are_rate_limited_by_form_and_api_together(challenge, settings):
    settings.UPLOADS_PER_HOUR, client = 2, challenge.client("alpha")
    urls = ["/rounds/r-1/", "/api/v1/rounds/r-1/submissions/"] * 2
    replies = [client.post(url, {"file": uploaded(f"bad {n}")}) for n, url in enumerate(urls)]
    assert [reply.status_code for reply in replies] == [302, 202, 429, 429]
    assert int(replies[-1]["Retry-After"]) > 0
    assert challenge.client("beta").post(urls[1], {"file": uploaded(ANY_RUN)}).status_code == 202


def test_an_upload_from_another_site_is_refused(challenge):
    client = Client(enforce_csrf_checks=True)
    client.force_login(challenge.member("alpha"))
    for url in ("/rounds/r-1/", "/api/v1/rounds/r-1/submissions/"):
        assert client.post(url, {"file": uploaded(ANY_RUN)}).status_code == 403
    assert not Submission.objects.exists()


def test_no_page_allows_inline_scripts(challenge):
    for url in ("/", "/accounts/login/", "/api/v1/docs/", "/admin/", "/nowhere/"):
        header = challenge.client("organiser").get(url)["Content-Security-Policy"]
        policy = dict(directive.split(" ", 1) for directive in header.split("; "))
        assert (policy["default-src"], "script-src" in policy) == ("'self'", False)


def test_the_deployment_check_is_clean_in_production(tmp_path):
    production = {"CALBC_DATA_DIR": str(tmp_path), "CALBC_BEHIND_TLS_PROXY": "true"}
    command = [sys.executable, "-m", "calbc", "manage", "check", "--deploy"]
    done = subprocess.run(command, env=outside_environment() | production, capture_output=True, text=True)
    assert "no issues (0 silenced)" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "bomb",
    [
        lambda: f'<!DOCTYPE PubmedArticleSet [<!ENTITY e0 "x">{ENTITIES}]>{iexml("&e12;")}',
        lambda: iexml('<e id=":::PRGE">' * 5000 + "x" + "</e>" * 5000),
        lambda: gzip.compress(b"<PubmedArticleSet>") + gzip.compress(b" " * 2**24) * 4096,
        lambda: (
            "document\tstart\tend\tgroup\n"
            + "".join(f"1\t{a}\t{b}\tPRGE\n" for a in range(15) for b in range(16, 34))
        ),
    ],
    ids=["entities", "nesting", "expansion", "overlaps"],
)
def test_a_file_past_a_limit_is_rejected_with_a_reason(challenge, bomb):
    run = challenge.submit("alpha", bomb())
    assert run.state == "rejected"
    assert run.problems[0]["code"] in ("bad-xml", "too-large", "too-many-overlaps")


def test_no_pages_query_count_grows_with_teams_runs_or_releases(seeded):
    def counts(run):
        found = {}
        for who in ("alpha", "organiser"):
            client = seeded.client(who)
            rows = rows_of(run, seeded.reference)
            urls = {route: route.url(rows) for route in READ if route.name != "api:schema"}
            urls |= {name: f"/admin/assessment/{name}/" for name in ("submission", "job", "team", "release")}
            for page, url in urls.items():
                with CaptureQueriesContext(connection) as queries:
                    client.get(url)
                found[who, page] = len(queries)
        return found

    def add(teams):
        for team in teams:
            seeded.submit(team, run_file(IL2), team)
            seeded.submit("alpha", run_file(STAT5), team)
        seeded.step(organising.close_round)
        seeded.build()
        seeded.step(organising.open_round)

    run = seeded.submit("alpha", run_file(IL2))
    add(["beta"])
    few = counts(run)
    add(["gamma", "delta"])
    assert counts(run) == few


def test_a_whole_round_runs_on_a_storage_that_is_no_folder(start, settings):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    challenge = start()
    challenge.close_with_two_runs()
    url, client = f"/api/v1/releases/{challenge.publish().pk}/download/", challenge.client("visitor")
    assert text_of(client.get(url)).count("<e ") == 3
    assert client.get(url, headers={"Range": "bytes=5-9"}).getvalue() == client.get(url).getvalue()[5:10]
    assert not settings.MEDIA_ROOT.exists()


@pytest.mark.django_db(transaction=True)
def test_a_database_from_before_deadlines_and_leaderboards_opens(start):
    challenge = start()
    replaced = challenge.submit("alpha", ANY_RUN)
    run, _ = challenge.close_with_two_runs()
    release = challenge.publish()
    run.reports.update(examples={"documents": 2, "missed": [], "extra": []})
    # Going back drops all that the later migrations added.
    MigrationExecutor(connection).migrate([("assessment", "0002_cache_table")])
    (executor := MigrationExecutor(connection)).migrate(executor.loader.graph.leaf_nodes())
    client = challenge.client("alpha")
    assert [row[:3] for row in table_of(client.get("/rounds/r-1/leaderboard/"), "ranking")] == [
        ["1", "alpha You", "66.67"],
        ["2", "beta", "0.00"],
    ]
    assert client.get(f"/api/v1/submissions/{replaced.pk}/").json()["replaced"]
    assert client.get(f"/api/v1/releases/{release.pk}/").json()["sha256"] == release.sha256
    work()
    assert set(Release.objects.get().editions.get().files) == {"iexml", "spans"}
    for route in READ:
        if "alpha" in route.admits and route.keys != ("secret",):
            assert client.get(route.url(rows_of(run, release))).status_code == 200, route
