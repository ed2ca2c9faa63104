"""Corrections against a plain restatement with sets."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harmonizer.pipeline.corrections import Correction, Scope, changes, scope_of
from tests.builders import IL2, IL2_GENE, MICE, STAT5, S, corpus_of, layer, places, problems_of
from tests.made_up_round import on_documents

CORPUS = corpus_of(S, S, S, shard_size=2)
SPANS = st.sets(
    st.builds(
        lambda document, extent, group: (document, *extent, group),
        st.sampled_from("123"),
        st.sampled_from([IL2, IL2_GENE, STAT5, MICE]),
        st.sampled_from(["PRGE", "SPE"]),
    ),
    min_size=1,
)


@given(old=SPANS, new=SPANS, scope=st.sampled_from(Scope))
def test_a_correction_changes_what_its_scope_says_and_counts_it(old, new, scope):
    silver, file = layer(CORPUS, *old), layer(CORPUS, *new)
    replaced = {Scope.DOCUMENTS: set(file.documents), Scope.WHOLE: set("123"), Scope.ADDITIONS: set()}[scope]
    expected = {span for span in old if span[0] not in replaced} | new
    correction = Correction(silver, file, scope)
    corrected = silver.with_mentions([correction.spans(index) for index in range(2)])
    assert places(corrected) == expected
    found = changes(silver, corrected)
    assert (found["added"], found["removed"]) == (len(expected - old), len(old - expected))
    assert found["documents"] == len({span[0] for span in expected ^ old})


def table_of(corpus, documents, extent=IL2):
    spans = on_documents(layer(corpus, *[(id, *extent, "PRGE") for id in documents]), documents)
    return replace(spans, spans_only=True)


@pytest.mark.parametrize(
    ("size", "lacking", "extent", "scope"),
    [
        (2, [1], IL2, Scope.WHOLE),
        (3, [0, 2], IL2, Scope.WHOLE),
        (100, range(0, 100, 20), IL2, Scope.WHOLE),
        (3, [0, 2], STAT5, Scope.DOCUMENTS),
        (100, range(10, 100), IL2, Scope.DOCUMENTS),
        (100, range(0, 100, 3), IL2, None),
        (100, range(95, 100), IL2, None),
        (2, [1], STAT5, None),
    ],
)
def test_a_table_shows_whether_rows_were_deleted_or_left_out(size, lacking, extent, scope):
    corpus = corpus_of(*[S] * size, shard_size=7)
    kept = [id for number, id in enumerate(corpus.ids) if number not in lacking]
    files = table_of(corpus, corpus.ids), table_of(corpus, kept, extent)
    if scope:
        assert scope_of(*files) == scope
    else:
        assert "say what it holds" in problems_of(scope_of, *files)[0].message


def test_a_file_that_can_list_empty_documents_leaves_the_others_alone():
    file = replace(table_of(CORPUS, "12"), spans_only=False)
    assert scope_of(table_of(CORPUS, "123"), file) == Scope.DOCUMENTS
