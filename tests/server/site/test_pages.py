from django.core.management import call_command
from django.test import Client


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
