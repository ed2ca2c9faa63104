"""Names that differ only in case or Unicode form are one name, on every database."""

import json

import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test import Client

from assessment.maintenance import tables
from assessment.models import Submission, Team, User
from assessment.rounds.seed_runs import load_seed
from tests.server.accounts.test_people import sign_up
from tests.server.challenge import ANY_RUN, refused, uploaded

SPELLINGS = ["équipe", "ÉQUIPE", "E\u0301quipe", "É\uff51uipe"]
FIRST_SCHEMA = ("assessment", "0005_analyses")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_of_a_name_is_taken(challenge, spelling):
    sign_up("Équipe")
    assert "A team has this name already" in sign_up("two", team=spelling).text
    assert "has this username already" in sign_up(spelling, team="two").text
    assert "has this name already" in challenge.client("beta").post("/team/", {"pseudonym": spelling}).text
    with refused("has this name already"):
        load_seed(Submission(round=challenge.round), spelling, uploaded(ANY_RUN), by=None)
    with pytest.raises(CommandError, match="already taken"):
        call_command("createsuperuser", "--noinput", username="éQUIPE", email="")
    for row in (Team(name=spelling), User(username=spelling)):
        with pytest.raises(IntegrityError), transaction.atomic():
            row.save()


def test_a_pseudonym_is_taken_until_its_team_gives_it_up(challenge):
    alpha, beta = challenge.client("alpha"), challenge.client("beta")
    alpha.post("/team/", {"pseudonym": "Équipe"})
    assert "has this name already" in beta.post("/team/", {"pseudonym": "équipe"}).text
    assert "has this name already" in sign_up("one", team="équipe").text
    alpha.post("/team/", {"pseudonym": ""})
    beta.post("/team/", {"pseudonym": "équipe"})
    assert dict(Team.objects.values_list("name", "pseudonym")) == {"alpha": "", "beta": "équipe"}


def test_two_spellings_of_a_seed_system_share_one_vote(challenge):
    for system in ("Équipe", *SPELLINGS):
        load_seed(Submission(round=challenge.round), system, uploaded(ANY_RUN), by=None)
    assert [team.name for team in Team.objects.all()] == ["Équipe"]


def signed_in_as(login, password):
    (client := Client()).post("/accounts/login/", {"login": login, "password": password})
    return (
        User.objects.filter(pk=client.session.get("_auth_user_id")).values_list("username", flat=True).first()
    )


@pytest.mark.django_db(transaction=True)
def test_pairs_that_an_earlier_version_stored_are_restored_and_go_on_working():
    """The rows are those of a backup made on SQLite, which let such pairs in."""
    MigrationExecutor(connection).migrate([FIRST_SCHEMA])
    migrations = tables.applied_migrations()
    stored = {label: list(tables.lines(model)) for label, model in tables.models_at(migrations).items()}
    teams = [{"id": 1, "name": "Équipe", "pseudonym": "Ü"}, {"id": 2, "name": "équipe", "pseudonym": "ü"}]
    users = [
        {"id": id, "team_id": id, "username": name, "password": make_password(f"{name}'s")}
        for id, name in ((1, "alice"), (2, "Alice"))
    ]
    for label, rows in (("assessment.team", teams), ("assessment.user", users)):
        stored[label] = [json.dumps(row) for row in rows]
    try:
        tables.load(migrations, stored.get)
    finally:
        call_command("migrate", verbosity=0)

    assert list(Team.objects.order_by("id").values("id", "name", "pseudonym")) == teams
    assert [signed_in_as(name, f"{name}'s") for name in ("alice", "Alice")] == ["alice", "Alice"]
    assert [signed_in_as("ALICE", "alice's"), signed_in_as("Alice", "alice's")] == ["alice", None]
    for row in (*Team.objects.all(), *User.objects.all()):
        row.full_clean()
        row.save()
    first = Team.objects.get(id=1)
    first.name = "renamed"
    first.save()
    assert "A team has this name already" in sign_up("three", team="ÉQUIPE").text
