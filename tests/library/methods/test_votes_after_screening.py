"""Spam has no vote and copies count once, in every method, unless the organiser admits them."""

from dataclasses import replace

import pytest

import harmonizer
from harmonizer import Run, Span, annotate, harmonize
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.pipeline import prepare, screened
from harmonizer.plugins import METHODS
from harmonizer.testing import sample_round
from tests.builders import IL2, MICE, STAT5, S, corpus_of, layer, places, problems_of
from tests.made_up_round import near_copy


def whole_texts(corpus):
    spans = (Span(d.id, 0, len(d.text), group) for d in corpus if d.text for group in ("PRGE", "DISO"))
    return Run("spam", "run", annotate(corpus, spans))


def twin_of_poor(small):
    return replace(small.runs[-1], team="twin")


def without_a_vote(silver):
    return {run["team"]: run["reason"] for run in silver.manifest["not_voting"]}


@pytest.mark.parametrize("method", METHODS)
def test_spam_and_a_copy_change_no_methods_spans(small, method):
    attacked = [*small.runs, whole_texts(small.corpus), twin_of_poor(small)]
    honest, silver = (
        harmonize(runs, method=prepare(runs, method, gold=[small.train])) for runs in (small.runs, attacked)
    )
    assert list(silver.annotations) == list(honest.annotations)
    assert without_a_vote(silver).keys() == {"spam", "twin"}


def test_the_manifest_says_why_and_names_no_other_team(small):
    reasons = without_a_vote(harmonize([*small.runs, whole_texts(small.corpus), twin_of_poor(small)]))
    assert reasons["spam"].startswith("Set aside by screening as spam (too-long, too-many)")
    assert reasons["twin"].startswith("Set aside by screening as a near copy of another team's run")


@pytest.mark.parametrize("flagged", [lambda small: whole_texts(small.corpus), twin_of_poor])
def test_an_admitted_run_votes(small, flagged):
    silver = harmonize([*small.runs, replace(flagged(small), admitted=True)])
    assert without_a_vote(silver) == {}
    assert places(silver.annotations) != places(harmonize(small.runs).annotations)


def test_a_copy_votes_once_its_source_is_excluded(small):
    runs = [*small.runs[:-1], replace(small.runs[-1], exclusion="It is the copy."), twin_of_poor(small)]
    assert without_a_vote(harmonize(runs)) == {"poor": "It is the copy."}


def test_a_copy_in_one_group_keeps_its_vote_in_another():
    small = sample_round(documents=200)
    own, copied = (list(run.annotations) for run in (small.runs[1], small.runs[-1]))
    spans = [span for span in own if span.group == "DISO"] + [span for span in copied if span.group == "PRGE"]
    runs = [small.runs[0], *small.runs[2:], Run("twin", "run", annotate(small.corpus, spans))]
    silver = harmonize(runs)
    (listed,) = silver.manifest["not_voting"]
    assert listed["groups"] == ["PRGE"]
    assert {span.group for span in silver.annotations if listed["team"] in span.teams} == {"DISO"}
    assert listed["team"] in {row["team"] for row in harmonizer.own_vote(runs)["scores"]}


@pytest.mark.parametrize("pick", [min, max])
def test_copies_of_a_run_cost_no_other_its_vote_whatever_they_are_called(round, pick):
    source = pick(round.runs, key=lambda run: len(run.annotations))
    silver = harmonize([*round.runs, near_copy(source.annotations, "a"), near_copy(source.annotations, "z")])
    assert without_a_vote(silver).keys() == {"a", "z"}
    assert places(silver.annotations) == places(round.silver)


@pytest.mark.parametrize("documents", [3, 15, 90])
@pytest.mark.parametrize("teams", ["ab", "abc"])
def test_teams_that_simply_agree_all_vote(teams, documents):
    corpus = corpus_of(*[S] * documents)
    spans = layer(corpus, *[(id, *extent, "PRGE") for id in corpus.ids for extent in (IL2, STAT5)])
    assert without_a_vote(harmonize(Run(team, "run", spans) for team in teams)) == {}


def test_two_teams_that_agree_against_a_third_on_a_tiny_corpus_all_vote():
    corpus = corpus_of(*[S] * 12)
    both, one = (
        layer(corpus, *[(id, *extent, "PRGE") for id in corpus.ids for extent in extents])
        for extents in ((IL2, STAT5), (IL2, MICE))
    )
    assert (
        without_a_vote(harmonize([Run("a", "run", both), Run("b", "run", both), Run("c", "run", one)])) == {}
    )


def test_teams_that_all_tag_whole_texts_all_vote(small):
    run = whole_texts(small.corpus)
    assert len(harmonize([run, replace(run, team="other")]).annotations) == len(run.annotations)


def test_two_thin_runs_make_no_spam_of_two_honest_ones(small):
    thin = [Run(f"thin {n}", "run", annotate(small.corpus, list(small.train)[n::10])) for n in range(2)]
    assert without_a_vote(harmonize([*small.runs[1:3], *thin])) == {}


def test_no_three_real_teams_lose_a_vote(round):
    teams = sorted({run.team for run in round.runs})
    for first in range(len(teams)):
        runs = screened(run for run in round.runs if run.team in (teams * 2)[first : first + 3])
        assert [run.screened.reason for run in runs] == [""] * len(runs)


def test_a_refusal_for_want_of_teams_names_the_run_that_was_set_aside(small):
    (problem,) = problems_of(harmonize, [small.runs[0], whole_texts(small.corpus)])
    assert problem.code == "too-few-teams"
    assert "spam/run: Set aside by screening as spam" in problem.message


def test_a_model_that_learnt_from_an_admitted_run_says_why_it_lacks_it(small):
    spam = whole_texts(small.corpus)
    model = harmonizer.train([*small.runs, replace(spam, admitted=True)], [small.train])
    (problem,) = problems_of(harmonize, [*small.runs, spam], method=model)
    assert "Admit a run to let it vote" in problem.message


def test_the_comparison_scores_what_a_build_gives(small):
    attacked = [*small.runs, whole_texts(small.corpus), twin_of_poor(small)]
    honest, found = (
        harmonizer.compare_methods(runs, test_gold=[small.test]) for runs in (small.runs, attacked)
    )
    assert [row for row in found["scores"] if row["method"]] == [r for r in honest["scores"] if r["method"]]
    assert any(note.startswith("twin/run: Set aside") for note in found.notes)


@pytest.mark.parametrize("admitted", [False, True])
def test_a_pile_of_spans_in_a_corner_of_the_corpus_is_never_paired(monkeypatch, admitted):
    corpus = corpus_of(*["x" * 1000] * 10, *[S * 30] * 400)
    pile = layer(corpus, *[(id, at, at + 14, "PRGE") for id in corpus.ids[:10] for at in range(980)])
    runs = [Run(team, "run", layer(corpus, IL2)) for team in "ab"]
    paired, pair = [], Candidates.__init__

    def recording(self, shard, runs, tables, **options):
        paired.extend(map(len, tables))
        pair(self, shard, runs, tables, **options)

    monkeypatch.setattr(Candidates, "__init__", recording)
    silver = harmonize([*runs, Run("pile", "run", pile, admitted=admitted)], method="weighted")
    assert "too thick" in without_a_vote(silver)["pile"]
    assert max(paired) == 1


def test_nobody_is_told_to_admit_a_run_that_is_too_thick():
    corpus = corpus_of(*["x" * 1000] * 10, *[S * 30] * 400)
    pile = layer(corpus, *[(id, at, at + 14, "PRGE") for id in corpus.ids[:10] for at in range(980)])
    (problem,) = problems_of(harmonize, [Run("a", "run", layer(corpus, IL2)), Run("pile", "run", pile)])
    assert "Admit a run" not in problem.message
