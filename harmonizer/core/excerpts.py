"""Annotations on some of their documents: within the same corpus, or in a small corpus of their own."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from harmonizer.core.annotations import Annotations, count_spans
from harmonizer.core.arrays import Mask
from harmonizer.core.corpus import Corpus
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans


def without_groups(layer: Annotations, groups: Collection[str]) -> Annotations:
    """It keeps the digest, which names the file, and loads no shard."""
    counts = {group: count for group, count in layer.counts.items() if group not in groups}
    if len(counts) == len(layer.counts):
        return layer
    return layer.with_mentions(
        layer.mentions.changed(partial(_without_groups, layer.covered, groups)), counts
    )


def _without_groups(documents: Mask, groups: Collection[str], spans: Spans) -> Spans:
    return spans.where(documents[spans.document] & ~spans.is_in_groups(groups))


def only_documents(layer: Annotations, documents: Mask) -> Annotations:
    if not (layer.covered & ~documents).any():
        return layer
    tables, digest = (
        layer.mentions.changed(partial(Spans.in_documents, documents=documents)),
        digest_of([layer.digest, np.packbits(documents).data.hex()]),
    )
    return replace(
        layer,
        digest=digest,
        counts=count_spans(tables),
        tables=tables,
        covered=layer.covered & documents,
        spans_only=layer.has_unstated_documents,
    )


class Excerpt(Corpus):
    """Some documents of a corpus, in memory. Tokens weigh what they weigh in the whole."""

    def __init__(self, whole: Corpus, documents: Mask) -> None:
        self._chosen, self._indices, found = documents, [], []
        for shard in whole.shards():
            if len(places := np.flatnonzero(documents[shard.numbers])):
                self._indices.append(shard.index)
                found += [shard.documents[place] for place in places.tolist()]
        super().__init__(found, shard_size=whole.shard_size)
        self.frequencies = whole.frequencies

    def of(self, layer: Annotations) -> Annotations:
        """The layer here. It keeps the `counts` of the whole, which say what groups it entered."""
        tables = layer.mentions.changed(partial(Spans.in_documents, documents=self._chosen))
        spans = Spans.stacked([tables[index] for index in self._indices])
        spans = replace(spans, document=(np.cumsum(self._chosen) - 1)[spans.document])
        edges = spans.document.searchsorted(np.arange(self.shard_count + 1) * self.shard_size).tolist()
        parts = [spans.take(np.arange(low, high)) for low, high in pairwise(edges)]
        return replace(layer, corpus=self, tables=parts, covered=layer.covered[self._chosen])


def mask_of(corpus: Corpus, numbers: range) -> Mask:
    mask = np.zeros(len(corpus), dtype=bool)
    mask[numbers.start : numbers.stop] = True
    return mask


def within(layer: Annotations, numbers: range) -> Annotations:
    """The layer on a run of documents. It keeps the `counts` of the whole, and so loads no shard."""
    if (mask := mask_of(layer.corpus, numbers)).all():
        return layer
    digest = digest_of([layer.digest, numbers.start, numbers.stop])
    return replace(
        layer,
        digest=digest,
        tables=layer.mentions.changed(partial(Spans.in_documents, documents=mask)),
        covered=layer.covered & mask,
        spans_only=layer.has_unstated_documents,
    )


def in_document(layer: Annotations, number: int) -> Spans:
    table = layer.tables[number // layer.corpus.shard_size]
    return table.where(table.document == number)
