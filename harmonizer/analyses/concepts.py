"""Scores for the concepts that a run gives: by mention, by sentence and by document."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from harmonizer.analyses.shared.analyser import (
    ANALYSES,
    SCORE_COLUMNS,
    THE_REFERENCE,
    THE_RUN,
    Inputs,
    Layout,
    ShardedAnalyser,
    WholeCorpus,
)
from harmonizer.analyses.shared.result import Analysis, Rows
from harmonizer.core.annotations import Annotations
from harmonizer.core.arrays import Ints, ints, kinds_of_rows, numbered
from harmonizer.core.concepts import has_identifier, identity
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.links import Links
from harmonizer.core.records import CountsRecord
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.metrics.shared.overlaps import Overlaps, paired_references
from harmonizer.metrics.shared.scores import Comparison, Score, ratio, totals

LEVELS = ("exact mention", "nested mention", "sentence", "document")
_LINKS = "every concept of every span"
_FIGURES = ("reference", "submitted", "agreement", "precision", "recall", "f1")


@ANALYSES.register("concepts")
class Concepts(ShardedAnalyser):
    """Score a run's concepts by mention, sentence and document."""

    label = "Concept scores"
    position = 140
    question = "Are the concepts right, by mention, sentence and document?"
    inputs = (
        THE_RUN,
        THE_REFERENCE,
    )
    layouts = (
        Layout(
            "scores",
            "Concept scores",
            "group level",
            f"{SCORE_COLUMNS} reference_alternatives submitted_alternatives",
            about="Alternatives are the mean number of concepts of a span that has any.",
        ),
    )

    whole_corpus: WholeCorpus = False

    def count(self, given: Inputs, shard: Shard) -> list[CountsRecord]:
        comparison = Comparison(given["first"], given["reference"], given.stop_words, self.whole_corpus)
        if not comparison.has_scored(shard):
            return []
        return [score.counts() for score in count_concepts(shard, *comparison.tables(shard, bare=False))]

    def combine(self, given: Inputs, parts: Sequence[list[CountsRecord]]) -> Analysis:
        counts = [Score(**own) for own in chain(*parts)]
        linked = {score.group for score in counts if score.reference}
        unlinked = sorted(given["reference"].counts.keys() - linked)
        notes = [f"The reference gives no {group} concepts." for group in unlinked]
        if not any(score.submitted for score in counts):
            notes.append("The run gives no concepts.")
        return self.result(given, {"scores": concept_totals(counts)}, notes)


def concept_scores(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """How well the run's concepts agree with the reference's. Spans without a concept take no part.

    Mentions agree if they match and share a concept. Sentences and documents are compared as sets of
    concepts, in which every alternative counts, so listing many costs precision there.
    """
    given = Inputs({"first": run, "reference": reference}, stop_words, progress)
    return Concepts(whole_corpus=whole_corpus).run(given)


def count_concepts(shard: Shard, reference: Spans, run: Spans) -> list[Score]:
    """One shard's counts, for `concept_totals`."""
    return list(_count(shard, with_concepts(reference), with_concepts(run)))


def concept_totals(counts: Sequence[Score]) -> Rows:
    groups = {score.group for score in counts if score.reference}
    sums = {(score.group, score.match): score for score in totals(counts, groups, (*LEVELS, _LINKS))}
    return [
        {
            "group": group,
            "level": level,
            **{name: getattr(score, name) for name in _FIGURES},
            "reference_alternatives": ratio(sums[group, _LINKS].reference, sums[group, LEVELS[0]].reference),
            "submitted_alternatives": ratio(sums[group, _LINKS].submitted, sums[group, LEVELS[0]].submitted),
        }
        for (group, level), score in sums.items()
        if level != _LINKS
    ]


def with_concepts(spans: Spans) -> Spans:
    """The spans that name a concept. A bare semantic type or namespace is none."""
    links = spans.concepts
    real = ints(map(has_identifier, links.names))[links.value] > 0
    links = Links(links.span[real], links.value[real], links.votes[real], links.names)
    return replace(spans, concepts=links, teams=Links()).where(
        np.bincount(links.span, minlength=len(spans)) > 0
    )


def unit_of(shard: Shard, spans: Spans, starts: Ints) -> Ints:
    """Which of the sentences, sections or documents with these `starts` each span begins in."""
    return starts.searchsorted(shard.origins(spans) + spans.start, "right")


def _count(shard: Shard, reference: Spans, run: Spans) -> Iterator[Score]:
    both = Spans.stacked([reference, run])
    concept = numbered(map(identity, both.concepts.names))[0][both.concepts.value]
    overlaps = Overlaps(shard, reference, run)
    links = replace(both.concepts, value=concept)
    own, other = (
        links.of_rows(overlaps.reference_rows),
        links.of_rows(overlaps.submitted_rows + len(reference)),
    )
    size = len(links.names)
    shared = np.intersect1d(own.span * size + own.value, other.span * size + other.value) // max(size, 1)
    shares_a_concept = np.bincount(shared, minlength=len(overlaps)) > 0
    for level, matches in zip(LEVELS[:2], (overlaps.is_equal, overlaps.is_nested), strict=True):
        chosen = matches & shares_a_concept
        paired = paired_references(overlaps.reference_rows[chosen], overlaps.submitted_rows[chosen])
        yield from _scores(
            level, both, np.arange(len(reference)), np.arange(len(reference), len(both)), paired
        )

    in_reference = links.span < len(reference)
    yield from _scores(_LINKS, both, links.span[in_reference], links.span[~in_reference])
    for level, starts in zip(LEVELS[2:], (shard.sentence_starts, shard.document_starts), strict=True):
        item = kinds_of_rows(unit_of(shard, both, starts)[links.span], both.group[links.span], concept)
        span = links.span[np.unique(item, return_index=True)[1]]
        wanted, given = np.unique(item[in_reference]), np.unique(item[~in_reference])
        yield from _scores(level, both, span[wanted], span[given], span[np.intersect1d(wanted, given)])


def _scores(level: str, spans: Spans, *rows: Ints) -> Iterator[Score]:
    columns = [spans.count_by_group(part) for part in rows]
    return (Score(group, level, *(column.get(group, 0) for column in columns)) for group in spans.groups)
