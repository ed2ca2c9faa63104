"""The admin's pages for accounts and teams."""

import pytest
from django.test import Client

from assessment.accounts import teams
from assessment.models import Entry, Team, User
from tests.server.accounts.test_people import PASSWORDS
from tests.server.challenge import ANY_RUN

ROLES = ("is_active", "is_staff", "is_superuser")
CONFIRMED = {"post": "yes"}


@pytest.fixture
def chief(db):
    return User.objects.create_superuser("chief", password="x")


@pytest.fixture
def admin(chief):
    (client := Client()).force_login(chief)
    return client


def url(row, page):
    return f"/admin/assessment/{row._meta.model_name}/{row.pk}/{page}/"


@pytest.mark.parametrize("step", [*ROLES, "password", "delete"])
def test_the_last_organiser_keeps_their_access_until_there_is_another(admin, chief, step):
    def take_step():
        if step in ROLES:
            kept = {role: "on" for role in ROLES if role != step}
            return admin.post(url(chief, "change"), {"username": "chief", **kept})
        return admin.post(url(chief, step), CONFIRMED | {"usable_password": "false", "unset-password": ""})

    User.objects.create_superuser("gone", password="x", is_active=False)
    assert "the last organiser" in take_step().text
    assert admin.get("/admin/assessment/user/").status_code == 200
    User.objects.create_superuser("deputy", password="x")
    assert take_step().status_code == 302
    assert not User.objects.filter(password=chief.password, **dict.fromkeys(ROLES, True)).exists()


def test_accounts_cannot_be_deleted_in_bulk(admin, chief):
    admin.post(
        "/admin/assessment/user/", {"action": "delete_selected", "_selected_action": chief.pk} | CONFIRMED
    )
    assert User.objects.get() == chief


def test_a_username_in_other_capitals_is_refused(admin):
    other = User.objects.create_user("bob")
    User.objects.create_user("émile")
    for page in ("/admin/assessment/user/add/", url(other, "change")):
        assert "has this username already" in admin.post(page, {"username": "Émile", **PASSWORDS}).text
    assert admin.post(url(other, "change"), {"username": "Bob"}).status_code == 302
    assert set(User.objects.values_list("username", flat=True)) == {"chief", "émile", "Bob"}


def test_no_account_joins_a_seed_team(seeded, admin):
    user = seeded.member("alpha")
    form = {"username": user.username, "team": Team.objects.get(is_seed=True).pk}
    assert "Select a valid choice" in admin.post(url(user, "change"), form).text
    assert User.objects.get(pk=user.pk).team.name == "alpha"


def test_a_team_with_an_approval_or_runs_is_not_deleted(challenge, admin):
    teams.decide(challenge.round, approved := Team.objects.create(name="approved"), True, by=None)
    run = challenge.submit("alpha", ANY_RUN)
    teams.remove_member(run.user, by=None)
    assert "Its approval in Round 1" in admin.post(url(approved, "delete"), CONFIRMED).text
    assert "alpha/run" in admin.post(url(run.team, "delete"), CONFIRMED).text
    assert (Team.objects.count(), Entry.objects.count()) == (2, 1)
    teams.decide(challenge.round, approved, False, by=None)
    admin.post(url(approved, "delete"), CONFIRMED)
    assert Team.objects.get() == run.team


def test_deleting_an_account_says_that_its_runs_stay(challenge, admin):
    run = challenge.submit("alpha", ANY_RUN)
    assert "The runs stay with their team" in admin.get(url(run.user, "delete")).text
    admin.post(url(run.user, "delete"), CONFIRMED)
    run.refresh_from_db()
    assert (run.user, run.counts) == (None, True)
