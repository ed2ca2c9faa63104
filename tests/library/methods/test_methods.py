"""What every method has to do, and what is particular to weighted and stacked."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import harmonizer
from harmonizer import Consensus, Run, Weighted, harmonize
from harmonizer.methods.stacked.trees import Trees, fit_booster
from harmonizer.testing import sample_round
from tests.builders import codes_of, corpus_of, layer, places
from tests.made_up_round import near_copy, on_documents, tagging_everything

UNTRAINED = {"consensus": Consensus(), "union": Consensus.union(), "weighted": Weighted()}
EVERY_METHOD = [*UNTRAINED, "totum", "totum-id", "stacked"]


def method_for(name, round):
    return UNTRAINED.get(name) or harmonizer.train(round.runs, [round.train], method=name)


def f1(annotations, gold):
    return 100 * harmonizer.score(annotations, gold)["all", "exact"].f1


@pytest.fixture(scope="module")
def stacked(small):
    return method_for("stacked", small)


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_neither_order_nor_shard_size_changes_the_result(small, name):
    sharded = sample_round(shard_size=7)
    sharded.runs.reverse()
    one, other = (harmonize(round.runs, method=method_for(name, round)) for round in (small, sharded))
    assert len(one.annotations) > 200
    assert list(one.annotations) == list(other.annotations)
    assert json.dumps(one.manifest, sort_keys=True) == json.dumps(other.manifest, sort_keys=True)


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_runs_that_may_not_vote_change_nothing_and_are_recorded(small, name):
    spam = tagging_everything(small.corpus, "PRGE")
    silent = [replace(spam, exclusion="Tags every word."), replace(spam, team="echo", trained_on_silver=True)]
    method = UNTRAINED.get(name) or harmonizer.train([*small.runs, *silent], [small.train], method=name)
    silver = harmonize([*small.runs, *silent], method=method)
    assert list(silver.annotations) == list(harmonize(small.runs, method=method_for(name, small)).annotations)
    assert [(run["team"], run["reason"]) for run in silver.manifest["not_voting"]] == [
        ("echo", "Trained on the silver standard."),
        ("everything", "Tags every word."),
    ]
    assert codes_of(harmonize, silent, method=method) == ["too-few-teams"]


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_runs_without_spans_give_an_empty_silver_standard(small, name):
    empty = [replace(run, annotations=layer(corpus_of("", "..."))) for run in small.runs]
    assert len(harmonize(empty, method=method_for(name, small)).annotations) == 0


@pytest.mark.parametrize("name", ["weighted", "stacked"])
def test_spans_were_proposed_and_keep_their_concepts_teams_and_confidence(small, name):
    silver = harmonize(small.runs, method=method_for(name, small)).annotations
    assert places(silver) <= set().union(*(places(run.annotations) for run in small.runs))
    assert all(span.concepts and span.teams and 0.4 <= span.confidence <= 1 for span in silver)
    assert f1(silver, small.test) > max(f1(run.annotations, small.test) for run in small.runs)


def test_weights_follow_the_quality_of_the_runs(small):
    manifest = harmonize(small.runs, method=Weighted()).manifest
    teams = [run["team"] for run in manifest["runs"]]
    for weights in manifest["settings"]["weights"].values():
        ranked = [team for _, team in sorted(zip(weights["towards"], teams, strict=True))]
        assert (ranked[0], ranked[-1]) == ("poor", "good")


def test_weighted_needs_two_teams(small):
    own = [replace(run, team="one", name=run.team) for run in small.runs]
    assert codes_of(harmonize, own, method=Weighted()) == ["too-few-teams"]


@pytest.mark.parametrize("value", [-0.1, 1.5, float("nan")])
def test_a_confidence_outside_0_and_1_is_refused(stacked, value):
    assert codes_of(Weighted, min_confidence=value) == ["bad-setting"]
    assert codes_of(stacked.with_min_confidence, value) == ["bad-setting"]


def test_a_saved_stacked_model_gives_the_same_spans(small, stacked, tmp_path):
    stacked.save(tmp_path / "model")
    before, after = (
        harmonize(small.runs, method=m) for m in (stacked, harmonizer.load_model(tmp_path / "model"))
    )
    assert list(before.annotations) == list(after.annotations)
    assert before.annotations.digest == after.annotations.digest


@pytest.mark.parametrize("key", ["runs", "groups", "weights", "cues", "measure_weights", "trees"])
@pytest.mark.parametrize("value", [None, [], [[1]], "x"])
def test_a_damaged_stacked_model_is_refused(stacked, folder, key, value):
    path = folder.file(json.dumps(stacked.as_dict() | {key: value}))
    assert codes_of(harmonizer.load_model, path) == ["bad-model"]


def test_stacked_needs_the_runs_it_was_trained_on(small, stacked):
    assert codes_of(harmonize, small.runs[1:], method=stacked) == ["missing-run"]


def test_stacked_needs_right_and_wrong_examples(small):
    perfect = [Run(team, "run", small.train) for team in "ab"]
    assert codes_of(harmonizer.train, perfect, [small.train], method="stacked") == ["too-little-gold"]


def test_stacked_falls_back_on_the_vote_in_a_group_without_gold(small):
    genes = [span for span in small.train if span.group == "PRGE"]
    gold = on_documents(harmonizer.annotate(small.corpus, genes), small.train.documents)
    model = harmonizer.train(small.runs, [gold], method="stacked")
    report = harmonizer.score(harmonize(small.runs, method=model).annotations, small.test)
    assert report["DISO", "exact"].f1 > 0.9


def test_the_exported_trees_predict_what_scikit_learn_does():
    rows = np.random.default_rng(0).random((600, 6), dtype=np.float32)
    booster = fit_booster(rows[:400], rows[:400, 0] * rows[:400, 1] > rows[:400, 2] / 2)
    assert Trees.of(booster).log_odds(rows) == pytest.approx(booster.decision_function(rows))


def test_weighted_reaches_its_target_on_real_gold(round):
    silver = harmonize(round.runs, method=Weighted()).annotations
    assert f1(silver, round.test) >= {"genes": 89.6, "chemicals": 90.3}[round.path.name]


def test_stacked_beats_every_run_and_trades_recall_for_precision(round):
    model = method_for("stacked", round)
    silver = harmonize(round.runs, method=model).annotations
    assert f1(silver, round.test) >= 1.5 + max(f1(run.annotations, round.test) for run in round.runs)
    for method in (model.with_min_confidence, lambda least: Weighted(min_confidence=least)):
        layers = (harmonize(round.runs, method=method(least)).annotations for least in (0.2, 0.5, 0.8))
        scores = [harmonizer.score(layer, round.test)["all", "exact"] for layer in layers]
        assert all(a.precision < b.precision and a.recall > b.recall for a, b in pairwise(scores))


@pytest.mark.parametrize("pick", [min, max])
def test_weighted_loses_under_a_point_to_spam_and_two_copies_of_the_smallest_or_largest_run(round, pick):
    copied = pick((run.annotations for run in round.runs), key=len)
    copies = [near_copy(copied, team) for team in ("copy 1", "copy 2")]
    attack = [tagging_everything(round.corpus, *round.test.counts), *copies]
    honest, attacked = (
        harmonize(r, method=Weighted()).annotations for r in (round.runs, round.runs + attack)
    )
    assert f1(attacked, round.test) > f1(honest, round.test) - 1


@pytest.mark.filterwarnings("error")
def test_stacked_trains_without_a_warning_from_scikit_learn(small):
    assert harmonizer.train(small.runs, [small.train], method="stacked").training["examples"] > 0
