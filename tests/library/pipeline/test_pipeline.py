"""The steps as a server runs them: each part on its own, from stored files, and through JSON."""

import hashlib
import json
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import harmonizer
from harmonizer import storage
from harmonizer.core import records
from harmonizer.core.frequencies import Frequencies
from harmonizer.core.trimming import trim_spans
from harmonizer.pipeline import Build, Reporting, Validation, prepare, restore_model, run_locally
from harmonizer.pipeline.examples import disputed
from harmonizer.store.parquet import load_spans, save_spans
from harmonizer.store.word_counts import StoredFrequencies, WordCounts
from harmonizer.tables import Shard, Spans
from harmonizer.testing import sample_round
from tests.builders import corpus_of, layer
from tests.needs import CHECKOUT


class CountingStore:
    def __init__(self):
        self._files, self.reads = {}, Counter()

    def put(self, content):
        self._files[digest := hashlib.sha256(content).hexdigest()] = content
        return digest

    def get(self, digest):
        self.reads[digest] += 1
        return self._files[digest]


@pytest.fixture
def store():
    return CountingStore()


@pytest.fixture
def stored(store):
    round = sample_round(20, shard_size=8)
    corpus = storage.StoredCorpus(storage.save_corpus(round.corpus, store, shard_size=8), store)

    def kept(layer):
        return storage.load_annotations(storage.save_annotations(layer, store), corpus, store)

    runs = [replace(run, annotations=kept(run.annotations)) for run in round.runs]
    return replace(round, corpus=corpus, runs=runs, train=kept(round.train))


def apart(make):
    parts = [json.loads(json.dumps(make().work(index))) for index in make().plan()]
    return make().combine(parts)


def test_a_build_in_parts_equals_one_in_memory(stored, store):
    settings = json.loads(json.dumps(prepare(stored.runs, "weighted").settings))
    built = apart(lambda: Build(stored.runs, restore_model("weighted", settings, stored.runs), store=store))
    local = harmonizer.harmonize(stored.runs, method="weighted")
    assert list(built.annotations) == list(local.annotations)
    assert built.annotations.digest == local.annotations.digest


def test_a_report_holds_what_the_single_functions_give(stored):
    run, previous = (run.annotations for run in stored.runs[2:])
    report = apart(lambda: Reporting(run, stored.train, previous=previous))
    assert report["scores"] == harmonizer.score(run, stored.train).as_dict()["scores"]
    assert report["intervals"] == harmonizer.interval(run, stored.train)["intervals"]
    assert report["concepts"] == harmonizer.concept_scores(run, stored.train)["scores"]
    assert report["changes"]["counts"] == harmonizer.diff(previous, run, gold=stored.train)["changes"]


def test_a_report_scores_and_quotes_only_the_documents_that_it_may(stored):
    reporting = Reporting(stored.runs[3].annotations, stored.train, scored=range(5, 21), quoted=range(5))
    report = run_locally(reporting)
    assert report["documents"] == len(stored.train.documents) - 5
    assert 0 <= max(example["number"] for example in report["examples"]["missed"]) < 5


def test_a_report_loads_each_table_at_most_twice(stored, store):
    run = stored.runs[0].annotations
    store.reads.clear()
    apart(lambda: Reporting(run, stored.train, scored=range(5, 21), quoted=range(5)))
    assert [store.reads[digest] for digest in run.tables.digests] == [2, 1, 0]
    assert [store.reads[digest] for digest in stored.train.tables.digests[:2]] == [2, 1]


def test_validation_stores_the_spans_and_gives_a_receipt(stored, store, folder):
    harmonizer.write(stored.train, path := folder.path / "run.tsv")
    record, receipt = apart(lambda: Validation(path, stored.corpus, store))
    assert list(storage.load_annotations(record, stored.corpus, store)) == list(stored.train)
    assert receipt["kept"] == len(stored.train)


def test_a_shard_that_comes_in_many_batches_is_merged_seldom(folder, monkeypatch):
    sizes, merged = [], Spans.merged
    monkeypatch.setattr(Spans, "merged", lambda spans: sizes.append(len(spans)) or merged(spans))
    rows = "".join(f"{1 + n % 2},{5 * n},{5 * n + 4},PRGE\n" for n in range(300))
    corpus = corpus_of("gene " * 300, "gene " * 300, shard_size=2)
    assert len(folder.read(f"document,start,end,group\n{rows}", corpus)) == 300
    assert sum(sizes) < 5 * 300


SHAPES = {
    "corpus": {"stored": records.CorpusRecord},
    "submission": {
        "stored": records.AnnotationsRecord,
        "receipt": records.ReceiptRecord,
        "problems": list[records.ProblemRecord],
    },
    "release": {"manifest": records.Manifest, "gold_scores": list[records.ScoreReport]},
    "edition": {"disputed": list[records.DisputedSpan]},
    "report": {
        "scores": list[records.ScoreRecord],
        "intervals": list[records.IntervalRecord],
        "errors": list[records.ErrorRecord],
        "concepts": list[records.ConceptScoreRecord],
        "examples": records.Examples,
        "changes": records.Changes,
    },
}


def test_the_records_read_what_the_first_release_stored(tmp_path):
    with tarfile.open(CHECKOUT / "tests/live/stored/format-1.tar.xz") as archive:
        member = next(member for member in archive if member.name.endswith("calbc.sqlite3"))
        (tmp_path / "db").write_bytes(archive.extractfile(member).read())
    seen = set()
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        for table, columns in SHAPES.items():
            for column, shape in columns.items():
                rows = database.execute(f"select {column} from assessment_{table}")
                for value in filter(None, (json.loads(text) for (text,) in rows)):
                    assert storage.read_record(shape, value) == value
                    seen.add(column)
    assert seen >= {"stored", "receipt", "manifest", "gold_scores", "disputed", "scores", "examples"}


def test_a_record_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="count"):
        storage.read_record(list[records.ErrorRecord], [{"group": "all", "kind": "missed"}])


def test_reports_that_are_made_together_load_each_table_once_and_equal_those_made_apart(stored, store):
    silver = run_locally(Build(stored.runs, harmonizer.Consensus(), store=store)).annotations
    reports = [Reporting(run.annotations, silver) for run in stored.runs[:2]]
    store.reads.clear()
    first = Reporting.work_together(reports, range(2))
    assert [store.reads[digest] for digest in silver.tables.digests] == [1, 1, 0]
    for report, *parts in zip(reports, first, Reporting.work_together(reports, [2]), strict=True):
        assert report.combine(iter(json.loads(json.dumps(parts)))) == run_locally(report)


def test_a_part_with_a_tally_for_each_row_of_counts_still_adds_up(stored):
    """A job may have been left half done by the version that wrote such parts."""
    report = Reporting(stored.runs[0].annotations, stored.train, scores_only=True)
    parts = [report.work(index) for index in report.plan()]
    for part in parts:
        part["tallies"] = [
            (group, match, counts[2 * row : 2 * row + 2], number)
            for group, match, counts, documents in part["tallies"]
            for row, number in enumerate(documents)
        ]
    assert report.combine(parts) == run_locally(report)


def test_a_stored_table_is_trimmed_again_only_for_other_words_or_edges(store):
    corpus = corpus_of("the big cell")
    shard, table = Shard(corpus, 0), layer(corpus, (0, 12)).tables[0]
    trimmed = load_spans(save_spans(trim_spans(shard, table, {"the"}), store), store, bare=True)
    assert trim_spans(shard, trimmed, {"the"}) is trimmed and trimmed.start.tolist() == [4]
    assert trim_spans(shard, trimmed, {"the", "big"}).start.tolist() == [8]
    assert trim_spans(shard, replace(trimmed, start=table.start), {"the"}).start.tolist() == [4]


def test_a_team_is_not_against_a_span_in_a_document_that_it_never_saw():
    corpus = corpus_of("IL-2", "IL-4")
    both, silent = layer(corpus, ("1", 0, 4, "PRGE"), ("2", 0, 4, "PRGE")), layer(corpus, ("1", 0, 2, "PRGE"))
    partial = replace(silent, covered=np.array([True, False]), spans_only=False)
    runs = [harmonizer.Run(team, "run", own) for team, own in zip("abc", (both, both, partial), strict=True)]
    silver = harmonizer.harmonize(runs, method=harmonizer.Consensus(agree="exact")).annotations
    found = disputed(Shard(corpus, 0), silver.tables[0], {"PRGE": ["a", "b", "c"]}, runs)
    assert [(span["text"], span["teams"], span["against"]) for span in found] == [("IL-2", ["a", "b"], ["c"])]


@pytest.mark.parametrize("size", range(7))
def test_a_word_is_weighed_by_its_own_count_in_a_vocabulary_of_any_size(size):
    counts = Counter(dict(zip(["é", "b", "😀", "ba", "\uffee", "a"][:size], range(2, 8), strict=False)))
    words = ["", "a", "b", "ba", "c", "é", "\uffee", "😀", "😎"]
    expected = [np.log(10 / counts.get(word, 1)) for word in words]
    (stored := WordCounts()).add(counts)
    assert Frequencies(counts, 9).weights(words).tolist() == pytest.approx(expected)
    assert StoredFrequencies(stored.table(), 9).weights(words).tolist() == pytest.approx(expected)
