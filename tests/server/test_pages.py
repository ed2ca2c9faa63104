import pytest
from django.core.management import call_command
from django.test import Client

from assessment.actions import rounds
from assessment.models import Round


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
    rounds.close_round(challenge.round, by=None)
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
