"""Reading annotations: validating a file against a corpus, and saying what became of each mention."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from harmonizer.core.annotations import Annotations, Span, count_spans
from harmonizer.core.corpus import Corpus, Progress, Shard, no_progress
from harmonizer.core.groups import NOUN_PHRASE, SemanticGroups
from harmonizer.core.intervals import depth
from harmonizer.core.namespaces import namespace_warnings
from harmonizer.core.problems import InputError, Problem, ProblemLog, quoted, refusal
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS, trim_edges
from harmonizer.io.aligner import Aligner
from harmonizer.io.batches import Numbered, by_shard
from harmonizer.io.collector import collector_paused
from harmonizer.io.document_finder import DocumentFinder
from harmonizer.io.format import FORMATS, Format
from harmonizer.io.input_reader import InputReader
from harmonizer.io.offsets import CODE_POINTS
from harmonizer.io.raw import Alternative, LabelSet, RawDocument, RawMention, ReadRequest, cleaned_alternative
from harmonizer.io.streams import StrPath

# With this cap, the number of overlapping pairs grows only linearly with the number of spans.
MAX_OVERLAP = 64
UNLISTED = ("empty", "unseen")


@dataclass(frozen=True)
class Receipt:
    """What became of a file's mentions: `mentions` = `kept` + `repeats` + the sum of `left_out`.

    A mention in two groups counts twice. `left_out` counts by problem code, or as `stop-words`;
    `left_out_labels` breaks down by label those that have no scored group.
    `shortened` spans lost stop words at an edge. `warnings` holds the first few of each code.
    `unknown_concepts` counts the mentions of each id that is not valid, and is None without a list of those.
    `labels` are those that the file states, and it `is_own` if calbc wrote it; `as_dict` has neither.
    """

    documents: int
    corpus_documents: int
    kept: int
    repeats: int
    shortened: int
    groups: Mapping[str, int]
    left_out: Mapping[str, int]
    left_out_labels: Mapping[str, int]
    warning_counts: Mapping[str, int]
    warnings: tuple[Problem, ...]
    unknown_concepts: Mapping[str, int] | None = None
    labels: frozenset[str] = frozenset()
    is_own: bool = False

    @property
    def mentions(self) -> int:
        return self.kept + self.repeats + sum(self.left_out.values())

    def as_dict(self) -> dict[str, Any]:
        shown = {k: v for k, v in vars(self).items() if v is not None and k not in ("labels", "is_own")}
        return {"mentions": self.mentions, **shown, "warnings": [w.as_dict() for w in self.warnings]}


def validate(
    path: StrPath,
    corpus: Corpus,
    *,
    groups: SemanticGroups | None = None,
    stop_words: Collection[str] = STOP_WORDS,
    offsets: str = CODE_POINTS,
    format: str | Format | None = None,
    provenance: bool = False,
    unlisted: str | None = None,
    outer_extents: bool = False,
    standard_concepts: bool = True,
    valid_ids: Iterable[str] | None = None,
    reference: Annotations | None = None,
    progress: Progress = no_progress,
) -> tuple[Annotations, Receipt]:
    """Check a file, folder or archive against the corpus and trim its spans, as the server does.

    `offsets` is the unit of stand-off offsets: `code-points`, `bytes` or `utf-16`. `format` overrides what
    the content tells. With `provenance`, spans keep the teams, votes and confidence that the file states.

    `unlisted` says what a document that the file does not name is: `empty`, or `unseen` by the system. See
    `Annotations.seen` for the default. With `outer_extents`, a discontinuous mention is read as the whole
    stretch. Without `standard_concepts`, prefixes stay as they are spelt. The receipt names concepts that are
    not among `valid_ids`, and groups whose concepts share no namespace with those of the `reference`.
    Raises `InputError`.
    """
    groups = groups or SemanticGroups()
    if unlisted not in (None, *UNLISTED):
        raise refusal("bad-setting", f"Unlisted documents are empty or unseen, not {quoted(str(unlisted))}.")
    aligner = Aligner(
        groups,
        offsets,
        ProblemLog(),
        outer_extents=outer_extents,
        standard_concepts=standard_concepts,
        valid_ids=valid_ids,
    )
    reading = _Reading(corpus, aligner, stop_words)
    named = None if format is None else FORMATS.create(format)
    request = ReadRequest(
        None if named is None else str(named), chunks=NOUN_PHRASE in groups.names, provenance=provenance
    )
    sources = InputReader(path, request, reading.log, progress, ids=reading.finder.numbers)
    try:
        with collector_paused(), closing(sources.documents()) as documents:
            reading.take(documents)
    except InputError as error:
        reading.log.raise_errors(error)
    annotations = reading.finish(sources.digest, unlisted)
    for problem in [] if reference is None else namespace_warnings(annotations, reference):
        reading.log.warn(problem)
    # These change what is read from the same bytes, so signatures have to show them.
    options = {
        "format": str(named) if named is not None and str(named) != named.name else None,
        "unlisted": unlisted,
        "outer_extents": outer_extents and "discontinuous" in reading.log.warning_counts,
    }
    annotations = replace(annotations, settings=groups.settings | {k: v for k, v in options.items() if v})
    return annotations, reading.receipt(annotations, is_own=sources.is_own)


def read(
    path: StrPath,
    corpus: Corpus,
    *,
    groups: SemanticGroups | None = None,
    offsets: str = CODE_POINTS,
    format: str | Format | None = None,
    unlisted: str | None = None,
    outer_extents: bool = False,
) -> Annotations:
    """A file's spans, untrimmed. Raises `InputError`; `validate` also tells what was left out."""
    return validate(
        path,
        corpus,
        groups=groups,
        stop_words=(),
        offsets=offsets,
        format=format,
        unlisted=unlisted,
        outer_extents=outer_extents,
    )[0]


def annotate(
    corpus: Corpus,
    spans: Iterable[Span],
    *,
    groups: SemanticGroups | None = None,
    documents: Iterable[str] | None = None,
) -> Annotations:
    """Annotations from spans in memory. Raises `InputError` if one is unusable.

    They cover the whole corpus, or else the `documents` with these ids and any that have a span.
    """
    reading = _Reading(corpus, Aligner(groups or SemanticGroups(), CODE_POINTS, ProblemLog()), ())
    by_document = groupby(spans, lambda span: span.document)
    reading.take(RawDocument(id, None, mentions=list(map(_as_mention, own))) for id, own in by_document)
    reading.take(RawDocument(id) for id in ([documents] if isinstance(documents, str) else documents or ()))
    annotations = reading.finish("", "empty" if documents is None else "unseen")
    if left_out := reading.log.left_out:
        raise InputError(problem for problem in reading.log.warnings if problem.code in left_out)
    content: list[Any] = [
        (s.document, s.start, s.end, s.group, list(map(str, s.concepts)), *s.parts) for s in annotations
    ]
    if not annotations.covered.all():
        content.append(annotations.documents)
    return replace(annotations, digest=digest_of(content))


def _as_mention(span: Span) -> RawMention:
    alternatives = [
        cleaned_alternative(span.group, c.namespace, c.identifier, c.semantic_types) for c in span.concepts
    ]
    label_set = LabelSet(tuple(alternatives or [Alternative(span.group)]))
    return RawMention.in_parts(span.parts or [(span.start, span.end)], span.text, label_set)


class _Reading:
    def __init__(self, corpus: Corpus, aligner: Aligner, stop_words: Collection[str]) -> None:
        self.log = aligner.log
        self.finder = DocumentFinder(corpus, self.log)
        self._corpus, self._aligner, self._stop_words = corpus, aligner, stop_words
        self._lists_documents = self._is_own = False
        self._tables = [Spans.stacked([])] * corpus.shard_count
        self._unmerged = defaultdict[int, list[Spans]](list)
        self._lines = defaultdict[int, dict[int, int | None]](dict)
        self._covered = np.zeros(len(corpus), dtype=bool)
        self._tally: Counter[str] = Counter()

    def take(self, sources: Iterable[RawDocument]) -> None:
        for index, batch in by_shard(self._numbered(sources), self._corpus.shard_size):
            shard = Shard(self._corpus, index)
            spans = self._aligner.align(shard, batch)
            trimmed = trim_edges(shard, spans, self._stop_words)
            self._tally.update(read=len(spans), shortened=trimmed.shortened, dropped=trimmed.dropped)
            self._unmerged[index].append(trimmed.spans)
            for number, source in batch:
                self._lines[index].setdefault(number, source.line)
            # Each merge goes over the whole table. If a shard comes in many batches, merging only when it has
            # doubled keeps the total work linear.
            if sum(map(len, self._unmerged[index])) >= len(self._tables[index]):
                self._merge(index)
        for index in list(self._unmerged):
            self._merge(index)

    def _merge(self, index: int) -> None:
        self._tables[index] = Spans.stacked([self._tables[index], *self._unmerged.pop(index)]).merged()
        self._refuse_pile_ups(self._tables[index], self._lines.pop(index))

    def _numbered(self, sources: Iterable[RawDocument]) -> Iterator[Numbered]:
        files: dict[int, str] = {}
        for number, source in self.finder.numbered(sources):
            has_mentions = source.file and (source.mentions or source.label_sets)
            if has_mentions and (other := files.setdefault(number, source.file)) != source.file:
                message = f"{quoted(other, 120)} has mentions in this document too; those of both are kept."
                self.log.warn(source.problem("pooled-files", message, source.line))
            self._covered[number] = True
            self._lists_documents |= source.text is not None or source.is_listed
            self._is_own |= source.is_own
            yield number, source

    def _refuse_pile_ups(self, spans: Spans, lines: Mapping[int, int | None]) -> None:
        for row in np.flatnonzero(depth(spans.intervals) > MAX_OVERLAP)[:1]:
            number = spans.document[row]
            group = spans.groups[spans.group[row]]
            message = f"More than {MAX_OVERLAP} {group} spans overlap at character {spans.start[row]}."
            self.log.error(Problem("too-many-overlaps", message, lines.get(number), self._corpus.ids[number]))
            self.log.raise_errors()

    def finish(self, digest: str, unlisted: str | None) -> Annotations:
        self._aligner.offsets.finish()
        self.log.raise_errors()
        covered = np.ones_like(self._covered) if unlisted == "empty" else self._covered
        if len(missing := np.flatnonzero(~covered)):
            message = f"{len(missing):,} of the corpus's {len(self._corpus):,} documents are not in the file."
            self.log.warn(
                Problem("missing-documents", message, None, self._corpus.ids[missing[0]]), len(missing)
            )
        settings, spans_only = self._aligner.groups.settings, not self._lists_documents and unlisted is None
        counts = count_spans(self._tables)
        return Annotations(self._corpus, digest, counts, self._tables, covered, settings, spans_only)

    def receipt(self, annotations: Annotations, *, is_own: bool) -> Receipt:
        unknown = self._aligner.unknown_concepts
        return Receipt(
            documents=int(annotations.covered.sum()),
            corpus_documents=len(self._corpus),
            kept=len(annotations),
            repeats=self._tally["read"] - self._tally["dropped"] - len(annotations),
            shortened=self._tally["shortened"],
            groups=annotations.counts,
            left_out=dict(self.log.left_out + Counter({"stop-words": self._tally["dropped"]})),
            left_out_labels=dict(self._aligner.left_out_labels.most_common()),
            warning_counts=dict(self.log.warning_counts),
            warnings=self.log.warnings,
            unknown_concepts=dict(unknown.most_common()) if self._aligner.checks_concepts else None,
            labels=frozenset(self._aligner.labels),
            is_own=is_own or self._is_own,
        )
