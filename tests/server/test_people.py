"""Accounts, teams, approval, consent and mail."""

import re
import socket
from datetime import timedelta

import pytest
import time_machine
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message
from django.test import Client
from django.utils import timezone
from knox.models import AuthToken
from lxml import html

from assessment.actions import rounds
from assessment.jobs import lifecycle
from assessment.models import Invitation, Job, Team, User
from tests.builders import IL2
from tests.server.challenge import ANY_RUN, refused, run_file, uploaded, work

PASSWORD = "long and unusual"
PASSWORDS = {"password1": PASSWORD, "password2": PASSWORD}


def sign_up(username, client=None, **fields):
    form = {"username": username, "team": username, "consent": "on", **PASSWORDS, **fields}
    return (client or Client()).post("/accounts/signup/", form)


def shown(reply, id):
    return html.fromstring(reply.text).get_element_by_id(id).text


def set_password(link):
    client = Client()
    client.post(
        client.get(link)["Location"], {"password1": "another odd one", "password2": "another odd one"}
    )


class Inbox(Message):
    def __init__(self):
        super().__init__()
        self.mails = []

    def handle_message(self, message):
        self.mails.append((message["To"], message.get_payload(decode=True).decode()))


@pytest.fixture
def mail_is_down(settings):
    """The port is ours and bound, and nothing listens on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = reserved.getsockname()
        settings.SENDS_MAIL, settings.SITE_URL = True, "https://challenge.example.org"
        settings.DEFAULT_FROM_EMAIL = "calbc@example.org"
        yield reserved


@pytest.fixture
def inbox(mail_is_down, settings):
    mail_is_down.close()
    server = Controller(found := Inbox(), settings.EMAIL_HOST, settings.EMAIL_PORT)
    server.start()
    yield found.mails
    server.stop()


def test_signing_up_records_consent_and_makes_a_team_whose_name_nobody_else_can_take(db):
    assert "This field is required" in sign_up("one", consent="").text
    sign_up("one", team="NER  lab")
    assert "A team has this name already" in sign_up("two", team="ner LAB").text
    assert list(User.objects.values_list("username", "team__name", "is_staff")) == [("one", "NER lab", False)]
    assert (Team.objects.get().consented_by, "released" in Team.objects.get().consent) == ("one", True)


def test_a_team_without_consent_cannot_upload_until_it_gives_it(challenge):
    client = challenge.client("alpha")
    Team.objects.update(consented_at=None)
    assert (
        client.post("/api/v1/rounds/r-1/submissions/", {"file": uploaded(ANY_RUN)}).json()["code"]
        == "no-consent"
    )
    client.post("/team/", {"consent": ""})
    assert client.post("/api/v1/rounds/r-1/submissions/", {"file": uploaded(ANY_RUN)}).status_code == 202


def test_an_invitation_lets_one_person_in_once(challenge):
    link = shown(challenge.client("alpha").post("/team/", {"invite": ""}), "invitation")
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    first, second = Client(), Client()
    for client, name in ((first, "first"), (second, "second")):
        assert "Join alpha" in client.get(link).text, name
    sign_up("first", first, team="", consent="")
    sign_up("second", second, team="", consent="")
    assert list(User.objects.filter(username__in=["first", "second"]).values_list("team__name")) == [
        ("alpha",)
    ]
    assert Client().get(link).status_code == 404


def test_an_invitation_expires_can_be_revoked_and_moves_nobody_who_has_uploaded(challenge):
    alpha, beta = challenge.client("alpha"), challenge.client("beta")
    link = shown(alpha.post("/team/", {"invite": ""}), "invitation")
    challenge.send("beta", ANY_RUN)
    assert "only an organiser can move you" in beta.post(link, follow=True).text
    with time_machine.travel(timezone.now() + timedelta(days=15)):
        assert Client().get(link).status_code == 404
    for client, status in ((beta, 200), (alpha, 404)):
        client.post("/team/", {"revoke": Invitation.objects.get().pk})
        assert Client().get(link).status_code == status


def test_a_removed_member_loses_the_teams_runs_and_can_start_another_team(challenge):
    run, client = challenge.submit("alpha", ANY_RUN), challenge.client("alpha")
    link = shown(client.post("/team/", {"invite": ""}), "invitation")
    challenge.client("organiser").post(f"/organise/rounds/r-1/teams/{run.team_id}/", {"remove": run.user_id})
    assert [client.get(url).status_code for url in (run.get_absolute_url(), link)] == [404, 404]
    client.post("/team/", {"team": "solo", "consent": "on"})
    assert User.objects.get(pk=run.user_id).team.name == "solo"


def test_approval_is_asked_for_given_and_carried_to_the_next_round(challenge):
    challenge.change(needs_approval=True)
    organiser = challenge.client("organiser")
    for team, verdict in (("alpha", "yes"), ("beta", "yes"), ("gamma", "no")):
        challenge.client(team).post("/rounds/r-1/enter/")
        with refused("waiting for the organisers"):
            challenge.send(team, ANY_RUN)
        assert "1 team is waiting" in organiser.get("/organise/rounds/r-1/").text
        organiser.post(f"/organise/rounds/r-1/teams/{challenge.member(team).team_id}/", {"approve": verdict})
    assert challenge.client("gamma").post("/api/v1/rounds/r-1/entry/").json()["approval"] == "declined"
    challenge.close_with_two_runs()
    challenge.publish()
    challenge.step(rounds.open_next_round)
    assert challenge.submit("alpha", ANY_RUN).counts
    with refused("not-approved"):
        challenge.send("gamma", ANY_RUN)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(challenge):
    client = challenge.client("alpha")
    token = shown(client.post("/accounts/"), "new-token")
    script, url = Client(headers={"Authorization": f"Token {token}"}), "/api/v1/rounds/r-1/submissions/"
    assert token not in client.get("/accounts/").text + str(AuthToken.objects.values().get())
    challenge.client("beta").post("/accounts/", {"revoke": AuthToken.objects.get().token_key})
    assert script.get(url).status_code == 200
    client.post("/accounts/", {"revoke": AuthToken.objects.get().token_key})
    assert script.get(url).status_code == 401


def test_without_a_mail_server_the_reset_page_says_whom_to_ask(db):
    assert "Ask an organiser" in Client().post("/accounts/password/reset/", {"email": "a@example.org"}).text


def test_with_the_mail_server_down_people_sign_up_and_an_organiser_lets_them_back_in(challenge, mail_is_down):
    assert sign_up("one", email="lab@example.org").status_code == 302
    assert sign_up("two", email="lab@example.org").status_code == 200
    reply = Client().post("/accounts/password/reset/", {"email": "lab@example.org"}, follow=True)
    assert "No mail can be sent just now" in reply.text
    user, organiser = User.objects.get(username="one"), challenge.client("organiser")
    url = f"/organise/rounds/r-1/teams/{user.team_id}/"
    set_password(shown(organiser.post(url, {"reset": user.pk}), "reset-link"))
    assert User.objects.get(pk=user.pk).check_password("another odd one")
    User.objects.filter(pk=user.pk).update(is_superuser=True)
    assert organiser.post(url, {"reset": user.pk}).status_code == 404


def test_a_notice_that_cannot_be_sent_fails_alone(seeded, mail_is_down):
    User.objects.filter(pk=seeded.member("alpha").pk).update(email="lab@example.org")
    run = seeded.submit("alpha", run_file(IL2))
    assert (run.state, run.slot_returned, run.reports.count()) == ("accepted", False, 1)
    assert "ConnectionRefusedError" in seeded.client("organiser").get("/organise/rounds/r-1/").text


def test_a_password_is_reset_by_mail_to_the_current_address(db, inbox):
    sign_up("one", client := Client(), email="old@example.org")
    assert "not your password" in client.post("/accounts/", {"email": "new@example.org"}).text
    client.post("/accounts/", {"email": "new@example.org", "password": PASSWORD})
    for address in ("old@example.org", "new@example.org"):
        Client().post("/accounts/password/reset/", {"email": address})
    ((address, body),) = inbox
    set_password(re.search(r"http://\S+", body)[0])
    assert (address, User.objects.get().check_password("another odd one")) == ("new@example.org", True)


def test_each_team_gets_one_notice_on_publishing_even_if_jobs_are_delivered_twice(challenge, inbox):
    alpha, _ = challenge.close_with_two_runs()
    User.objects.filter(team=alpha.team).update(email="alpha@example.org")
    User.objects.exclude(team=alpha.team).update(email="beta@example.org", wants_mail=False)
    release = challenge.build()
    assert inbox == []
    for _ in range(2):
        challenge.client("organiser").post(f"/organise/releases/{release.pk}/publish/")
        work()
        for job in Job.objects.all():
            lifecycle.run(job.pk)
    ((address, body),) = inbox
    assert (address, "66" in body.replace(str(alpha.reports.get().pk), "")) == ("alpha@example.org", False)
    assert f"https://challenge.example.org{alpha.reports.get().get_absolute_url()}" in body
