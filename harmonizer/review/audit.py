"""Estimating a silver standard's quality from random sentences that experts annotated in full."""

import hashlib
import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import numpy as np
from typing_extensions import TypedDict

from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.arrays import Ints
from harmonizer.core.corpus import Corpus, Document, Shard
from harmonizer.core.problems import refusal
from harmonizer.core.spans import OFFSET_BITS, Spans, contained_rows
from harmonizer.core.trimming import STOP_WORDS, trim_spans
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.review.answers import Answers
from harmonizer.review.intervals import Share

# The answers give themselves away if chance would put so many in the sample less often than this.
_TOO_UNLIKELY = 1e-6


class Sentence(TypedDict):
    """`number` is its document's place in the corpus."""

    document: str
    number: int
    start: int
    end: int
    text: str


class Sample(TypedDict):
    """Random `sentences` out of the corpus's `total`. Any first few of them are a random sample too."""

    sentences: list[Sentence]
    total: int


class Estimate(TypedDict):
    """A `measure` (`precision`, `recall` or `f1`) with its 95% interval. All is None if nothing bears on it.

    It rests on that many `spans`. `more_sentences` would halve the interval.
    """

    group: str
    measure: str
    spans: int
    value: float | None
    low: float | None
    high: float | None
    more_sentences: int | None


class Audit(TypedDict):
    sentences: int
    total: int
    estimates: list[Estimate]


def sentences_of(document: Document) -> Sequence[tuple[int, int]]:
    """A document that is not split into sentences has its sections instead."""
    return document.sentences or [(start, end) for start, end, _ in document.sections if start < end]


def sentences_in(shard: Shard) -> list[Sentence]:
    return [
        {"document": own.id, "number": number, "start": start, "end": end, "text": own.text[start:end]}
        for number, own in enumerate(shard.documents, start=shard.first)
        for start, end in sentences_of(own)
    ]


class Sampling:
    """Drawing `count` sentences as a step. The draw depends on the corpus and the `seed`, and on no build.

    A larger count gives the same sentences first, so an audit can be extended.
    """

    def __init__(self, corpus: Corpus, *, count: int, seed: int = 0) -> None:
        self._corpus, self._count, self._seed = corpus, count, seed

    def plan(self) -> Sequence[int]:
        return range(self._corpus.shard_count)

    def work(self, index: int) -> Sample:
        sentences = sentences_in(Shard(self._corpus, index))
        return self.combine([{"sentences": sentences, "total": len(sentences)}])

    def combine(self, parts: Sequence[Sample]) -> Sample:
        drawn = heapq.nsmallest(self._count, chain(*(part["sentences"] for part in parts)), key=self._lot)
        return {"sentences": drawn, "total": sum(part["total"] for part in parts)}

    def _lot(self, sentence: Sentence) -> bytes:
        return hashlib.sha256(f"{self._seed} {sentence['start']} {sentence['document']}".encode()).digest()


class AuditPart(TypedDict):
    """By group, each sentence's right, extra and missed spans, and how many sentences have answers."""

    counts: dict[str, list[list[int]]]
    answered: int


class Auditing:
    """Estimating exact precision, recall and F as a step. It gives an `Audit`.

    `annotated` has the experts' spans in the sample's sentences; a span belongs to the one that it starts in.
    They must not have gone into the build. Given the build's `answers`, this raises `InputError` if they did.
    """

    def __init__(
        self,
        silver: Annotations,
        sample: Sample,
        annotated: Annotations,
        *,
        answers: Answers | None = None,
        stop_words: Collection[str] = STOP_WORDS,
    ) -> None:
        if not sample["sentences"]:
            raise refusal("bad-setting", "An audit needs at least one annotated sentence.")
        self._corpus = common_corpus([silver, annotated, *([] if answers is None else [answers.accepted])])
        self._silver, self._annotated, self._answers, self._stop_words = (
            silver,
            annotated,
            answers,
            stop_words,
        )
        self._sentences = sorted({(own["number"], own["start"], own["end"]) for own in sample["sentences"]})
        self._total = sample["total"]

    def plan(self) -> Sequence[int]:
        return sorted({number // self._corpus.shard_size for number, _, _ in self._sentences})

    def work(self, index: int) -> AuditPart:
        shard = Shard(self._corpus, index)
        low, high = (bisect_left(self._sentences, (edge,)) for edge in (shard.first, shard.numbers.stop))
        number, start, end = np.array(self._sentences[low:high], np.int64).T
        starts, ends = (number << OFFSET_BITS) + start, (number << OFFSET_BITS) + end

        def by_sentence(spans: Spans) -> Ints:
            place = (spans.document.astype(np.int64) << OFFSET_BITS) + spans.start
            sentence = starts.searchsorted(place, "right") - 1
            return np.bincount(sentence[(sentence >= 0) & (place < ends[sentence])], minlength=len(starts))

        silver, truth = (
            trim_spans(shard, layer.tables[index].bare(), self._stop_words)
            for layer in (self._silver, self._annotated)
        )
        is_right = contained_rows(silver, truth)
        kinds = silver.where(is_right), silver.where(~is_right), truth.where(~contained_rows(truth, silver))
        counts = {
            group: np.column_stack([by_sentence(spans.in_groups([group])) for spans in kinds]).tolist()
            for group in sorted({*self._silver.counts, *self._annotated.counts})
        }
        answered = Spans.stacked([] if self._answers is None else self._answers.tables(shard, ()))
        return {"counts": counts, "answered": int(np.count_nonzero(by_sentence(answered)))}

    def combine(self, parts: Sequence[AuditPart]) -> Audit:
        self._check_apart(sum(part["answered"] for part in parts))
        rows = defaultdict[str, list[list[int]]](list)
        for part in parts:
            for group, own in part["counts"].items():
                rows[group] += own
        counts = {group: np.array(own) for group, own in rows.items()}
        counts[ALL_GROUPS] = sum(counts.values(), np.zeros((len(self._sentences), 3), np.int64))
        estimates = [e for group, own in counts.items() for e in _estimates(group, own, self._total)]
        return {"sentences": len(self._sentences), "total": self._total, "estimates": estimates}

    def _check_apart(self, answered: int) -> None:
        """Questions fall into the sample by chance, which does no harm: it is then as good as the rest."""
        if self._answers is None:
            return
        from scipy.stats import hypergeom  # Only here, because it slows the start of every command.

        # Several answers may share a sentence, so this overstates what chance can do.
        with_answers = min(len(self._answers), self._total)
        if hypergeom.sf(answered - 1, self._total, with_answers, len(self._sentences)) < _TOO_UNLIKELY:
            message = (
                f"The build has answers in {answered:,} of the audit's {len(self._sentences):,} sentences"
            )
            raise refusal("audit-in-build", f"{message}, far more than by chance, so they would flatter it.")


def _estimates(group: str, counts: Ints, total: int) -> Iterator[Estimate]:
    right, extra, missed = counts.T
    for measure, wrong in (("precision", extra), ("recall", missed), ("f1", extra + missed)):
        spans = int((right + wrong).sum())
        estimate: Estimate = {
            "group": group,
            "measure": measure,
            "spans": spans,
            "value": None,
            "low": None,
            "high": None,
            "more_sentences": None,
        }
        if spans:
            share = Share(right, right + wrong, total, as_f1=measure == "f1")
            estimate["value"], estimate["more_sentences"] = share.value, share.more_to_halve()
            estimate["low"], estimate["high"] = share.interval(len(right))
        yield estimate
