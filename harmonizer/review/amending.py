"""Answers as plain edits to finished spans, from which nothing is learnt."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from harmonizer.core.corpus import Shard
from harmonizer.core.links import Links
from harmonizer.core.notes import EXPERT
from harmonizer.core.spans import Spans, contained_rows
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.review.answers import Answers
from harmonizer.review.concepts import with_experts_concepts
from harmonizer.review.judgement import rival_pairs


def amended(shard: Shard, spans: Spans, answers: Answers, stop_words: Collection[str] = STOP_WORDS) -> Spans:
    """A shard's `spans` with the accepted ones, and without their rivals or the rejected ones."""
    accepted, rejected = answers.tables(shard, stop_words)
    if not len(accepted):
        return spans.where(~contained_rows(spans, rejected))
    both = Spans.stacked([spans.bare(), accepted.bare()]).merged()
    (one, other), is_accepted = rival_pairs(shard, both), contained_rows(both, accepted)
    beaten = both.take(np.union1d(one[is_accepted[other]], other[is_accepted[one]]))
    goes = contained_rows(spans, rejected) | contained_rows(spans, beaten)
    certain = replace(
        accepted.bare(), confidence=None if spans.confidence is None else np.ones(len(accepted))
    )
    staying = spans.where(~goes | contained_rows(spans, accepted))
    return as_experts_say(shard, Spans.stacked([staying, certain]).merged(), accepted, is_linked=False)


def as_experts_say(shard: Shard, spans: Spans, accepted: Spans, *, is_linked: bool) -> Spans:
    """Marks the `accepted`, which must all be among the `spans`, and gives them the experts' concepts."""
    rows = np.flatnonzero(contained_rows(spans, accepted))
    spans = with_experts_concepts(shard, spans, accepted, rows, is_linked)
    marks = Links.of(rows, np.zeros_like(rows), [EXPERT])
    return replace(spans, notes=Links.stacked([spans.notes, marks], [0, 0]).pooled())
