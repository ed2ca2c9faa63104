"""What any layer gets from its keys, shown with labels on documents beside the mentions."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from harmonizer.core.arrays import Ints, ints, joined
from harmonizer.core.excerpts import Excerpt, only_documents, within
from harmonizer.core.layers import Items, Layer, LazyTables
from tests.builders import corpus_of, layer

FIRST_AND_LAST = np.array([True, False, True])


@dataclass(frozen=True, eq=False)
class Labels(Items):
    label: Ints

    @property
    def keys(self):
        return self.document, self.label

    @classmethod
    def stacked(cls, tables):
        return cls(joined(table.document for table in tables), joined(table.label for table in tables))

    def take(self, rows):
        return Labels(self.document[rows], self.label[rows])

    def bare(self):
        return self

    def count_by_group(self, rows=None):
        return {"label": len(self if rows is None else rows)}


def labels(*pairs):
    return Labels(*map(ints, zip(*pairs, strict=True)))


def pairs_in(*tables):
    return list(zip(*(column.tolist() for column in Labels.stacked(tables).keys), strict=True))


@pytest.fixture
def labelled():
    corpus = corpus_of("IL-2", "p53", "EGFR", shard_size=2)
    annotations = layer(corpus, *((id, 0, 3, "PRGE") for id in corpus.ids))
    tables = [labels((0, 7), (1, 7), (1, 8)), labels((2, 9))]
    return replace(annotations, layers={**annotations.layers, "labels": Layer(tables, {"label": 4})})


def test_items_are_compared_by_their_keys():
    ours, theirs = labels((0, 7), (0, 8), (1, 7)), labels((0, 8), (1, 8))
    assert pairs_in(ours.among(theirs)) == [(0, 8)]
    assert pairs_in(ours.without(theirs)) == [(0, 7), (1, 7)]


def test_every_layer_keeps_to_the_chosen_documents(labelled):
    some = only_documents(labelled, FIRST_AND_LAST)
    assert pairs_in(*some.layers["labels"].tables) == [(0, 7), (2, 9)]
    assert some.layers["labels"].counts == {"label": 2}
    assert some.counts == {"PRGE": 2}


def test_every_layer_is_renumbered_in_an_excerpt(labelled):
    excerpt = Excerpt(labelled.corpus, FIRST_AND_LAST).of(labelled)
    assert pairs_in(*excerpt.layers["labels"].tables) == [(0, 7), (1, 9)]
    assert [span.text for span in excerpt] == ["IL-", "EGF"]


def test_a_narrowed_layer_can_be_sent_to_another_process(labelled):
    sent = pickle.loads(pickle.dumps(within(labelled, range(1, 2))))
    assert pairs_in(*sent.layers["labels"].tables) == [(1, 7), (1, 8)]


def test_new_mentions_leave_the_other_layers(labelled):
    assert labelled.with_mentions([]).layers["labels"] is labelled.layers["labels"]


def test_a_changed_layer_loads_only_what_is_asked_for():
    loaded = []

    def load(index, bare):
        loaded.append((index, bare))
        return labels((index, 7))

    narrowed = Layer(LazyTables(3, load), {}).in_documents(FIRST_AND_LAST)
    assert pairs_in(narrowed.bare(2), narrowed.tables[1]) == [(2, 7)]
    assert loaded == [(2, True), (1, False)]
