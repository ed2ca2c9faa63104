import csv
import gzip

import pytest

import harmonizer
from harmonizer.ingest.round_folder import run_files
from tests.builders import places


def test_the_default_consensus_is_the_expected_silver_standard(round):
    with gzip.open(round.path / "expected" / "silver.tsv.gz", "rt") as file:
        rows = list(csv.reader(file, dialect="excel-tab"))[1:]
    assert places(round.silver) == {(id, int(start), int(end), group) for id, start, end, group in rows}


def test_every_count_is_the_expected_one(round):
    rows = [
        line.split("\t") for line in (round.path / "expected" / "scores.tsv").read_text().splitlines()[1:]
    ]
    found = {
        (against, str(run), s.group, s.match): [s.reference, s.submitted, s.agreement, s.covered]
        for against, reference in (("gold-test", round.test), ("silver", round.silver))
        for run in round.runs
        for s in harmonizer.score(run.annotations, reference, stop_words=harmonizer.STOP_WORDS)
        if s.group != "all"
    }
    assert found == {tuple(row[:4]): list(map(int, row[4:])) for row in rows}


def test_totum_reaches_its_target_on_unseen_gold(round):
    """Training is slow, so each round has one of the two methods. The benchmarks have all four."""
    method = {"genes": "totum-id", "chemicals": "totum"}[round.path.name]
    assert set(round.train.documents).isdisjoint(round.test.documents)
    model = harmonizer.train(round.runs, [round.train], method=method)
    report = harmonizer.score(harmonizer.harmonize(round.runs, method=model).annotations, round.test)
    assert 100 * report["all", "exact"].f1 >= {"genes": 89.8, "chemicals": 89.6}[round.path.name]


@pytest.mark.parametrize("format", ["iexml", "standoff", "tsv", "pubtator"])
def test_the_union_survives_every_format(round, format, tmp_path):
    union = harmonizer.harmonize(round.runs, method=harmonizer.Consensus.union()).annotations
    harmonizer.write(union, tmp_path / "union", format=format)
    read = harmonizer.read(tmp_path / "union", round.corpus)
    assert [(s.document, s.start, s.end, s.group, s.concepts) for s in read] == [
        (s.document, s.start, s.end, s.group, s.concepts) for s in union
    ]


def test_each_pubtator_copy_gives_the_spans_of_its_twin(round):
    copies = run_files(round.path / "pubtator" / "runs")
    for run, copy in zip(round.runs, copies, strict=True):
        assert places(harmonizer.read(copy.path, round.corpus)) == places(run.annotations)
