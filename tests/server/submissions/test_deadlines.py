from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.exceptions import ValidationError
from django.db import connection

from assessment import deadlines
from assessment.accounts import teams
from assessment.models import Round, Submission, Transfer
from assessment.organising import actions as organising
from assessment.releases import actions as releases
from assessment.submissions import actions as submissions
from assessment.submissions import transfers
from tests.builders import IL2, STAT5
from tests.server.challenge import ANY_RUN, confirm, plan_of, refused, run_file, uploaded, work

NOON = datetime(2127, 3, 16, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)
URL = "/api/v1/rounds/r-1/submissions/"


@pytest.fixture
def clock(challenge):
    """The round ends with 15 March, anywhere on Earth, and it is the last second of that day."""
    challenge.change(deadline=deadlines.parse("2127-03-15", deadlines.zone("AoE")), time_zone="AoE")
    with time_machine.travel(NOON - SECOND, tick=False) as traveller:
        yield traveller


def test_the_last_second_counts_even_if_checked_later_and_the_next_does_not(challenge, clock):
    client = challenge.client("alpha")
    first = client.post(URL, {"file": uploaded(ANY_RUN)}).json()
    clock.shift(SECOND)
    reply = client.post(URL, {"file": uploaded(run_file(IL2))})
    assert (reply.status_code, reply.json()["code"]) == (409, "deadline-passed")
    page = client.post("/rounds/r-1/", {"file": uploaded(run_file(IL2))})
    assert "it was the end of 15 March 2127, anywhere on Earth" in page.text
    assert client.post(URL, {"file": uploaded(ANY_RUN)}).json()["id"] == first["id"], (
        "a retry is no new upload"
    )
    organising.keep_time()
    work()
    assert (Round.objects.get().state, Submission.objects.get().counts) == ("closed", True)


@pytest.mark.parametrize("url", [URL, "/rounds/r-1/"])
def test_waiting_for_the_database_does_not_make_an_upload_late(challenge, clock, url):
    client = challenge.client("alpha")

    def slowly(execute, *query):
        clock.shift(SECOND)
        return execute(*query)

    with connection.execute_wrapper(slowly):
        client.post(url, {"file": uploaded(ANY_RUN)})
    assert Submission.objects.get().received_at == NOON - SECOND


def test_an_extension_is_for_one_team_and_keeps_the_round_open(challenge, clock):
    late = challenge.member("late").team
    with refused("must end after"):
        teams.extend(challenge.round, late, NOON - SECOND, by=None)
    form = {"until": "2127-03-16"}
    challenge.client("organiser").post(f"/organise/rounds/r-1/teams/{late.pk}/", form)
    clock.move_to(NOON + timedelta(days=1) - SECOND)
    organising.keep_time()
    assert challenge.submit("late", ANY_RUN).counts
    with refused("deadline-passed"):
        challenge.send("alpha", ANY_RUN)
    clock.shift(SECOND)
    organising.keep_time()
    assert Round.objects.get().state == "closed"
    with refused("deadline has passed"):
        challenge.step(organising.open_round)


@pytest.mark.parametrize("until", ["", "2127-03-16 01:00"])
def test_ending_an_extension_that_is_in_use_asks_first_and_says_if_the_round_closes(challenge, clock, until):
    late = [challenge.member(name).team for name in ("alpha", "beta")]
    for team in late:
        teams.extend(challenge.round, team, NOON + timedelta(days=1), by=None)
    clock.shift(timedelta(hours=2))
    organiser = challenge.client("organiser")
    for team, is_last in zip(late, (False, True), strict=True):
        asked = organiser.post(f"/organise/rounds/r-1/teams/{team.pk}/", {"until": until})
        assert ("cannot upload" in plan_of(asked), "round closes" in plan_of(asked)) == (True, is_last)
        assert challenge.submit(team.name, ANY_RUN).counts
        confirm(organiser, asked)
        organising.keep_time()
        assert Round.objects.get().state == ("closed" if is_last else "open")


@pytest.mark.parametrize("ending", ["deadline", "organiser"])
def test_closing_waits_for_an_upload_that_began_in_time(challenge, clock, ending):
    clock.shift(-10 * SECOND)
    challenge.submit("beta", run_file(IL2))
    with transfers.arriving(user := challenge.member("alpha"), challenge.round) as transfer:
        clock.shift(SECOND if ending == "organiser" else 20 * SECOND)
        challenge.step(organising.close_round) if ending == "organiser" else organising.keep_time()
        with refused("still arriving"):
            challenge.build()
        assert "Closing waits for 1 upload" in challenge.client("organiser").get("/organise/rounds/r-1/").text
        run = submissions.submit(user, transfer, uploaded(run_file(IL2, STAT5)))
    work()
    assert (run.received_at, len(challenge.build().runs)) == (transfer.started_at, 2)


def test_an_upload_cannot_be_drawn_out_past_the_deadline_for_ever(challenge, clock, settings):
    challenge.submit("beta", run_file(IL2))
    with transfers.arriving(user := challenge.member("alpha"), challenge.round) as transfer:
        clock.shift(settings.UPLOAD_GRACE_SECONDS + 1)
        Transfer.objects.update(heartbeat_at=datetime.now(UTC))
        organising.keep_time()
        releases.build(challenge.round, votes=1, by=None)
        with refused("took too long"):
            submissions.submit(user, transfer, uploaded(ANY_RUN))


def test_an_upload_whose_web_process_died_holds_nothing_up(challenge, clock, settings):
    challenge.close_with_two_runs()
    Transfer.objects.create(round=challenge.round, started_at=NOON - SECOND, heartbeat_at=NOON - SECOND)
    clock.shift(settings.JOB_TIMEOUT_SECONDS + 1)
    assert challenge.build().state == "built"


@pytest.mark.parametrize(
    ("text", "zone", "utc"),
    [
        ("2027-03-15", "AoE", "2027-03-16 12:00"),
        ("2027-03-27", "Europe/Berlin", "2027-03-27 23:00"),
        ("2027-03-28", "Europe/Berlin", "2027-03-28 22:00"),
        ("2027-03-15 17:00", "Asia/Kolkata", "2027-03-15 11:30"),
        ("2027-10-31 02:30+01:00", "Europe/Berlin", "2027-10-31 01:30"),
    ],
)
def test_a_deadline_is_read_in_its_zone_and_written_back_the_same(text, zone, utc):
    deadline = deadlines.parse(text, deadlines.zone(zone))
    assert (f"{deadline:%Y-%m-%d %H:%M}", deadlines.written(deadline, deadlines.zone(zone))) == (utc, text)


@pytest.mark.parametrize(
    "text", ["15/03/2027", "2027-02-30", "9999-12-31", "2027-03-28 02:30", "2027-10-31 02:30"]
)
def test_a_deadline_that_is_no_one_instant_is_refused(text):
    with pytest.raises(ValidationError):
        deadlines.parse(text, deadlines.zone("Europe/Berlin"))
