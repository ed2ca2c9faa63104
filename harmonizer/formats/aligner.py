"""The one way from any reader's documents to a span table, accounting for every mention on the way."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from harmonizer.arrays import Ints, Mask, expand_ranges, ints
from harmonizer.concepts import encode
from harmonizer.corpus import Shard
from harmonizer.formats.batches import Numbered
from harmonizer.formats.offsets import OffsetChecker
from harmonizer.formats.source import Meaning, SourceDocument
from harmonizer.formats.text_alignment import align_text
from harmonizer.groups import SemanticGroups
from harmonizer.links import Links
from harmonizer.problems import Problem, ProblemLog, printable, quoted
from harmonizer.spans import Spans
from harmonizer.tokens import without_edge_spaces

_LISTED_LABELS = 50


class _Resolved(NamedTuple):
    """A meaning's groups with their concepts, and the (problem code, label) of what has no group."""

    groups: tuple[tuple[int, tuple[str, ...]], ...]
    left_out: tuple[tuple[str, str], ...]


class _Mentions(NamedTuple):
    document: Ints
    start: Ints
    end: Ints
    line: Ints
    meaning: Ints

    def where(self, keep: Mask | Ints) -> "_Mentions":
        return _Mentions(*(column[keep] for column in self))


class Aligner:
    def __init__(self, groups: SemanticGroups, offsets: str, log: ProblemLog) -> None:
        self._groups, self._log = groups, log
        self._resolve = lru_cache(2**16)(self._resolve_meaning)
        self.offsets = OffsetChecker(offsets, log)
        self.left_out_labels: Counter[str] = Counter()

    def align(self, shard: Shard, batch: list[Numbered]) -> Spans:
        """The batch's spans, neither sorted nor merged."""
        marks: list[Any] = []
        sizes = []
        for number, source in batch:
            own = self._marks_in_corpus(shard, number, source)
            marks += own
            sizes.append(len(own) // 4)
        codes = {meaning: code for code, meaning in enumerate(dict.fromkeys(marks[3::4]))}
        document = np.repeat(ints(number for number, _ in batch), sizes)
        origin = shard.document_starts[document - shard.first]
        start, end = without_edge_spaces(
            shard.characters, origin + ints(marks[::4]), origin + ints(marks[1::4])
        )
        meaning = ints(map(codes.__getitem__, marks[3::4]))
        mentions = _Mentions(document, start - origin, end - origin, ints(marks[2::4]), meaning)

        ids = {number: source.id for number, source in batch}
        for row in np.flatnonzero(start == end).tolist():
            message = "The mention holds none of the document's text."
            self._log.leave_out(
                Problem("empty-mention", message, int(mentions.line[row]), ids[document[row]])
            )
        mentions = mentions.where(start < end)
        resolved = [self._resolve(meaning) for meaning in codes]
        self._account_for_labels(shard, mentions, resolved, ids)
        return self._spans(mentions, resolved)

    def _marks_in_corpus(self, shard: Shard, number: int, source: SourceDocument) -> list[Any]:
        corpus_text = shard.texts[number - shard.first]
        text = corpus_text if source.text is None else source.text
        marks = source.marks + self.offsets.marks(source, text) if source.stated else source.marks
        if text == corpus_text:
            return marks
        alignment = align_text(source, shard.documents[number - shard.first])
        if isinstance(alignment, Problem):
            self._log.error(alignment)
            return []
        start, end = alignment.move(ints(marks[::4]), ints(marks[1::4]))
        marks[::4], marks[1::4] = start.tolist(), end.tolist()
        return marks

    def _resolve_meaning(self, meaning: Meaning) -> _Resolved:
        concepts: dict[str, list[str]] = {}
        left_out: dict[str, str] = {}
        for label, concept, types, namespace in meaning.claims:
            found = self._groups.resolve(label=label, types=types, namespace=namespace)
            left_out |= {group: "other-group" for group in found if group not in self._groups.names}
            if not found:
                name = ",".join(types) or label
                left_out[name or namespace or "(no label)"] = "unknown-label" if name else "no-group"
            for group in (group for group in found if group in self._groups.names):
                listed = concepts.setdefault(group, [])
                if concept:
                    # Gene taggers commonly write a bare number for an NCBI Gene record.
                    is_bare_gene = group == "PRGE" and not namespace and concept.identifier.isdigit()
                    listed.append(encode(replace(concept, namespace="NCBIGene") if is_bare_gene else concept))
        return _Resolved(
            tuple((self._groups.names.index(group), tuple(listed)) for group, listed in concepts.items()),
            tuple((code, printable(label)) for label, code in left_out.items()),
        )

    def _account_for_labels(
        self, shard: Shard, mentions: _Mentions, resolved: list[_Resolved], ids: dict[int, str]
    ) -> None:
        if not any(meaning.left_out for meaning in resolved):
            return
        codes, first_rows, counts = np.unique(mentions.meaning, return_index=True, return_counts=True)
        for meaning, row, count in zip(codes.tolist(), first_rows.tolist(), counts.tolist(), strict=True):
            for code, label in resolved[meaning].left_out:
                number, start, end, line, _ = (int(column[row]) for column in mentions)
                text = quoted(shard.texts[number - shard.first][start:end])
                fault = (
                    "states no group" if code == "no-group" else f"is {quoted(label)}, which is not scored"
                )
                self._log.leave_out(Problem(code, f"{text} {fault}.", line or None, ids[number]), count)
                is_listed = label in self.left_out_labels or len(self.left_out_labels) < _LISTED_LABELS
                self.left_out_labels[label if is_listed else "(other labels)"] += count

    def _spans(self, mentions: _Mentions, resolved: list[_Resolved]) -> Spans:
        """One span for each group of each mention."""
        outcomes = [outcome for meaning in resolved for outcome in meaning.groups]
        edges = np.cumsum([0, *(len(meaning.groups) for meaning in resolved)])
        rows, outcome = expand_ranges(edges[mentions.meaning], edges[mentions.meaning + 1])
        document, start, end, _, _ = mentions.where(rows)
        group = ints(group for group, _ in outcomes)[outcome]
        concepts = Links.from_lists([listed for _, listed in outcomes]).of_rows(outcome)
        return Spans(document, group, start, end, self._groups.names, concepts)
