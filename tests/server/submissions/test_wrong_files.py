"""Uploads that the server can see are wrong: they cost no slot, and push no good run out."""

import pytest

from assessment.common.upload_advice import for_upload
from assessment.models import Submission
from harmonizer.core.problems import ADVICE
from tests.server.challenge import text_of
from tests.server.submissions.test_mapping import answer

ROWS = "1,0,4,PRGE\n1,5,9,PRGE\n1,20,25,PRGE\n"
GOOD, EXCHANGED = f"document,start,end,group\n{ROWS}", f"document,end,start,group\n{ROWS}"
COLUMNS = {"column-1": "document", "column-2": "start", "column-3": "end", "column-4": "group"}


def test_exchanged_columns_are_rejected_and_can_be_mapped_until_they_are_right(start):
    challenge = start(total_limit=2)
    good, wrong = challenge.submit("alpha", GOOD), challenge.submit("alpha", EXCHANGED)
    client = challenge.client("alpha")
    assert wrong.state == "rejected"
    assert "start and end exchanged" in text_of(client.get(wrong.get_absolute_url()))
    slip = answer(client, wrong.get_absolute_url(), COLUMNS | {"column-2": "end", "column-3": "start"})
    assert list(Submission.objects.filter(counts=True)) == [good]
    answer(client, slip["Location"], COLUMNS)
    states = Submission.objects.order_by("id").values_list("state", "counts")
    assert list(states) == [("accepted", False), ("rejected", False), ("rejected", False), ("accepted", True)]


def test_gold_and_seeds_get_the_same_care(start):
    challenge = start(draft=True)
    gold, seed = challenge.gold(EXCHANGED), challenge.seed("ours", EXCHANGED)
    client = challenge.client("organiser")
    assert [file.problems[0]["code"] for file in (gold, seed)] == ["misplaced-mentions"] * 2
    answer(client, f"/organise/gold/{gold.pk}/map/", COLUMNS)
    answer(client, seed.get_absolute_url(), COLUMNS)
    assert challenge.round.gold.get().receipt["kept"] == 3
    assert challenge.round.submissions.get().receipt["kept"] == 3


@pytest.mark.parametrize("metric", ["concept", "macro-document-concepts"])
def test_a_concept_track_rejects_a_run_without_ids_and_asks_for_their_column(start, metric):
    challenge = start(metric=metric)
    run = challenge.submit("alpha", "document,start,end,group,link\n1,0,4,PRGE,NCBIGene:3558\n")
    assert run.state == "rejected"
    assert run.problems[0]["code"] == "no-concepts"
    answer(challenge.client("alpha"), run.get_absolute_url(), {"column-5": "concepts"})
    assert Submission.objects.first().state == "accepted"


def test_the_receipt_shows_what_was_not_read(challenge):
    run = challenge.submit("alpha", GOOD)
    Submission.objects.update(receipt=run.receipt | {"unread": {"relations": 1200}})
    assert "relations 1,200" in text_of(challenge.client("alpha").get(run.get_absolute_url()))


def test_the_advice_on_an_unknown_label_points_to_the_form_below_it(challenge):
    run = challenge.submit("alpha", "document,start,end,group\n1,0,4,Colour\n")
    page = challenge.client("alpha").get(run.get_absolute_url()).text
    assert "choose a group under “Say which is which”" in page
    assert "<h2>Say which is which</h2>" in page


def test_no_advice_on_the_server_names_a_flag_of_the_command():
    shown = {code: for_upload({"code": code, "advice": advice}) for code, advice in ADVICE.items()}
    assert [code for code, advice in shown.items() if "--" in advice] == []
