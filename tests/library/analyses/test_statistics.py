from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import harmonizer
from harmonizer import Run, interval, mann_whitney, paired_test
from harmonizer.testing import sample_round
from tests.builders import IL2, MICE, S, codes_of, corpus_of, layer, places


def overall(analysis):
    (rows,) = analysis.tables.values()
    return next(row for row in rows if (row["group"], row["match"]) == ("all", "exact"))


def by_document(run, gold):
    """Each gold document's reference plus submitted, and agreement."""
    own = [[{p for p in places(spans) if p[0] == id} for spans in (run, gold)] for id in gold.documents]
    return np.array([(len(one) + len(other), len(one & other)) for one, other in own])


def f1(counts, chosen):
    size, agreement = counts[chosen].sum(axis=0)
    return 2 * agreement / size


def test_the_interval_is_that_of_scipys_bootstrap(small):
    run = small.runs[-1].annotations
    counts = by_document(run, small.train)
    expected = stats.bootstrap(
        [np.arange(len(counts))], lambda chosen: f1(counts, chosen), method="percentile", rng=0
    ).confidence_interval
    row = overall(interval(run, small.train, stop_words=(), resamples=10_000))
    assert row["f1"] == harmonizer.score(run, small.train, stop_words=())["all", "exact"].f1
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=0.005)


def test_the_paired_p_is_that_of_scipys_permutation_test(small):
    runs = small.runs[1].annotations, small.runs[2].annotations
    counts = np.concatenate([by_document(run, small.train) for run in runs])
    expected = stats.permutation_test(
        np.arange(len(counts)).reshape(2, -1),
        lambda one, other: f1(counts, one) - f1(counts, other),
        permutation_type="samples",
        rng=0,
    )
    row = overall(paired_test(*runs, small.train, stop_words=(), resamples=10_000))
    assert row["difference"] == pytest.approx(expected.statistic)
    assert 0.05 < expected.pvalue < 0.95
    assert row["p_value"] == pytest.approx(expected.pvalue, abs=0.03)


def test_a_run_does_not_differ_from_itself_and_does_from_a_poor_one(small):
    good, poor = small.runs[0].annotations, small.runs[-1].annotations
    same, apart = (overall(paired_test(good, other, small.train)) for other in (good, poor))
    assert [same[name] for name in ("difference", "low", "high", "p_value")] == [0, 0, 0, 1]
    assert apart["low"] > 0
    assert apart["p_value"] < 0.001


def test_the_seed_decides_the_figures_and_the_shard_size_does_not(small):
    def tables(round, seed):
        return interval(round.runs[-1].annotations, round.train, seed=seed).tables

    assert tables(small, 1) == tables(sample_round(shard_size=7), 1) != tables(small, 2)


def test_one_document_has_no_interval():
    spans = layer(corpus_of(S), IL2)
    result = interval(spans, spans)
    assert [overall(result)[name] for name in ("f1", "low", "high")] == [1, None, None]
    assert "too few" in result.notes[0]


@pytest.mark.parametrize("setting", [{"level": 95}, {"resamples": 3}, {"resamples": 10**9}, {"seed": -1}])
def test_bad_settings_are_refused(small, setting):
    assert codes_of(interval, small.train, small.train, **setting) == ["bad-setting"]


def test_mann_whitney_ranks_the_systems_f(small):
    result = mann_whitney(small.runs[:2], small.runs[2:], small.train)
    scores = [harmonizer.score(run.annotations, small.train)["all", "exact"].f1 for run in small.runs]
    expected = stats.mannwhitneyu(scores[:2], scores[2:])
    assert (overall(result)["u"], overall(result)["p_value"]) == (expected.statistic, expected.pvalue)
    assert "no result can be significant" in result.notes[0]


def test_mann_whitney_needs_two_separate_sets_that_entered(small):
    assert codes_of(mann_whitney, small.runs[:2], small.runs[1:], small.train) == ["repeated-run"]
    assert codes_of(mann_whitney, small.runs, [], small.train) == ["too-few-teams"]
    idle = [Run("idle", "run", layer(small.corpus))]
    assert overall(mann_whitney(small.runs, idle, small.train))["p_value"] is None


def systems_finding(name, found):
    """A system for each number, which finds that many of the gold's nine spans."""
    corpus = corpus_of("x" * 9)
    return {f"{name}{i}": layer(corpus, *[(n, n + 1) for n in range(size)]) for i, size in enumerate(found)}


def mann_whitney_of(first, second):
    (gold,) = systems_finding("gold", [9]).values()
    return overall(
        mann_whitney(systems_finding("a", first), systems_finding("b", second), gold, stop_words=())
    )


def test_three_tied_systems_against_three_cannot_be_significant():
    assert mann_whitney_of([9, 9, 9], [1, 1, 1])["p_value"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("first", "second"), [([1, 2, 2, 5, 5], [2, 5, 7]), ([3, 3], [3, 3, 3]), ([9], [1, 1, 2, 4, 4, 9])]
)
def test_mann_whitney_with_ties_is_what_trying_every_arrangement_gives(first, second):
    pooled, ranks = range(len(first + second)), stats.rankdata(first + second)
    sums = np.array([ranks[list(chosen)].sum() for chosen in combinations(pooled, len(first))])
    tail = min((sums <= sums[0]).mean(), (sums >= sums[0]).mean())
    row = mann_whitney_of(first, second)
    assert row["u"] == stats.mannwhitneyu(first, second).statistic
    assert row["p_value"] == pytest.approx(min(2 * tail, 1))


@pytest.mark.parametrize("rare", [1, 3])
def test_a_rare_group_gets_a_note_and_no_interval_of_zero_width(rare):
    corpus = corpus_of(*[S] * 100)
    genes = [(id, *IL2, "PRGE") for id in corpus.ids]
    species = [(id, *MICE, "SPE") for id in corpus.ids[:rare]]
    run, gold = layer(corpus, *genes[:70], *species), layer(corpus, *genes, *species)
    for result in interval(run, gold), paired_test(run, gold, gold):
        rows = {row["group"]: row for rows in result.tables.values() for row in rows}
        assert (rows["SPE"]["low"], rows["SPE"]["high"]) == (None, None)
        assert rows["PRGE"]["low"] < rows["PRGE"]["high"]
        assert result.notes == (f"{rare} scored document(s) have SPE spans: too few to resample well.",)
