import pytest
from hypothesis import given
from hypothesis import strategies as st

import harmonizer
from harmonizer.metrics.shared.metric import DEFAULT_METRICS
from tests.builders import GENE, IL2, IL2_GENE, MICE, STAT5, S, codes_of, corpus_of, iexml, layer, tagged
from tests.library import brute_force, strategies

CORPUS = corpus_of(S)


def counts(score):
    return score.reference, score.submitted, score.agreement, score.covered


@pytest.mark.parametrize(
    ("reference", "run", "match", "expected"),
    [
        ([IL2_GENE, STAT5], [IL2, GENE, STAT5], "exact", (2, 3, 1, 1)),
        ([IL2], [IL2_GENE, IL2], "nested", (1, 2, 1, 1)),
        ([IL2], [IL2, IL2_GENE], "nested", (1, 2, 1, 1)),
        ([IL2_GENE], [IL2], "nested", (1, 1, 0, 0)),
        ([IL2, STAT5], [(0, len(S))], "nested", (2, 1, 1, 2)),
        ([IL2, STAT5], [(0, len(S))], "exact", (2, 1, 0, 0)),
        ([IL2, GENE], [IL2_GENE, (0, 6)], "nested", (2, 2, 2, 2)),
        ([STAT5], [(20, 24)], "cos98", (1, 1, 1, 1)),
        ([IL2], [("1", *IL2, "DISO")], "exact", (1, 1, 0, 0)),
    ],
)
def test_counts(reference, run, match, expected):
    assert counts(harmonizer.score(layer(CORPUS, *run), layer(CORPUS, *reference))["all", match]) == expected


def test_ratios():
    score = harmonizer.score(layer(CORPUS, IL2, GENE, STAT5), layer(CORPUS, IL2_GENE, STAT5))["PRGE", "exact"]
    assert (score.precision, score.recall, score.f1, score.disagreement) == (1 / 3, 1 / 2, 2 / 5, 1)


def test_a_common_word_costs_less_cosine_than_a_rare_one():
    corpus = corpus_of("human p53 mutant", *["human"] * 9)
    common, rare = (harmonizer.score(layer(corpus, run), layer(corpus, (6, 9))) for run in [(0, 9), (6, 16)])
    assert (common["all", "cos98"].agreement, rare["all", "cos90"].agreement) == (1, 0)


def test_an_empty_run_has_no_recall_and_no_precision():
    score = harmonizer.score(layer(CORPUS), layer(CORPUS, IL2))["all", "exact"]
    assert (score.recall, score.precision, score.f1) == (0, None, 0)


def test_a_missing_document_counts_as_empty_and_shows_in_the_coverage(folder):
    reference = folder.read(iexml(tagged(IL2), tagged(IL2)))
    report = harmonizer.score(folder.read(iexml(tagged(IL2)), reference.corpus), reference)
    assert (report["all", "exact"].recall, report.documents_in_run, report.documents) == (1 / 2, 1, 2)


def test_both_sides_are_trimmed_only_if_that_is_asked_for():
    run, reference = layer(CORPUS, (26, 33), STAT5), layer(CORPUS, MICE, (20, 28))
    trimmed = harmonizer.score(run, reference, stop_words=harmonizer.STOP_WORDS)
    untrimmed = harmonizer.score(run, reference)
    assert (trimmed["all", "exact"].f1, untrimmed["all", "exact"].f1) == (1, 0)
    assert trimmed.signature != untrimmed.signature


def test_annotations_of_different_corpora_are_not_compared():
    assert codes_of(harmonizer.score, layer(CORPUS), layer(corpus_of("Other."))) == ["other-corpus"]


def test_reports_and_annotations_become_data_frames():
    run = layer(CORPUS, IL2)
    assert run.to_frame()[["text", "group"]].values.tolist() == [["IL-2", "PRGE"]]
    assert harmonizer.score(run, run).to_frame()["f1"].tolist() == [1] * 8


@given(strategies.texts, st.integers(1, 3), st.data())
def test_scores_equal_a_brute_force_count(texts, shard_size, data):
    corpus = corpus_of(*texts.values(), shard_size=shard_size)
    run, reference = (data.draw(strategies.spans(texts)) for _ in range(2))
    groups = {span[3] for span in reference | run}
    matches = [*DEFAULT_METRICS, "overlap"]
    report = harmonizer.score(
        layer(corpus, *run), layer(corpus, *reference), matches=matches, stop_words=harmonizer.STOP_WORDS
    )
    assert {score.group for score in report} == {*groups, "all"}
    for score in report:
        scored = groups if score.group == "all" else {score.group}
        sides = ({s for s in brute_force.trim(texts, side) if s[3] in scored} for side in (reference, run))
        assert counts(score) == brute_force.counts(texts, score.match, *sides)
