"""The one way from any reader's documents to a span table, accounting for every mention on the way."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, zip_longest
from typing import NamedTuple

import numpy as np

from harmonizer.arrays import Ints, Mask, expand_ranges, ints
from harmonizer.concepts import encode
from harmonizer.corpus import Shard
from harmonizer.formats.batches import Numbered
from harmonizer.formats.identifiers import CACHED_LABELS
from harmonizer.formats.offsets import OffsetChecker
from harmonizer.formats.source import NO_MARKS, Claim, Meaning, Provenance, SourceDocument
from harmonizer.formats.text_alignment import align_text
from harmonizer.groups import SemanticGroups
from harmonizer.links import Links
from harmonizer.problems import Problem, ProblemLog, printable, quoted
from harmonizer.spans import Spans
from harmonizer.tokens import without_edge_spaces

_LISTED_LABELS = 50


class _Resolved(NamedTuple):
    """A meaning's groups with their concepts, and the (problem code, label) of what has no group.

    `provenance` is empty, or gives for each group that of its claims, with their concepts.
    """

    groups: tuple[tuple[int, list[str]], ...]
    left_out: tuple[tuple[str, str], ...]
    provenance: tuple[list[tuple[Claim, Provenance]], ...] = ()


class _Mentions(NamedTuple):
    document: Ints
    start: Ints
    end: Ints
    line: Ints
    meaning: Ints
    part: Ints

    def where(self, keep: Mask | Ints) -> "_Mentions":
        return _Mentions(*(column[keep] for column in self))


class Aligner:
    def __init__(self, groups: SemanticGroups, offsets: str, log: ProblemLog) -> None:
        self._groups, self._log = groups, log
        self._resolve = lru_cache(CACHED_LABELS)(self._resolve_meaning)
        self._groups_of = lru_cache(CACHED_LABELS)(self._find_groups)
        self.offsets = OffsetChecker(offsets, log)
        self.left_out_labels: Counter[str] = Counter()

    def align(self, shard: Shard, batch: list[Numbered]) -> Spans:
        """The batch's spans, neither sorted nor merged."""
        marks, meanings = zip(*(self._marks_in_corpus(shard, *numbered) for numbered in batch), strict=True)
        codes: defaultdict[Meaning, int] = defaultdict(count().__next__)
        meaning = ints(map(codes.__getitem__, chain.from_iterable(meanings)))
        part = np.repeat(np.arange(len(batch)), ints(map(len, meanings)))
        document = ints(number for number, _ in batch)[part]
        origin = shard.document_starts[document - shard.first]
        start, end, line = np.concatenate(marks).T
        start, end = without_edge_spaces(shard.characters, origin + start, origin + end)
        mentions = _Mentions(document, start - origin, end - origin, line, meaning, part)

        # A document can come in several parts, and each mention's problem must name its own file.
        sources = [source for _, source in batch]
        for row in np.flatnonzero(start == end).tolist():
            message = "The mention holds none of the document's text."
            self._log.leave_out(sources[part[row]].problem("empty-mention", message, int(line[row])))
        mentions = mentions.where(start < end)
        resolved = [self._resolve(meaning) for meaning in codes]
        self._account_for_labels(shard, mentions, resolved, sources)
        return self._spans(mentions, resolved)

    def _marks_in_corpus(
        self, shard: Shard, number: int, source: SourceDocument
    ) -> tuple[Ints, list[Meaning]]:
        corpus_text = shard.texts[number - shard.first]
        text = corpus_text if source.text is None else source.text
        marks, meanings = (
            self.offsets.marks(source, text) if source.stated else (source.marks, source.meanings)
        )
        if text == corpus_text:
            return marks, meanings
        alignment = align_text(source, shard.documents[number - shard.first])
        if isinstance(alignment, Problem):
            self._log.error(alignment)
            return NO_MARKS, []
        return np.stack([*alignment.move(marks[:, 0], marks[:, 1]), marks[:, 2]], axis=1), meanings

    def _resolve_meaning(self, meaning: Meaning) -> _Resolved:
        concepts: dict[int, list[str]] = {}
        left_out: list[tuple[str, str]] = []
        for label, namespace, identifier, types in meaning.claims:
            groups, unscored = self._groups_of(label, namespace, types)
            left_out += unscored
            for code, group in groups:
                # Gene taggers commonly write a bare number for an NCBI Gene record.
                source = (
                    "NCBIGene" if not namespace and group == "PRGE" and identifier.isdigit() else namespace
                )
                listed = concepts.setdefault(code, [])
                if identifier:
                    listed.append(encode(source, identifier, types))
        resolved = _Resolved(tuple(concepts.items()), tuple(dict.fromkeys(left_out)) if left_out else ())
        if not meaning.provenance:
            return resolved
        by_group: dict[int, list[tuple[Claim, Provenance]]] = {code: [] for code in concepts}
        for claim, provenance in zip(meaning.claims, meaning.provenance, strict=True):
            for code, _ in self._groups_of(claim.label, claim.namespace, claim.types)[0]:
                by_group[code].append((claim, provenance))
        return resolved._replace(provenance=tuple(by_group.values()))

    def _find_groups(
        self, label: str, namespace: str, types: tuple[str, ...]
    ) -> tuple[list[tuple[int, str]], tuple[tuple[str, str], ...]]:
        """The scored groups with their codes, and the problem code and label of anything else."""
        found = self._groups.resolve(label=label, types=types, namespace=namespace)
        if not found:
            name = ",".join(types) or label
            return [], (
                ("unknown-label" if name else "no-group", printable(name or namespace or "(no label)")),
            )
        scored = [(code, group) for code, group in enumerate(self._groups.names) if group in found]
        return scored, tuple(("other-group", group) for group in found if group not in self._groups.names)

    def _account_for_labels(
        self, shard: Shard, mentions: _Mentions, resolved: list[_Resolved], sources: list[SourceDocument]
    ) -> None:
        if not any(meaning.left_out for meaning in resolved):
            return
        codes, first_rows, counts = np.unique(mentions.meaning, return_index=True, return_counts=True)
        for meaning, row, times in zip(codes.tolist(), first_rows.tolist(), counts.tolist(), strict=True):
            for code, label in resolved[meaning].left_out:
                number, start, end, line, _, part = (int(column[row]) for column in mentions)
                text = quoted(shard.texts[number - shard.first][start:end])
                fault = (
                    "states no group" if code == "no-group" else f"is {quoted(label)}, which is not scored"
                )
                self._log.leave_out(sources[part].problem(code, f"{text} {fault}.", line), times)
                is_listed = label in self.left_out_labels or len(self.left_out_labels) < _LISTED_LABELS
                self.left_out_labels[label if is_listed else "(other labels)"] += times

    def _spans(self, mentions: _Mentions, resolved: list[_Resolved]) -> Spans:
        """One span for each group of each mention."""
        outcomes = [outcome for meaning in resolved for outcome in meaning.groups]
        edges = np.cumsum([0, *(len(meaning.groups) for meaning in resolved)])
        rows, outcome = expand_ranges(edges[mentions.meaning], edges[mentions.meaning + 1])
        document, start, end, *_ = mentions.where(rows)
        group = ints(group for group, _ in outcomes)[outcome]
        concepts = Links.from_lists([listed for _, listed in outcomes])
        spans = Spans(document, group, start, end, self._groups.names, concepts.of_rows(outcome))
        if any(meaning.provenance for meaning in resolved):
            return _with_provenance(spans, resolved, concepts, outcome)
        return spans


def _with_provenance(spans: Spans, resolved: list[_Resolved], concepts: Links, outcome: Ints) -> Spans:
    """`concepts` has a row for each group of each meaning, and `outcome` is each span's row there."""
    teams, votes, confidences = list[list[str]](), list[int](), list[float]()
    for meaning in resolved:
        for (_, listed), pairs in zip_longest(meaning.groups, meaning.provenance):
            pairs = pairs or []
            teams.append([team for _, provenance in pairs for team in provenance.teams])
            votes += [p.votes for claim, p in pairs if claim.identifier] or [0] * len(listed)
            confidences.append(
                max((p.confidence for _, p in pairs if p.confidence is not None), default=np.nan)
            )
    return replace(
        spans,
        concepts=replace(concepts, votes=np.array(votes, np.int32)).of_rows(outcome),
        teams=Links.from_lists(teams).of_rows(outcome),
        confidence=np.array(confidences, np.float64)[outcome],
    )
