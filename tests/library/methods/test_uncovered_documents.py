"""A silver standard covers only the documents that enough teams saw."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from harmonizer import Consensus, Run, harmonize
from harmonizer.pipeline import Build, prepare, run_locally
from harmonizer.pipeline.build import build_warnings
from harmonizer.plugins import METHODS
from tests.builders import IL2, MICE, S, corpus_of, layer, places
from tests.made_up_round import on_documents

CORPUS = corpus_of(S, S, S, S, shard_size=3)
EXTENTS = {"PRGE": IL2, "SPE": MICE}


def team(name, saw, groups=("PRGE",), corpus=CORPUS):
    spans = layer(corpus, *[(id, *EXTENTS[group], group) for id in saw for group in groups])
    return Run(name, "run", on_documents(spans, saw))


def test_documents_that_one_team_saw_are_counted_and_neither_scored_nor_written(tmp_path):
    runs = [team("a", "1234"), team("b", "12")]
    silver = harmonize(runs)
    assert silver.annotations.documents == ["1", "2"]
    assert silver.manifest["uncovered"] == {"documents": 2, "groups": []}
    assert "2 of the 4 documents are not covered" in build_warnings(silver, runs)[0]["reason"]
    assert harmonizer.score(runs[0].annotations, silver.annotations)["all", "exact"].f1 == 1
    for name in ("silver.xml", "silver.conll", "silver.jsonl"):
        harmonizer.write(silver.annotations, tmp_path / name)
        assert len(harmonizer.read_corpus(tmp_path / name)) == 2
    assert harmonizer.train_baseline(silver.annotations).training["documents"] == 2


@pytest.mark.parametrize("method", METHODS)
def test_no_method_covers_what_nobody_saw(small, method):
    seen = small.corpus.ids[:50]
    runs = [replace(run, annotations=on_documents(run.annotations, seen)) for run in small.runs]
    silver = harmonize(runs, method=prepare(runs, method, gold=[small.train]))
    assert silver.annotations.documents == list(seen)


def test_a_trained_method_needs_two_teams(small):
    seen = small.corpus.ids[:50]
    runs = [small.runs[0], replace(small.runs[1], annotations=on_documents(small.runs[1].annotations, seen))]
    silver = harmonize(runs, method=harmonizer.train(runs, [small.train])).annotations
    assert silver.documents == list(seen)
    assert {span.document for span in silver} <= set(seen)


def test_a_teams_two_runs_see_a_document_once():
    runs = [team("a", "12"), replace(team("a", "23"), name="other"), team("b", "34")]
    assert harmonize(runs).annotations.documents == ["3"]


def test_a_share_of_all_teams_needs_as_many_to_have_seen_the_document():
    runs = [team("a", "1234"), team("b", "12"), team("c", "1")]
    assert harmonize(runs, method=Consensus(votes=0.5, share_of="all")).annotations.documents == ["1", "2"]


def test_a_team_that_did_not_enter_a_group_is_no_witness_for_it():
    silver = harmonize([team("a", "1234", EXTENTS), team("b", "1234"), team("c", "12", ["SPE"])]).annotations
    assert silver.documents == ["1", "2"]
    assert silver.counts == {"PRGE": 2, "SPE": 2}


def test_the_warning_names_the_group_that_limits_the_documents():
    runs = [team("a", "1234", EXTENTS), team("b", "1234"), team("c", "123", ["SPE"])]
    assert "too few teams saw them in SPE." in build_warnings(harmonize(runs), runs)[0]["reason"]


@pytest.mark.parametrize("method", ["consensus", "union", "weighted"])
def test_a_stray_mention_costs_no_document(method):
    stray = layer(CORPUS, ("1", *IL2, "PRGE"), ("1", *MICE, "SPE"))
    runs = [team("a", "1234"), team("b", "1234"), Run("c", "run", on_documents(stray, "12"))]
    if method == "consensus":
        runs.append(Run("d", "run", on_documents(stray, "1234")))
    assert harmonize(runs, method=method).manifest["uncovered"] == {"documents": 0, "groups": ["SPE"]}


def test_a_group_that_few_documents_could_have_is_left_out_instead_of_the_documents():
    corpus = corpus_of(*[S] * 11)
    runs = [team("a", corpus.ids, corpus=corpus), team("b", ["1"], ["SPE"], corpus)]
    silver = harmonize(runs, method="union")
    assert silver.annotations.counts == {"PRGE": 11}
    assert silver.manifest["uncovered"] == {"documents": 0, "groups": ["SPE"]}


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sets(st.sampled_from("1234"), min_size=1),
            st.sets(st.sampled_from(sorted(EXTENTS)), min_size=1),
        ),
        min_size=2,
        max_size=4,
    )
)
def test_where_all_teams_agree_no_covered_document_lacks_a_mention(entries):
    silver = harmonize(team(str(n), saw, groups) for n, (saw, groups) in enumerate(entries))
    groups, documents = silver.annotations.counts, silver.annotations.documents
    assert places(silver.annotations) == {
        (id, *EXTENTS[group], group) for id in documents for group in groups
    }


def test_an_experts_answer_does_not_cover_a_document():
    answers = harmonizer.collect_answers(
        CORPUS, [harmonizer.Answer(harmonizer.Span("4", *IL2, "PRGE"), True)]
    )
    silver = harmonize([team("a", "1234"), team("b", "12")], answers=answers).annotations
    assert silver.counts == {"PRGE": 2}


def test_an_earlier_release_is_rebuilt_on_the_whole_corpus():
    build = Build([team("a", "1234"), team("b", "12")], Consensus(), whole_corpus=True)
    assert run_locally(build).annotations.documents == ["1", "2", "3", "4"]
