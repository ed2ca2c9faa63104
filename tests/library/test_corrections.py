"""Corrections against a plain restatement with sets."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from harmonizer.pipeline import Correction, Scope, changes
from tests.builders import IL2, IL2_GENE, MICE, STAT5, S, corpus_of, layer, places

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
    corrected = replace(silver, tables=[correction.spans(index) for index in range(2)])
    assert places(corrected) == expected
    found = changes(silver, corrected)
    assert (found["added"], found["removed"]) == (len(expected - old), len(old - expected))
    assert found["documents"] == len({span[0] for span in expected ^ old})
