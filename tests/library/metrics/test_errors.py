from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from harmonizer.core.corpus import Shard
from harmonizer.metrics.shared.errors import classify
from harmonizer.metrics.shared.scores import Comparison
from tests.builders import corpus_of, layer
from tests.library import strategies


def overlap(one, other):
    return one[0] == other[0] and one[2] < other[3] and other[2] < one[3]


@given(st.data(), strategies.texts)
def test_each_unmatched_span_is_in_one_error_that_fits_its_name(data, texts):
    corpus = corpus_of(*texts.values())
    layers = [layer(corpus, *data.draw(strategies.spans(texts))) for _ in range(2)]
    tables = Comparison(*layers, ()).tables(Shard(corpus, 0))
    reference, run = (
        [(d, table.groups[g], start, end) for d, g, start, end in zip(*table.columns, strict=True)]
        for table in tables
    )
    wanted, given, alone = Counter(), Counter(), {}
    for kind, ours, theirs in classify(*tables):
        left = [] if ours is None else [reference[row] for row in ours]
        right = [] if theirs is None else [run[row] for row in theirs]
        wanted.update(left)
        given.update(right)
        alone[kind] = left + right
        for one, other in zip(left, right, strict=False):
            edges = {(True, False): "left boundary", (False, True): "right boundary"}
            boundary = edges.get((one[2] != other[2], one[3] != other[3]), "both boundaries")
            assert overlap(one, other)
            assert kind == (boundary if one[1] == other[1] else "wrong group")
    assert (wanted, given) == (Counter(set(reference) - set(run)), Counter(set(run) - set(reference)))
    assert not any(overlap(one, other) for one in alone["missed"] for other in alone["spurious"])
