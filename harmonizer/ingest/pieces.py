"""Reading one piece of a large file, so that the pieces together give just what the whole would.

A file is cut by its bytes, but a span table is made from all documents of its shard at once. So a task reads
on past its piece to the end of the shard that the next piece starts in, and the next task drops those
documents. That takes a file in the corpus's order.
"""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from harmonizer.core.corpus import Corpus, Progress
from harmonizer.core.plugin import BUILT_IN
from harmonizer.core.problems import InputError, ProblemLog
from harmonizer.disk.archives import is_archive
from harmonizer.disk.collector import collector_paused
from harmonizer.disk.cutting import Cuts, Cutter, start_of_piece
from harmonizer.disk.streams import Stream, StrPath, opened
from harmonizer.formats.base.format import Format
from harmonizer.formats.base.raw import RawDocument
from harmonizer.ingest.alignment.batches import Numbered
from harmonizer.ingest.alignment.document_finder import DocumentFinder
from harmonizer.ingest.detection import detect, is_own
from harmonizer.ingest.findings import Findings
from harmonizer.ingest.input_reader import read_stream
from harmonizer.ingest.reading import Reading
from harmonizer.ingest.rules import ReadingRules
from harmonizer.ingest.shard_tables import ShardTables


class Piece(NamedTuple):
    """`start` and `end` are the offsets of its cuts in the file's content."""

    findings: Findings
    start: int
    end: int


class _CannotSplitError(Exception):
    pass


def can_be_cut(path: StrPath, rules: ReadingRules) -> bool:
    """Whether it is worth trying. Only reading the pieces shows whether they are in order."""
    if not Path(path).is_file():
        return False
    try:
        with opened(path) as stream:
            return _format_and_cuts(stream, rules) is not None
    except InputError:
        return False


def _format_and_cuts(stream: Stream, rules: ReadingRules) -> tuple[Format, Cuts] | None:
    format = None if is_archive(stream) else rules.named_format() or detect(stream)
    return (format, cuts) if format and format.package == BUILT_IN and (cuts := format.cuts(stream)) else None


def read_piece(
    path: StrPath,
    corpus: Corpus,
    rules: ReadingRules,
    tables: ShardTables,
    progress: Progress,
    *,
    index: int,
    pieces: int,
) -> Piece | None:
    """None if the file has to be read whole, which is also the way to learn of its errors."""
    if not Path(path).is_file():
        return None
    first, stop = start_of_piece(index, pieces), start_of_piece(index + 1, pieces)

    def report_progress(done: int, size: int) -> None:
        low, high = int(first * size), int(min(stop, 1) * size)
        progress(min(max(done, low), high) - low, high - low)

    try:
        with collector_paused(), opened(path, report_progress) as stream:
            if (found := _format_and_cuts(stream, rules)) is None:
                return None
            cutter, reading = Cutter(stream, found[1]), Reading(corpus, rules, tables)
            if index:
                cutter.skip_to(first)
            start, documents = cutter.offset, _Documents(cutter, found[0], corpus, rules)
            reading.take(documents.up_to(stop))
            findings = reading.finish(stream.digest, is_own=is_own(stream), reader_log=documents.log)
    except (InputError, _CannotSplitError):
        return None
    return Piece(findings, start, documents.end) if cutter.can_count_lines else None


class _Documents:
    """Those of one piece. `log` has what the reader found wrong between the piece's two cuts."""

    def __init__(self, cutter: Cutter, format: Format, corpus: Corpus, rules: ReadingRules) -> None:
        self._cutter, self._format, self._request = cutter, format, rules.request()
        self._finder, self._shard_size = DocumentFinder(corpus), corpus.shard_size
        self.log, self.end = ProblemLog(), cutter.offset

    def up_to(self, share: float) -> Iterator[Numbered]:
        is_first, dropped, shard, last = not self._cutter.offset, -1, -1, -1
        for numbered in self._read_to(share, self.log):
            if not is_first and last < 0:
                dropped = numbered[0] // self._shard_size
            last, before, shard = numbered[0], shard, numbered[0] // self._shard_size
            if shard < before:
                raise _CannotSplitError
            if shard != dropped:
                yield numbered
        self.log.raise_errors()
        self.end = self._cutter.offset
        if self._cutter.is_at_end:
            return
        # The next task logs these documents' problems.
        following = self._read_to(math.inf, ProblemLog())
        first = next(following, None)
        # A reader may join records in a row that have one id.
        if first is None or first[0] == last or (shared := first[0] // self._shard_size) < shard:
            raise _CannotSplitError
        for numbered in chain([first], following) if shared != dropped else ():
            if numbered[0] // self._shard_size != shared:
                break
            yield numbered

    def _read_to(self, share: float, log: ProblemLog) -> Iterator[Numbered]:
        if self._cutter.is_at_end:
            return
        sources = read_stream(self._cutter.piece(share), self._format, log, self._request)
        for numbered in self._finder.numbered(map(_with_id, sources), log):
            if self._finder.took_turns:
                raise _CannotSplitError
            yield numbered


def _with_id(source: RawDocument) -> RawDocument:
    """Which document a text stands for can depend on the texts before it."""
    if not source.id:
        raise _CannotSplitError
    return source
