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
from harmonizer.core.arrays import Ints, distinct, first_of_each, is_among, numbered
from harmonizer.core.concepts import has_identifier, identity
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.records import CountsRecord
from harmonizer.core.spans import Spans
from harmonizer.metrics.shared.overlaps import Overlaps, paired_references
from harmonizer.metrics.shared.scores import Comparison, Matched, Score, ratio, totals

LEVELS = ("exact mention", "nested mention", "sentence", "document")
_LINKS = "every concept of every span"
_FIGURES = ("reference", "submitted", "agreement", "precision", "recall", "f1")


@ANALYSES.register("concepts")
class Concepts(ShardedAnalyser):
    """Score a run's concepts by mention, sentence and document."""

    label = "Concept scores"
    position = 140
    is_scoring = True
    question = "Are the concepts right, by mention, sentence and document?"
    inputs = (THE_RUN, THE_REFERENCE)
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
        run, reference = given["first"], given["reference"]
        comparison = Comparison(run, reference, given.stated_stop_words, self.whole_corpus)
        if not comparison.has_scored(shard):
            return []
        overlaps = Matched(shard, *comparison.tables(shard, bare=False), matches=()).overlaps
        return [score.counts() for score in count_concepts(overlaps)]

    def combine(self, given: Inputs, parts: Sequence[list[CountsRecord]]) -> Analysis:
        counts = [Score(**record) for record in chain(*parts)]
        linked = {score.group for score in counts if score.reference}
        unlinked = sorted(given["reference"].counts.keys() - linked)
        notes = [f"The reference gives no {group} concepts." for group in unlinked]
        if not any(score.submitted for score in counts):
            notes.append("The run gives no concepts.")
        return self.result(given, {"scores": concept_totals(counts, given["reference"])}, notes)


def concept_scores(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] | None = None,
    whole_corpus: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """How well the run's concepts agree with the reference's. Spans without a concept take no part.

    Mentions agree if they match and share a concept. Sentences and documents are compared as sets of
    concepts, in which every alternative counts, so listing many costs precision there.
    """
    given = Inputs.for_score({"first": run, "reference": reference}, stop_words, progress)
    return Concepts(whole_corpus=whole_corpus).run(given)


def concept_totals(counts: Sequence[Score], reference: Annotations) -> Rows:
    """A group that the reference annotates without concepts is not judged. One that it lacks is all false."""
    groups = {s.group for s in counts if s.reference or (s.submitted and s.group not in reference.counts)}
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


def unit_of(shard: Shard, spans: Spans, starts: Ints) -> Ints:
    """Which of the sentences, sections or documents with these `starts` each span begins in."""
    return starts.searchsorted(shard.origins(spans) + spans.start, "right")


def count_concepts(overlaps: Overlaps) -> Iterator[Score]:
    """One shard's counts, for `concept_totals`."""
    shard, reference, run = overlaps.shard, overlaps.reference, overlaps.submitted
    truth, claims = reference.concepts.whose_name(has_identifier), run.concepts.whose_name(has_identifier)
    concept, concepts = numbered(map(identity, (*truth.names, *claims.names)))
    claims = replace(claims, value=concept[len(truth.names) + claims.value])
    truth = replace(truth, value=concept[truth.value])
    size, groups, sides = len(concepts), reference.groups, ((reference, truth), (run, claims))

    def scores(level: str, *counted: Ints) -> Iterator[Score]:
        """From the group of each thing that is counted."""
        columns = [np.bincount(group, minlength=len(groups)).tolist() for group in counted]
        return (Score(group, level, *counts) for group, *counts in zip(groups, *columns, strict=True))

    asked = truth.of_rows(overlaps.reference_rows)
    is_given = is_among(
        overlaps.submitted_rows[asked.span] * size + asked.value,
        np.sort(claims.span.astype(np.int64) * size + claims.value),
    )
    shares_a_concept = np.bincount(asked.span[is_given], minlength=len(overlaps)) > 0
    linked = [spans.group[links.span[first_of_each(links.span)]] for spans, links in sides]
    for level, matches in zip(LEVELS[:2], (overlaps.is_equal, overlaps.is_nested), strict=True):
        chosen = matches & shares_a_concept
        paired = paired_references(overlaps.reference_rows[chosen], overlaps.submitted_rows[chosen])
        yield from scores(level, *linked, reference.group[paired])

    yield from scores(_LINKS, *(spans.group[links.span] for spans, links in sides))
    sentences = [unit_of(shard, spans, shard.sentence_starts) for spans, _ in sides]
    documents = [spans.document.astype(np.int64) - shard.first for spans, _ in sides]
    for level, units in zip(LEVELS[2:], (sentences, documents), strict=True):
        # A unit, a concept and a group as one number.
        wanted, given = (
            distinct((unit[links.span] * size + links.value) * len(groups) + spans.group[links.span])
            for unit, (spans, links) in zip(units, sides, strict=True)
        )
        items = (wanted, given, wanted[is_among(wanted, given)])
        yield from scores(level, *(item % len(groups) for item in items))
