import pytest
from django.core.management import call_command
from django.test import Client
from django.utils.html import escape
from knox.models import AuthToken
from lxml import html

from assessment.actions import rounds
from assessment.models import Round, Team, User
from tests.builders import IL2
from tests.server.challenge import run_file

PASSWORDS = {"password1": "long and unusual", "password2": "long and unusual"}


def test_signing_up_makes_a_team_whose_name_nobody_else_can_take(db):
    Client().post("/accounts/signup/", {"username": "one", "team": "NER  lab", **PASSWORDS})
    reply = Client().post("/accounts/signup/", {"username": "two", "team": "ner LAB", **PASSWORDS})
    assert "A team has this name already" in reply.text
    assert list(User.objects.values_list("username", "team__name", "is_staff")) == [("one", "NER lab", False)]


def test_signing_up_twice_with_one_address_needs_no_mail_server(db, settings):
    settings.EMAIL_BACKEND = "no.such.Backend"
    for name in ("one", "two"):
        form = {"username": name, "team": name, "email": "lab@example.org", **PASSWORDS}
        reply = Client().post("/accounts/signup/", form)
    assert (reply.status_code, Team.objects.count()) == (200, 1)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(challenge):
    client = challenge.client("alpha")
    token = html.fromstring(client.post("/accounts/").text).get_element_by_id("new-token").text
    script, url = Client(headers={"Authorization": f"Token {token}"}), "/api/v1/rounds/r-1/submissions/"
    assert token not in client.get("/accounts/").text + str(AuthToken.objects.values().get())
    challenge.client("beta").post("/accounts/", {"revoke": AuthToken.objects.get().token_key})
    assert script.get(url).status_code == 200
    client.post("/accounts/", {"revoke": AuthToken.objects.get().token_key})
    assert script.get(url).status_code == 401


def test_users_text_stays_text_on_every_page(challenge):
    markup = '<i>"x"</i>'
    Round.objects.update(title=markup, description=markup)
    run = challenge.submit(markup, run_file(IL2), markup)
    rejected = challenge.submit(markup, f"1|t|{markup}")
    challenge.close_with_two_runs()
    release = challenge.publish()
    rows = [challenge.round, run, rejected, release, run.reports.get()]
    in_admin = [f"/admin/assessment/{row._meta.model_name}/{row.pk}/change/" for row in rows[:4]]
    for url in ["/", "/releases/", *(row.get_absolute_url() for row in rows), *in_admin]:
        page = challenge.client("organiser").get(url).text
        assert (escape(markup) in page, "<i>" in page) == (True, False), url


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"groups": "PRGE, 1x"}, "cannot name a group"),
        ({"labels": "nonsense"}, "LABEL=GROUP"),
        ({"labels": "organ=ANAT"}, "Add ANAT to the groups"),
    ],
)
def test_a_round_with_bad_settings_is_not_saved(challenge, fields, message):
    form = {"title": "New", "slug": "new", "corpus": challenge.corpus.pk, "groups": "PRGE", **fields}
    assert message in challenge.client("organiser").post("/admin/assessment/round/add/", form).text
    assert Round.objects.count() == 1


def test_how_uploads_are_read_is_fixed_once_the_round_opens(challenge):
    rounds.close_round(challenge.round)
    url = f"/admin/assessment/round/{challenge.round.pk}/change/"
    challenge.client("organiser").post(url, {"title": "Renamed", "groups": "DISO"})
    assert Round.objects.values_list("title", "groups", "trim").get() == (
        "Renamed",
        challenge.round.groups,
        True,
    )


def test_the_openapi_schema_is_valid_and_has_the_contracts_routes(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    paths = Client().get("/api/v1/schema/", {"format": "json"}).json()["paths"]
    wanted = [
        "rounds/",
        "rounds/{slug}/submissions/",
        "submissions/{id}/",
        "submissions/{id}/report/",
        "releases/",
    ]
    assert {f"/api/v1/{path}" for path in wanted} <= set(paths)


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes" in capsys.readouterr().out
