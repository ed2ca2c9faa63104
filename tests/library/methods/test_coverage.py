"""A run that did not see a document has no vote on it. One that saw it and found nothing votes against."""

import json
from dataclasses import replace
from random import Random

import pytest

import harmonizer
from harmonizer import Consensus, Run, Span, harmonize
from harmonizer.pipeline import prepare, restore_model
from tests.builders import IL2, STAT5, S, corpus_of, layer, places
from tests.made_up_round import on_documents

CORPUS = corpus_of(S, S, S, shard_size=2)


def worker(team, saw, *extents):
    return Run(team, "run", on_documents(layer(CORPUS, *[(*e, "PRGE") for e in extents]), saw))


CROWD = [
    worker("a", "12", ("1", *IL2), ("2", *IL2)),
    worker("b", "23", ("3", *STAT5)),
    worker("c", "23", ("3", *STAT5)),
    worker("d", "23", ("3", *STAT5)),
]


def documents(runs, method):
    return [span.document for span in harmonize(runs, method=method).annotations]


@pytest.mark.parametrize("method", [Consensus(votes=0.5), harmonizer.Weighted()], ids=str)
def test_only_those_who_saw_a_document_vote_on_it(method):
    assert documents(CROWD, method) == ["1", "3"]


def test_a_file_that_cannot_list_empty_documents_saw_them_all():
    tables = [replace(run, annotations=replace(run.annotations, spans_only=True)) for run in CROWD]
    assert documents(tables, Consensus(votes=0.5)) == ["3"]


def test_settings_that_were_stored_earlier_still_count_a_missing_document_against():
    weights = {"PRGE": {"towards": [1.0] * 4, "against": [1.0] * 4}}
    for name, settings in (
        ("consensus", {"votes": 0.5, "agree": "nested", "boundary": "popular", "reach": None}),
        ("weighted", {"min_confidence": 0.4, "weights": weights}),
    ):
        model = restore_model(name, settings, CROWD)
        assert (documents(CROWD, model), model.settings) == (["3"], settings)
    assert documents(CROWD, restore_model("consensus", Consensus(votes=0.5).settings, CROWD)) == ["1", "3"]


def in_turns(round):
    """Each team twice, as two workers who share the documents."""
    halves = round.corpus.ids[::2], round.corpus.ids[1::2]
    return [
        Run(f"{run.team} {number}", "run", on_documents(run.annotations, half))
        for run in round.runs
        for number, half in enumerate(halves)
    ]


@pytest.mark.parametrize("method", ["weighted", "totum", "stacked"])
def test_sharing_out_the_documents_costs_little(small, method):
    runs = in_turns(small)
    silver = harmonize(runs, method=prepare(runs, method, gold=[small.train])).annotations
    assert harmonizer.score(silver, small.test)["all", "exact"].f1 > 0.93


def test_a_totum_model_without_weights_for_unseen_documents_takes_them_as_empty(small, folder):
    stored = harmonizer.train(small.runs, [small.train]).as_dict()
    for crf in stored["groups"].values():
        crf["tag_weights"] = [run[:3] for run in crf["tag_weights"]]
    model = harmonizer.load_model(folder.file(json.dumps(stored)))
    partial = [replace(run, annotations=on_documents(run.annotations, [])) for run in small.runs[:3]]
    empty = [replace(run, annotations=layer(small.corpus)) for run in small.runs[:3]]
    one, other = (harmonize([*runs, small.runs[3]], method=model).annotations for runs in (partial, empty))
    assert (places(one), model.as_dict()["groups"]) == (places(other), stored["groups"])


def test_spans_whose_edges_never_agree_still_give_the_one_in_the_middle():
    corpus, chance = corpus_of(*[" ".join(["word"] * 20)] * 40), Random(0)
    edges = [(20, 69), (15, 69), (25, 69), (20, 64), (20, 74)]
    dealt = [chance.sample(edges, len(edges)) for _ in corpus.ids]
    runs = [
        Run(
            str(n),
            "run",
            harmonizer.annotate(
                corpus, [Span(id, *own[n], "DISO") for id, own in zip(corpus.ids, dealt, strict=True)]
            ),
        )
        for n in range(len(edges))
    ]
    assert places(harmonize(runs, method="weighted").annotations) == {
        (id, 20, 69, "DISO") for id in corpus.ids
    }


def test_pairs_are_compared_where_both_saw_the_document():
    rows = harmonizer.pairwise(CROWD)["pairs"]
    counts = {
        (row["reference_run"][0], row["evaluated_run"][0]): (row["reference"], row["submitted"])
        for row in rows
        if (row["group"], row["match"]) == ("all", "exact")
    }
    assert (counts["a", "b"], counts["b", "c"]) == ((1, 0), (1, 1))


def test_the_own_vote_score_leaves_out_what_a_run_did_not_see(small):
    runs = [*small.runs[1:], Run("half", "run", on_documents(small.train, small.train.documents[:10]))]
    rows = harmonizer.own_vote(runs)["scores"]
    assert min(row["f1_without_own_vote"] for row in rows if row["team"] == "half") > 0.85


def test_screening_finds_a_copy_of_part_of_a_run_and_flags_no_honest_worker(small):
    assert harmonizer.screen(in_turns(small))["flags"] == []
    part = Run("twin", "run", on_documents(small.runs[-1].annotations, small.corpus.ids[:20]))
    assert {flag["team"] for flag in harmonizer.screen([*small.runs, part])["flags"]} == {"poor", "twin"}


def test_the_recommendation_follows_the_teams_and_the_gold():
    corpus = corpus_of(*[S] * 300)
    runs, gold = [Run(team, "run", layer(corpus, IL2)) for team in "abc"], layer(corpus, IL2)
    assert harmonizer.recommend_method(runs[:1]).method == "union"
    assert harmonizer.recommend_method(runs, gold=[on_documents(gold, corpus.ids[:20])]).method == "weighted"
    assert harmonizer.recommend_method(runs, gold=[gold]).method == "stacked"
    assert "4 of the 4 runs saw only some" in harmonizer.recommend_method(CROWD).reason


@pytest.mark.parametrize("method", ["consensus", "weighted"])
def test_a_discontinuous_span_keeps_its_parts_and_stays_beside_one_that_shares_a_word(method):
    corpus = corpus_of("breast and lung cancer")
    whole = layer(corpus, (0, 22), (11, 22))
    parted = whole.with_mentions([whole.tables[0].with_parts({0: ((0, 6), (16, 22))}).merged()])
    runs = [Run(team, "run", parted) for team in "abc"] + [Run("d", "run", layer(corpus, (0, 22)))]
    silver = harmonize(runs, method=method).annotations
    assert [span.text for span in silver] == ["breast cancer", "lung cancer"]
