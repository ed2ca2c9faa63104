"""What the pages say of versions with answers and corrections."""

import pytest

from assessment.maintenance.verification import check_release
from assessment.models import User
from assessment.organising import actions as organising
from assessment.releases import actions as releases
from assessment.releases.publication_checks import corrections_left_out
from assessment.review import actions as reviews
from assessment.review import audit_sentences
from harmonizer.core.corpus import no_progress
from tests.builders import IL2, IL2_GENE, STAT5, S, citation, iexml, tagged
from tests.server.challenge import run_file, work
from tests.server.review.test_reviews import API, Expert, about, edit


def test_a_build_does_not_lack_the_corrections_that_it_holds(built):
    first, client = built.publish(), built.client("organiser")
    edit(client, first, 1, remove="PRGE 0-4")
    work(one := releases.apply_answers(first, by=None))
    edit(client, first, 2, remove="PRGE 0-4")
    work(both := releases.apply_answers(first, by=None))
    assert corrections_left_out(both) == []
    assert corrections_left_out(one) == [both]
    work(both := releases.publish(both, by=None))
    assert corrections_left_out(built.build()) == []

    few = built.correct(both, citation(tagged(IL2, STAT5), id="3"))
    more = built.correct(both, iexml(S, tagged(STAT5), tagged(IL2, STAT5)))
    assert corrections_left_out(more) == []
    assert corrections_left_out(few) == [more]


def test_mending_the_audited_sentences_counts_for_them_alone(start):
    names = [f"X{number:03}Y" for number in range(40)]
    texts = [S.replace("STAT5", name) for name in names]
    challenge = start(iexml(*texts))
    challenge.submit("alpha", iexml(*(tagged(IL2, text=text) for text in texts)))
    challenge.step(organising.close_round)
    release, client = challenge.build(votes=1), challenge.client("organiser")
    work(review := reviews.set_audit_size(challenge.round, 14, by=None))
    for row in review.sentences.all():
        truth = [{"start": start, "end": end, "group": "PRGE"} for start, end in (IL2, STAT5)]
        audit_sentences.annotate(row, truth, by=User.objects.get(username="organiser"))
        edit(client, release, row.sentence["number"] + 1, place="20-25", group="PRGE")
    work(amended := releases.apply_answers(release, by=None))
    for version in (amended, challenge.build(votes=1)):
        recall = version.quality["estimates"][-2]
        assert recall["value"] == pytest.approx((40 + 14) / 80)


def test_only_a_held_question_shows_its_documents_silver_spans(built):
    expert = Expert(built.round, "ada")
    question = about(expert.take(20), "STAT5")
    address = f"{API}text/?number={question['number']}"
    assert expert.client.get(address).json()["nearby"] == []
    address += f"&question={question['id']}"
    assert expert.client.get(address).json()["nearby"] == [[0, 4, "PRGE"]]
    assert Expert(built.round, "ben").client.get(address).json()["nearby"] == []


def test_new_spans_start_in_the_releases_main_group(built):
    client = built.client("organiser")
    assert 'data-main-group="PRGE"' in client.get("/rounds/r-1/audit/").text
    assert '<option value="PRGE" selected>' in client.get(f"/releases/{built.release.pk}/documents/").text


def test_a_document_that_is_not_covered_has_no_questions_edits_or_estimate(challenge):
    challenge.submit("alpha", run_file(IL2, STAT5))
    challenge.submit("beta", iexml(tagged(IL2_GENE), tagged(IL2_GENE)))
    challenge.step(organising.close_round)
    release, client = challenge.build(), challenge.client("organiser")
    work(reviews.ask_from(release, by=None))
    assert {question["document"] for question in Expert(challenge.round, "ada").take(20)} == {"1", "2"}
    refused = edit(client, release, 3, place="0-4", group="PRGE").text
    assert "no build covers it" in refused
    assert "does not cover this document" in refused

    work(review := reviews.set_audit_size(challenge.round, 3, by=None))
    for row in review.sentences.all():
        audit_sentences.annotate(
            row, [{"parts": [IL2], "group": "PRGE"}], by=User.objects.get(username="ada")
        )
    work(release)
    assert release.quality["sentences"] == 2
    assert release.quality["estimates"][-1]["value"] == 1

    edit(client, challenge.build(votes=1), 3, place="10-19", group="PRGE")
    work(amended := releases.apply_answers(release, by=None))
    assert amended.spans == release.spans
    assert check_release(amended, no_progress) == []
