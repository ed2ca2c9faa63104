import gzip
from datetime import UTC, datetime

import pytest
import time_machine

from assessment.actions import rounds, runs
from assessment.jobs import lifecycle
from assessment.models import Submission
from tests.builders import IL2, MICE, STAT5
from tests.server.challenge import ANY_RUN, refused, run_file, stored_path, table_of, work


def left(challenge):
    entry = challenge.client("alpha").get("/api/v1/rounds/r-1/entry/").json()
    return entry["left_today"], entry["left_in_all"]


def counting():
    return set(Submission.objects.counting().filter(team__is_seed=False))


@pytest.mark.parametrize("broken", [ANY_RUN[:-30], gzip.compress(ANY_RUN.encode())[:-9]], ids=["xml", "gzip"])
def test_a_file_that_is_cut_short_gets_no_score_and_uses_no_slot(seeded, broken):
    seeded.change(total_limit=1)
    first = seeded.send("alpha", broken)
    with refused("quota-held"):
        seeded.send("alpha", ANY_RUN)
    work(first)
    assert (first.state, first.reports.count()) == ("rejected", 0)
    good = seeded.submit("alpha", ANY_RUN)
    assert seeded.send("alpha", ANY_RUN) == good, "a retry needs no slot"
    with refused("total-quota"):
        seeded.send("alpha", run_file(IL2))
    assert seeded.submit("beta", ANY_RUN).counts


@pytest.mark.parametrize("moment", ["unchecked", "being scored", "blind"])
def test_a_run_withdrawn_before_any_score_returns_its_slot_and_never_shows_one(seeded, moment):
    seeded.change(total_limit=1, blind=moment == "blind")
    run, client = seeded.send("alpha", run_file(IL2)), seeded.client("alpha")
    if moment == "being scored":
        lifecycle.run(run.jobs.get().pk)
    elif moment == "blind":
        work()
    client.post(f"/submissions/{run.pk}/withdraw/")
    work()
    seeded.change(blind=False)
    assert client.get(f"/api/v1/submissions/{run.pk}/report/").json()["code"] == "withdrawn"
    assert counting() == set()
    assert seeded.submit("alpha", run_file(IL2)) != run


def test_withdrawing_a_run_whose_score_was_shown_returns_no_slot(seeded):
    seeded.change(total_limit=1)
    run = seeded.submit("alpha", run_file(IL2))
    seeded.change(blind=True)
    reply = seeded.client("alpha").post(f"/api/v1/submissions/{run.pk}/withdraw/").json()
    assert (reply["counts"], reply["slot_returned"], left(seeded)) == (False, False, (None, 0))


@pytest.mark.parametrize("lost", ["upload", "reference"])
def test_a_fault_of_ours_uses_no_slot(seeded, lost):
    seeded.change(total_limit=1)
    run = seeded.send("alpha", run_file(IL2))
    stored_path(run.sha256 if lost == "upload" else seeded.reference.stored["shards"][0]).unlink()
    work()
    assert left(seeded) == (None, 1)


def test_the_day_of_the_daily_limit_is_the_rounds(challenge):
    challenge.change(daily_limit=1, total_limit=3, time_zone="Asia/Tokyo")
    with time_machine.travel(datetime(2127, 1, 1, 14, 59, 59, tzinfo=UTC), tick=False) as clock:
        challenge.submit("alpha", run_file(IL2))
        assert left(challenge) == (0, 2)
        with refused("the end of 1 January 2127, Asia/Tokyo"):
            challenge.send("alpha", ANY_RUN)
        clock.shift(1)
        assert "1 today" in challenge.client("alpha").get("/rounds/r-1/").text
        assert challenge.submit("alpha", ANY_RUN).counts


def test_the_newest_runs_count_until_the_team_chooses_others(seeded):
    seeded.change(counted_runs=2)
    a, b, c = (
        seeded.submit("alpha", run_file(span), name)
        for span, name in zip((IL2, STAT5, MICE), "abc", strict=True)
    )
    assert counting() == {b, c}
    client = seeded.client("alpha")
    assert (
        client.post(f"/api/v1/submissions/{a.pk}/choose/", {"counts": True}).json()["code"]
        == "too-many-counting"
    )
    client.post(f"/submissions/{c.pk}/choose/", {"counts": "no"})
    client.post(f"/submissions/{a.pk}/choose/", {"counts": "yes"})
    assert [row[4] for row in table_of(client.get("/rounds/r-1/leaderboard/"), "ranking")] == [
        "run",
        "a",
        "b",
    ]
    seeded.step(rounds.close_round)
    with refused("round-not-open"):
        runs.withdraw(a, by=None)
    assert {run["submission"] for run in seeded.build().runs if run["team"] == "alpha"} == {a.pk, b.pk}


def test_an_earlier_upload_of_a_run_can_count_instead_of_the_later(challenge):
    first, second = challenge.submit("alpha", run_file(IL2)), challenge.submit("alpha", ANY_RUN)
    runs.choose(first, True, by=None)
    assert counting() == {first}
    runs.withdraw(second, by=None)
    with refused("not-usable"):
        runs.choose(second, True, by=None)


def test_of_two_uploads_checked_out_of_order_the_later_counts(challenge):
    challenge.send("alpha", run_file(IL2))
    second = challenge.send("alpha", ANY_RUN)
    lifecycle.run(second.jobs.get().pk)
    work()
    assert counting() == {second}
