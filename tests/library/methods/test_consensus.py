from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from harmonizer import Concept, Consensus, Run, Span, harmonize
from tests.builders import ACTIVATES, IL2, IL2_GENE, STAT5, S, codes_of, corpus_of, extents, layer
from tests.library import brute_force, strategies

CORPUS = corpus_of(S)


def teams(*spans_of_each):
    return [Run(f"team{n}", "run", layer(CORPUS, *spans)) for n, spans in enumerate(spans_of_each)]


def test_a_team_has_one_vote_and_the_order_of_runs_changes_no_byte(tmp_path):
    runs = teams([IL2], [IL2_GENE]) + [Run("C", name, layer(CORPUS, ACTIVATES)) for name in "xyz"]
    results = set()
    for order in permutations(runs):
        silver = harmonize(order)
        harmonizer.write(silver.annotations, tmp_path / "silver.xml.gz")
        results.add(((tmp_path / "silver.xml.gz").read_bytes(), repr(silver.manifest)))
    assert (extents(silver.annotations), len(results)) == ([IL2], 1)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (Consensus(), [IL2_GENE]),
        (Consensus(boundary="narrowest"), [IL2]),
        (Consensus(votes=4), [IL2]),
        (Consensus(votes=4, reach=1), []),
        (Consensus(votes=3, reach=1), [IL2]),
        (Consensus(votes=3, agree="exact"), []),
        (Consensus(votes=0.8), [IL2]),
        (Consensus.union(), [(0, 25)]),
    ],
)
def test_settings(method, expected):
    runs = teams([IL2], [IL2_GENE], [IL2_GENE], [(0, 25)])
    assert extents(harmonize(runs, method=method).annotations) == expected


def test_a_share_counts_only_the_teams_that_entered_the_group():
    runs = teams([IL2], [IL2, STAT5], [("1", *IL2, "DISO")])
    silver = harmonize(runs, method=Consensus(votes=1.0)).annotations
    assert [(span.text, span.group) for span in silver] == [("IL-2", "DISO"), ("IL-2", "PRGE")]


def test_crossing_spans_both_stay():
    assert extents(harmonize(teams(*[[IL2_GENE, (5, 19)]] * 2)).annotations) == [IL2_GENE, (5, 19)]


def test_a_silver_span_records_its_teams_and_counts_teams_for_each_concept():
    def run(team, name, *identifiers):
        span = Span("1", *IL2, "PRGE", concepts=tuple(Concept("X", id) for id in identifiers))
        return Run(team, name, harmonizer.annotate(CORPUS, [span]))

    (span,) = harmonize([run("A", "1", "p", "q"), run("A", "2", "q"), run("B", "1", "P")]).annotations
    assert (span.teams, span.concept_votes) == (("A", "B"), (2, 1))
    assert span.concepts == (Concept("X", "p"), Concept("X", "q"))


def test_the_fullest_spelling_of_a_concept_is_kept_and_a_team_with_two_spellings_votes_once():
    concepts = [Concept("mesh", "d1"), Concept("MeSH", "D1", ("T116",)), Concept("MESH", "D1", ("T116",))]
    for order in permutations(concepts):
        runs = [
            Run(team, name, harmonizer.annotate(CORPUS, [Span("1", *IL2, "PRGE", concepts=(concept,))]))
            for (team, name), concept in zip(("A1", "A2", "B1"), order, strict=True)
        ]
        (span,) = harmonize(runs).annotations
        assert (list(map(str, span.concepts)), span.concept_votes) == (["MESH:D1:T116"], (2,))


def test_runs_that_cannot_give_a_consensus_are_refused():
    assert codes_of(harmonize, []) == codes_of(harmonize, teams([IL2])) == ["too-few-teams"]
    assert codes_of(harmonize, teams([IL2], [IL2]) * 2) == ["repeated-run"]


@pytest.mark.parametrize(
    "setting", [{"votes": 0}, {"votes": 1.5}, {"agree": "fuzzy"}, {"boundary": "x"}, {"reach": -1}]
)
def test_bad_settings_are_refused(setting):
    assert codes_of(Consensus, **setting) == ["bad-setting"]


@settings(max_examples=200)
@given(
    strategies.texts,
    st.integers(1, 3),
    st.fixed_dictionaries(
        {
            "votes": st.integers(1, 3),
            "agree": st.sampled_from(["nested", "exact", "cos98", "cos90"]),
            "boundary": st.sampled_from(["popular", "widest", "narrowest"]),
            "reach": st.none() | st.integers(0, 2),
        }
    ),
    st.data(),
)
def test_consensus_equals_a_brute_force_vote_however_it_is_sharded(texts, shard_size, options, data):
    corpus = corpus_of(*texts.values(), shard_size=shard_size)
    spans = {name: data.draw(strategies.spans(texts)) for name in ("A1", "A2", "B1", "C1")}
    runs = [Run(*name, layer(corpus, *found)) for name, found in spans.items()]
    pooled = {"A": spans["A1"] | spans["A2"], "B": spans["B1"], "C": spans["C1"]}
    trimmed = {team: brute_force.trim(texts, found) for team, found in pooled.items()}
    silver = harmonize(runs, method=Consensus(**options)).annotations
    found = {(span.document, span.start, span.end, span.group): span.teams for span in silver}
    assert found == brute_force.consensus(texts, trimmed, **options)
