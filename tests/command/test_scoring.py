"""What counts in the command's scores: documents, labels and stop words."""

import json
from pathlib import Path

import pytest

from tests.builders import S, iexml

HEADING = "document,start,end,group\n"
C = "--corpus three.xml"


@pytest.fixture(autouse=True)
def _files(calbc, folder):
    folder.file(iexml(S, S, S), "three.xml")
    folder.file(f"{HEADING}1,0,4,Gene\n", "gold.csv")
    folder.file(f"{HEADING}1,0,4,PRGE\n1,29,33,Animal\n2,0,4,PRGE\n3,0,4,PRGE\n", "run.csv")
    folder.file("1\n2\n", "ids.txt")


def exact(result):
    printed = json.loads(result.stdout)
    rows = printed.get("scores") or printed["intervals"]
    return {row["group"]: row["f1"] for row in rows if row["match"] == "exact"}


@pytest.mark.parametrize("command", ["score", "interval", "gold-scores"])
@pytest.mark.parametrize(
    ("flags", "f1"),
    [
        ("--whole-corpus", 2 / 5),
        ("--documents ids.txt", 2 / 4),
        ("--listed-documents", 2 / 3),
        ("--listed-documents --groups PRGE", 1),
    ],
)
def test_the_stated_documents_and_every_label_count(calbc, command, flags, f1):
    reference = "--gold" if command == "gold-scores" else "--reference"
    assert exact(calbc(f"{command} run.csv {C} {reference} gold.csv --json {flags}"))["all"] == f1


@pytest.mark.parametrize("command", ["score", "concepts"])
@pytest.mark.parametrize("choice", ["--whole-corpus", "--documents FILE", "--listed-documents"])
def test_a_table_that_leaves_out_documents_is_refused_with_the_choices(calbc, command, choice):
    assert choice in calbc(f"{command} run.csv {C} --reference gold.csv", status=1).stderr


@pytest.mark.parametrize("flags", ["--whole-corpus --listed-documents", "--whole-corpus --trim --no-trim"])
def test_flags_that_contradict_each_other_are_bad_usage(calbc, flags):
    assert "only one" in calbc(f"score run.csv {C} --reference gold.csv {flags}", status=2).stderr


def test_each_of_several_gold_files_takes_its_own_list(calbc, folder):
    folder.file(f"{HEADING}3,0,4,Gene\n", "other.csv")
    folder.file("3\n", "more.txt")
    line = (
        f"gold-scores run.csv {C} --gold gold.csv --gold other.csv --documents more.txt --documents ids.txt"
    )
    rows = json.loads(calbc(f"{line} --json").stdout)["scores"]
    assert {row["gold"]: row["submitted"] for row in rows if row["group"] == "all"} == {
        "merged": 4,
        "gold": 3,
        "other": 1,
    }


@pytest.mark.parametrize(
    ("flags", "f1"),
    [
        ("", {"DNA": 0, "RNA": 0, "protein": 0, "all": 0}),
        ("--groups PRGE", {"PRGE": 1, "all": 1}),
        ("--group RNA=protein", {"DNA": 0, "protein": 2 / 3, "all": 1 / 2}),
    ],
)
def test_labels_merge_only_if_that_is_asked_for(calbc, folder, flags, f1):
    folder.file(f"{HEADING}1,0,4,DNA\n1,20,25,protein\n", "gold.csv")
    folder.file(f"{HEADING}1,0,4,protein\n1,20,25,RNA\n", "run.csv")
    assert exact(calbc(f"score run.csv --corpus corpus.xml --reference gold.csv --json {flags}")) == f1


def test_labels_that_cannot_meet_are_named(calbc, folder):
    folder.file(f"{HEADING}1,0,4,DNA\n1,20,25,protein\n", "kinds.csv")
    assert "name PRGE in --groups" in calbc("score gold.csv --corpus corpus.xml --reference kinds.csv").stderr


@pytest.mark.parametrize("ending", ["tsv", "pubtator", "xml"])
def test_convert_keeps_every_label_as_it_is_spelt(calbc, folder, ending):
    folder.file(f"{HEADING}1,0,4,ENFERMEDAD\n1,5,9,SÍNTOMA\n1,20,25,FARMACO\n", "spanish.csv")
    calbc(f"convert spanish.csv {C} -o out.{ending}")
    written = Path(f"out.{ending}").read_text()
    assert [written.count(label) for label in ("ENFERMEDAD", "SÍNTOMA", "FARMACO")] == [1, 1, 1]


@pytest.mark.parametrize("command", ["score", "interval"])
@pytest.mark.parametrize(
    ("reference", "flags", "f1"),
    [
        ("narrow.csv", "", 0),
        ("narrow.csv", "--trim", 1),
        ("narrow.csv", "--stop-words words.txt", 1),
        ("silver.xml", "", 1),
        ("silver.xml", "--no-trim", 0),
    ],
)
def test_a_score_trims_only_if_the_reference_was_trimmed_or_on_request(
    calbc, folder, command, reference, flags, f1
):
    folder.file(f"{HEADING}1,29,33,SPE\n", "narrow.csv")
    folder.file(f"{HEADING}1,26,33,SPE\n", "wide.csv")
    folder.file("in", "words.txt")
    calbc("harmonize a=wide.csv b=narrow.csv --corpus corpus.xml -o silver.xml")
    line = f"{command} wide.csv --corpus corpus.xml --reference {reference} --json {flags}"
    assert exact(calbc(line))["all"] == f1


def test_labels_meet_in_a_corpus_that_is_kept_on_disk(calbc, folder, monkeypatch):
    monkeypatch.setattr("calbc.cli.workspace._LARGEST_IN_MEMORY", 10)
    monkeypatch.setattr("calbc.cli.workspace._LARGEST_IN_ONE_PROCESS", 20)
    monkeypatch.setattr("calbc.cli.workspace.SHARD_SIZE", 2)
    folder.file(f"{HEADING}3,0,4,protein\n", "gold.csv")
    folder.file(f"{HEADING}3,0,4,protein\n1,20,25,RNA\n", "run.csv")
    printed = calbc(f"score run.csv {C} --reference gold.csv --whole-corpus --jobs 2 --json")
    assert exact(printed) == {"RNA": 0, "protein": 1, "all": 2 / 3}
