"""Answers as plain edits to finished spans, from which nothing is learnt."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from harmonizer.core.corpus import Shard
from harmonizer.core.name_lists import NameLists
from harmonizer.core.notes import EXPERT
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.methods.shared.harmonization import Harmonization
from harmonizer.methods.shared.method import ShardRuns
from harmonizer.methods.shared.model import Model
from harmonizer.metrics.shared.overlaps import Overlaps
from harmonizer.review.answers import Answers
from harmonizer.review.concepts import with_concepts_of, with_experts_concepts
from harmonizer.review.judgement import rival_pairs


def amended(
    shard: Shard,
    spans: Spans,
    answers: Answers,
    stop_words: Collection[str] = STOP_WORDS,
    *,
    runs: Iterable[Run] = (),
    model: Model | None = None,
) -> Spans:
    """A shard's `spans` with the accepted ones, and without their rivals or the rejected ones.

    Given the `runs` and the `model` that built them, a new span has the teams and concepts of a build.
    """
    accepted, rejected = answers.tables(shard, stop_words)
    if not len(accepted):
        return spans.without(rejected)
    both = Spans.stacked([spans.bare(), accepted.bare()]).merged()
    (one, other), is_accepted = rival_pairs(shard, both), both.is_among(accepted)
    beaten = both.take(np.union1d(one[is_accepted[other]], other[is_accepted[one]]))
    goes = spans.is_among(rejected) | spans.is_among(beaten)
    certain = replace(
        accepted.bare(), confidence=None if spans.confidence is None else np.ones(len(accepted))
    )
    found = Spans.stacked([spans.where(~goes | spans.is_among(accepted)), certain]).merged()
    new = accepted.bare().where(~accepted.is_among(spans))
    if model and len(new) and answers.format > 1:
        given = Harmonization(runs, model, stop_words).given(shard)
        found = Spans.stacked([found, _as_voted(given, model, new, found)]).merged()
        found = with_moved_concepts(
            given, model, found, new, rejected, spans, answers.changes(shard, stop_words)
        )
    return as_experts_say(shard, found, accepted, is_linked=False)


def _as_voted(given: ShardRuns, model: Model, wanted: Spans, beside: Spans) -> Spans:
    """The `wanted` with their teams and concepts. A concept's choice depends on the spans `beside` it."""
    spans = Spans.stacked([wanted, beside]).merged()
    candidates = Candidates(given.shard, given.runs, given.tables, also=[spans])
    supported = candidates.supported(candidates.spans.is_among(spans))
    linked = model.link(given, replace(supported, confidence=spans.confidence))
    return linked.among(wanted)


def with_moved_concepts(
    given: ShardRuns, model: Model, spans: Spans, new: Spans, rejected: Spans, before: Spans, changes: Spans
) -> Spans:
    """An expert who only moves a span's edges has not judged its concepts, so they follow it as they were.

    That is a `new` span which overlaps just one `rejected` span of its group, and the other way round. Both
    are among the recorded `changes`, or else the new one is not, and no run has it.
    The rejected one has its concepts from the spans as they were `before`, or else from the runs.
    """
    proposed, new = Spans.stacked([table.bare() for table in given.tables]), new.bare()
    sources = rejected.where(rejected.is_among(before) | rejected.is_among(proposed))
    is_recorded = new.is_among(changes)
    inferred = new.where(~is_recorded & ~new.is_among(proposed))
    spans = _with_concepts_from(given, model, spans, inferred, sources, before)
    sources = sources.among(changes)
    # A span that is moved twice has its concepts from where it began.
    was_there = sources.is_among(before)
    on_the_way = Overlaps(given.shard, sources, sources.where(was_there)).reference_rows
    sources = sources.where(was_there | ~np.isin(np.arange(len(sources)), on_the_way))
    return _with_concepts_from(given, model, spans, new.where(is_recorded), sources, before)


def _with_concepts_from(
    given: ShardRuns, model: Model, spans: Spans, moved: Spans, sources: Spans, before: Spans
) -> Spans:
    pairs = Overlaps(given.shard, moved, sources)
    target, source = pairs.reference_rows, pairs.submitted_rows
    is_alone = (np.bincount(target)[target] == 1) & (np.bincount(source)[source] == 1)
    if not is_alone.any():
        return spans
    unlisted = _as_voted(given, model, sources.without(before), before)
    sources = Spans.stacked([before.among(sources), unlisted]).merged()
    rows = np.flatnonzero(spans.is_among(moved))
    return with_concepts_of(spans, rows[target[is_alone]], sources.take(source[is_alone]))


def as_experts_say(shard: Shard, spans: Spans, accepted: Spans, *, is_linked: bool) -> Spans:
    """Marks the `accepted`, which must all be among the `spans`, and gives them the experts' concepts."""
    rows = np.flatnonzero(spans.is_among(accepted))
    spans = with_experts_concepts(shard, spans, accepted, rows, is_linked)
    marks = NameLists.of(rows, np.zeros_like(rows), [EXPERT])
    return replace(spans, notes=NameLists.stacked([spans.notes, marks], [0, 0]).pooled())
