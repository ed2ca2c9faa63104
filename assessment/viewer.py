"""One document with spans on it, laid out for a page. Only the document's shard is loaded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

import harmonizer
from assessment.loading import open_annotations, open_corpus
from assessment.models import Corpus, Release, Report
from harmonizer.concepts import decode
from harmonizer.corpus import Shard
from harmonizer.evaluation.errors import classify
from harmonizer.evaluation.examples import in_document
from harmonizer.spans import Spans, contained_rows
from harmonizer.trimming import trim_spans


class Mention(NamedTuple):
    start: int
    end: int
    group: str
    text: str


class Piece(NamedTuple):
    """A stretch of text that the same spans cover."""

    text: str
    style: str
    hint: str


class Verdict(NamedTuple):
    kind: str
    reference: Mention | None
    run: Mention | None


class Vote(NamedTuple):
    mention: Mention
    teams: list[str]
    against: list[str]
    concepts: list[str]


@dataclass
class Page:
    document: harmonizer.Document
    pieces: list[Piece]
    rows: Sequence[Verdict] | Sequence[Vote]


def number_of(corpus: Corpus, id: str) -> int | None:
    ids = open_corpus(corpus).ids
    return ids.index(id) if id in ids else None


def _open(corpus: Corpus, number: int) -> tuple[harmonizer.Corpus, Shard, harmonizer.Document]:
    opened = open_corpus(corpus)
    shard = Shard(opened, number // opened.shard_size)
    return opened, shard, shard.documents[number - shard.first]


def _mentions(document: harmonizer.Document, spans: Spans) -> list[Mention]:
    columns = (column.tolist() for column in spans.columns[1:])
    return [
        Mention(start, end, spans.groups[group], document.text[start:end])
        for group, start, end in zip(*columns, strict=True)
    ]


def _pieces(text: str, marks: Sequence[tuple[Mention, str]]) -> Iterator[Piece]:
    """Spans may cross, so the text is cut at every edge. Each mark has a span and its style."""
    waiting, covering = sorted(marks, reverse=True), list[tuple[Mention, str]]()
    for start, end in pairwise(
        sorted({0, len(text), *(edge for mention, _ in marks for edge in mention[:2])})
    ):
        while waiting and waiting[-1][0].start == start:
            covering.append(waiting.pop())
        covering = [mark for mark in covering if mark[0].end > start]
        hint = "; ".join(f"{mention.group}: {style}" for mention, style in covering)
        yield Piece(text[start:end], " ".join(sorted({style for _, style in covering})), hint)


def compared(report: Report, number: int) -> Page:
    round = report.submission.round
    corpus, shard, document = _open(round.corpus, number)
    reference, run = (
        trim_spans(
            shard, in_document(open_annotations(row.stored, corpus), number).bare(), round.trimmed_words
        )
        for row in (report.release, report.submission)
    )
    run = run.in_groups(report.release.stored["counts"])
    wanted, given = _mentions(document, reference), _mentions(document, run)
    agreed = _mentions(document, reference.where(contained_rows(reference, run)))
    rows = [Verdict("agreed", mention, mention) for mention in agreed]
    marks = [(mention, "agreed") for mention in agreed]
    for kind, ours, theirs in classify(reference, run):
        left = [] if ours is None else [wanted[row] for row in ours]
        right = [] if theirs is None else [given[row] for row in theirs]
        rows += [Verdict(kind, *pair) for pair in zip_longest(left, right)]
        marks += [*((mention, "reference") for mention in left), *((mention, "run") for mention in right)]
    rows.sort(key=lambda row: row.reference or row.run or ())
    return Page(document, list(_pieces(document.text, marks)), rows)


def voted(release: Release, voters: Mapping[str, list[str]], number: int) -> Page:
    corpus, _, document = _open(release.round.corpus, number)
    spans, rows = in_document(open_annotations(release.stored, corpus), number), []
    for mention, teams, concepts in zip(
        _mentions(document, spans),
        spans.teams.by_span(len(spans)),
        spans.concepts.by_span(len(spans)),
        strict=True,
    ):
        names = [name for name, _ in teams]
        against = [name for name in voters.get(mention.group, ()) if name not in names]
        found = (decode(concept) for concept, _ in concepts)
        rows.append(
            Vote(mention, names, against, [f"{c.namespace}:{c.identifier}" for c in found if c.identifier])
        )
    marks = [(row.mention, "disputed" if row.against else "agreed") for row in rows]
    return Page(document, list(_pieces(document.text, marks)), sorted(rows))
