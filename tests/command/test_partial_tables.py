"""What the documents that a table lacks are taken for, in a vote and in a conversion."""

import json

import pytest

import harmonizer
from tests.builders import iexml

ALL = range(1, 121)
LINE = "harmonize a=a.tsv b=b.tsv --admit a --admit b --corpus all.xml -o silver.xml --json"


def table(documents, mentions=lambda number: 10, shift=lambda number: 0):
    rows = (
        f"{number}\t{5 * word + shift(number)}\t{5 * word + 4 + shift(number)}\tPRGE\n"
        for number in documents
        for word in range(mentions(number))
    )
    return "document\tstart\tend\tgroup\n" + "".join(rows)


@pytest.fixture(autouse=True)
def corpus(folder):
    folder.file(
        iexml(
            *["IL12 " * 12 + "bind to their receptors, which is told at some length. " * 2 + "End."]
            * len(ALL)
        ),
        "all.xml",
    )


@pytest.mark.parametrize(
    ("one", "other", "uncovered"),
    [
        (table(ALL[:64]), table(ALL[:24]), 96),
        (table(ALL), table(n for n in ALL if n % 4), 30),
        (table(ALL[::2]), table(ALL[::2]), 60),
        (table(n for n in range(1, 65) if n != 7), table(ALL), 56),
        (table(n for n in ALL if n % 5), table(n for n in ALL if n % 5), 0),
        (table(ALL[::9], lambda number: 1 + number % 3), table(ALL[::6], lambda number: 1), 0),
    ],
    ids=["stretches", "rich for others", "no thin ones", "empty beside a stretch", "scattered", "sparse"],
)
def test_a_table_did_not_see_what_it_lacks_beyond_chance(calbc, folder, one, other, uncovered):
    folder.file(one, "a.tsv")
    folder.file(other, "b.tsv")
    built = json.loads(calbc(LINE).stdout)
    assert built["manifest"]["uncovered"]["documents"] == uncovered
    assert any("--unlisted empty" in warning["reason"] for warning in built["warnings"]) == bool(uncovered)
    assert "agrees-with-no-one" not in {flag["code"] for flag in built["flags"]}
    assert json.loads(calbc(f"{LINE} --unlisted empty").stdout)["manifest"]["uncovered"]["documents"] == 0


def test_a_stretch_that_another_team_lists_as_empty_is_empty(calbc, folder):
    folder.file(table(ALL[:60]), "a.tsv")
    calbc("convert a.tsv --corpus all.xml -o b.xml --unlisted empty")
    assert json.loads(calbc(LINE.replace("b.tsv", "b.xml")).stdout)["manifest"]["uncovered"]["documents"] == 0


@pytest.mark.parametrize(("option", "documents"), [("", 120), ("--unlisted unseen", 2)])
def test_convert_writes_what_a_table_lacks_as_empty_and_says_so(calbc, folder, option, documents):
    folder.file(table([1, 3]), "a.tsv")
    printed = calbc(f"convert a.tsv --corpus all.xml -o a.xml {option}").stderr
    assert len(harmonizer.read_corpus(folder.path / "a.xml")) == documents
    assert ("118 document(s)" in printed) == (not option)


def test_convert_claims_no_stretch_that_a_table_did_not_see(calbc, folder):
    folder.file(table(ALL[:60]), "a.tsv")
    assert "60 are left out as unseen" in calbc("convert a.tsv --corpus all.xml -o a.xml").stderr
    assert len(harmonizer.read_corpus(folder.path / "a.xml")) == 60


def test_a_copy_casts_no_second_vote_between_two_teams(calbc, folder):
    folder.file(table(ALL), "a.tsv")
    line = "harmonize a=a.tsv z=a.tsv --corpus all.xml -o silver.xml --unlisted empty"
    printed = calbc(line, status=1).stderr
    assert "too-few-teams" in printed
    assert "--admit" in printed
    calbc(f"{line} --admit z")


def test_shifted_offsets_in_part_of_a_table_get_a_warning(calbc, folder):
    folder.file(table(ALL, shift=lambda number: number % 5 < 2), "a.tsv")
    assert "480 of 1,200 spans cut through a word" in calbc("validate a.tsv --corpus all.xml").stderr


def test_a_concept_score_warns_of_a_run_without_ids(calbc):
    printed = calbc("score gold.xml --reference gold.xml --corpus corpus.xml --metric concept").stderr
    assert "the run gives none" in printed
