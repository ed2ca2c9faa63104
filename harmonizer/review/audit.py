"""Estimating a silver standard's quality from random sentences that experts annotated in full."""

import hashlib
import heapq
import math
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, compress, pairwise

import numpy as np
from typing_extensions import TypedDict

from harmonizer.core.annotations import Annotations, common_corpus, groups_of
from harmonizer.core.arrays import Floats, Ints
from harmonizer.core.corpus import Corpus, Document, Shard
from harmonizer.core.problems import refusal
from harmonizer.core.spans import OFFSET_BITS, Spans
from harmonizer.core.trimming import STOP_WORDS, bare_table
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.review.answers import Answers
from harmonizer.review.intervals import Share

# The answers give themselves away if chance would put so many in the sample less often than this.
_TOO_UNLIKELY = 1e-3
# What undoing a good removal, and a good addition, does to the right, extra and missed spans.
_UNDOING = (0, 1, 0), (-1, 0, 1)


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
        Sentence(document=document.id, number=number, start=start, end=end, text=document.text[start:end])
        for number, document in enumerate(shard.documents, start=shard.first)
        for start, end in sentences_of(document)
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

    def combine(self, results: Sequence[Sample]) -> Sample:
        sentences = chain(*(result["sentences"] for result in results))
        drawn = heapq.nsmallest(self._count, sentences, key=self._lot)
        return {"sentences": drawn, "total": sum(result["total"] for result in results)}

    def _lot(self, sentence: Sentence) -> bytes:
        return hashlib.sha256(f"{self._seed} {sentence['start']} {sentence['document']}".encode()).digest()


class ShardAudit(TypedDict):
    """By group, each sentence's right, extra and missed spans, and the sentences with answers and edits.

    For the removals and then the additions of each version, `counts` go on with the good and the bad ones.
    `changed` has the number of each in the whole shard, which has so many `sentences`.
    """

    counts: dict[str, list[list[int]]]
    changed: dict[str, list[int]]
    sentences: int
    answered: int
    edited: int


class Auditing:
    """Estimating exact precision, recall and F as a step. It gives an `Audit`.

    `annotated` has the experts' spans in the sample's sentences; a span belongs to the one that it starts in.
    Sentences of documents that `silver` does not cover are left out.

    If `silver` has been mended where the audit found errors, give the versions `before` it, oldest first.
    Without them, and given the build's `answers`, this raises `InputError` if they look like such mending.
    """

    def __init__(
        self,
        silver: Annotations,
        sample: Sample,
        annotated: Annotations,
        *,
        before: Sequence[Annotations] = (),
        answers: Answers | None = None,
        stop_words: Collection[str] = STOP_WORDS,
    ) -> None:
        self._silver, self._annotated, self._before = silver, annotated, before
        self._answers, self._stop_words = None if before else answers, stop_words
        inputs = silver, annotated, *before, None if answers is None else answers.accepted
        self._corpus = common_corpus([annotations for annotations in inputs if annotations is not None])
        drawn = {(row["number"], row["start"], row["end"]) for row in sample["sentences"]}
        self._sentences = sorted(sentence for sentence in drawn if silver.covered[sentence[0]])
        if not self._sentences:
            message = "An audit needs an annotated sentence in a document that the silver standard covers."
            raise refusal("bad-setting", message)
        self._total = round(sample["total"] * len(self._sentences) / len(drawn))

    def plan(self) -> Sequence[int]:
        return sorted({number // self._corpus.shard_size for number, _, _ in self._sentences})

    def work(self, index: int) -> ShardAudit:
        shard = Shard(self._corpus, index)
        low, high = (bisect_left(self._sentences, (edge,)) for edge in (shard.first, shard.numbers.stop))

        def trimmed(annotations: Annotations) -> Spans:
            return bare_table(shard, annotations, self._stop_words).in_documents(self._silver.covered)

        def by_sentence(spans: Spans) -> Ints:
            sentence = _sentence_of_each(spans, self._sentences[low:high])
            return np.bincount(sentence[sentence >= 0], minlength=high - low)

        silver, truth = trimmed(self._silver), trimmed(self._annotated)
        kinds, changes = [silver.among(truth), silver.without(truth), truth.without(silver)], list[Spans]()
        for old, new in pairwise([*map(trimmed, self._before), silver]):
            changes += (removed := old.without(new)), (added := new.without(old))
            kinds += removed.without(truth), removed.among(truth)
            kinds += added.among(truth), added.without(truth)
        groups = groups_of([self._silver, self._annotated, *self._before])
        answered = Spans.stacked([] if self._answers is None else self._answers.tables(shard, ()))
        edited = Spans.stacked([] if self._answers is None else [self._answers.edits(shard, ())])
        covered = compress(shard.documents, self._silver.covered[shard.numbers])
        return {
            "counts": {
                group: np.column_stack([by_sentence(spans.in_groups([group])) for spans in kinds]).tolist()
                for group in groups
            },
            "changed": {group: [len(spans.in_groups([group])) for spans in changes] for group in groups},
            "sentences": sum(len(sentences_of(document)) for document in covered),
            "answered": int(np.count_nonzero(by_sentence(answered))),
            "edited": int(np.count_nonzero(by_sentence(edited))),
        }

    def combine(self, results: Sequence[ShardAudit]) -> Audit:
        if self._answers is not None:
            self._check_apart(sum(result["answered"] for result in results), len(self._answers))
            self._check_apart(sum(result["edited"] for result in results), len(self._answers.edited or ()))
        others = sum(result["sentences"] for result in results) - len(self._sentences)
        counts = dict[str, Floats]()
        for group in results[0]["counts"]:
            rows = np.array([row for result in results for row in result["counts"][group]], np.float64)
            by_shard = [result["changed"][group] for result in results]
            changed = np.sum(by_shard, axis=0) if others else np.zeros(0)
            counts[group] = _with_typical_counts(rows, changed, len(rows) / max(others, 1))
        counts[ALL_GROUPS] = sum(counts.values(), np.zeros((3, len(self._sentences), 3)))
        found = {group for group, count in self._silver.counts.items() if count}
        found |= {ALL_GROUPS} if found else set()
        estimates = [
            e for group, rows in counts.items() for e in _estimates(group, rows, self._total, group in found)
        ]
        return {"sentences": len(self._sentences), "total": self._total, "estimates": estimates}

    def _check_apart(self, answered: int, answers: int) -> None:
        """Questions fall into the sample by chance, which does no harm: it is then as good as the rest."""
        from scipy.stats import hypergeom  # Only here, because it slows the start of every command.

        # Several answers may share a sentence, so this overstates what chance can do.
        with_answers = min(answers, self._total)
        if hypergeom.sf(answered - 1, self._total, with_answers, len(self._sentences)) < _TOO_UNLIKELY:
            message = (
                f"The build has answers in {answered:,} of the audit's {len(self._sentences):,} sentences"
            )
            raise refusal("audit-in-build", f"{message}, far more than by chance, so they would flatter it.")


def _sentence_of_each(spans: Spans, sentences: Sequence[tuple[int, int, int]]) -> Ints:
    """The place among the sorted `sentences` of the one in which each span starts, or else -1."""
    number, start, end = np.array(sentences, np.int64).T
    starts, ends = (number << OFFSET_BITS) + start, (number << OFFSET_BITS) + end
    place = (spans.document.astype(np.int64) << OFFSET_BITS) + spans.start
    sentence = starts.searchsorted(place, "right") - 1
    return np.where(place < ends[sentence], sentence, -1)


def _with_typical_counts(rows: Floats, changed: Floats, ratio: float) -> Floats:
    """The sample's counts; those had it been changed no more often than other sentences; and their source.

    Good changes beyond that rate are taken for mending, which tells nothing about the other sentences.
    `ratio` is the number of audited sentences to that of the others in their shards.
    """
    _, typical, source = counts = np.stack([rows[:, :3]] * 3)
    for kind, total in enumerate(changed):
        good, bad = rows[:, 3 + 2 * kind], rows[:, 4 + 2 * kind]
        here = good.sum() + bad.sum()
        if good.any() and (excess := here - (total - here) * ratio) > 0:
            undone = np.outer(good, _UNDOING[kind % 2])
            typical += min(excess / good.sum(), 1) * undone
            source += undone
    return np.asarray(counts.clip(0))


def _estimates(group: str, counts: Floats, total: int, has_spans: bool) -> Iterator[Estimate]:
    """The sample's own counts are known for certain. The typical ones speak for the other sentences."""
    right, typical_right, source_right = counts[:, :, 0]
    for measure, columns in (("precision", [0, 1]), ("recall", [0, 2]), ("f1", [0, 1, 2])):
        spans, typical_spans, source_spans = counts[:, :, columns].sum(axis=2)
        estimate: Estimate = {
            "group": group,
            "measure": measure,
            "spans": int(spans.sum()),
            "value": None,
            "low": None,
            "high": None,
            "more_sentences": None,
        }
        # Mending may have taken all of a group's spans out of the sample, and none out of the rest.
        if (spans.any() or has_spans) and typical_spans.any():
            estimate["spans"] = estimate["spans"] or math.ceil(typical_spans.sum())
            share = Share(
                typical_right,
                typical_spans,
                total,
                as_f1=measure == "f1",
                mended=((right - typical_right).sum(), (spans - typical_spans).sum()),
                least_variance=Share(source_right, source_spans, total).variance if source_spans.any() else 0,
            )
            estimate["value"], estimate["more_sentences"] = share.value, share.more_to_halve()
            estimate["low"], estimate["high"] = share.interval(len(spans))
        yield estimate
