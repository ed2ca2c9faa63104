"""The one way from any reader's documents to a span table, accounting for every mention on the way."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, zip_longest
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, Mask, expand_ranges, ints
from harmonizer.core.concepts import encode
from harmonizer.core.corpus import Shard
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.links import Links
from harmonizer.core.problems import Problem, ProblemLog, printable, quoted
from harmonizer.core.spans import Spans
from harmonizer.core.tokens import without_edge_spaces
from harmonizer.io.batches import Numbered
from harmonizer.io.labels import CACHED_LABELS
from harmonizer.io.offsets import OffsetChecker
from harmonizer.io.raw import NO_MARKS, Alternative, LabelSet, Provenance, RawDocument
from harmonizer.io.text_alignment import align_text

_LISTED_LABELS = 50


class _Resolved(NamedTuple):
    """A label set's groups with their concepts, and the (problem code, label) of what has no group.

    `provenance` is empty, or gives for each group that of its alternatives, with their concepts.
    """

    groups: tuple[tuple[int, list[str]], ...]
    left_out: tuple[tuple[str, str], ...]
    provenance: tuple[list[tuple[Alternative, Provenance]], ...] = ()


class _Mentions(NamedTuple):
    document: Ints
    start: Ints
    end: Ints
    line: Ints
    label_set: Ints
    part: Ints

    def where(self, keep: Mask | Ints) -> "_Mentions":
        return _Mentions(*(column[keep] for column in self))


class Aligner:
    def __init__(self, groups: SemanticGroups, offsets: str, log: ProblemLog) -> None:
        self._groups, self._log = groups, log
        self._resolve = lru_cache(CACHED_LABELS)(self._resolve_labels)
        self._groups_of = lru_cache(CACHED_LABELS)(self._find_groups)
        self.offsets = OffsetChecker(offsets, log)
        self.left_out_labels: Counter[str] = Counter()

    def align(self, shard: Shard, batch: list[Numbered]) -> Spans:
        """The batch's spans, neither sorted nor merged."""
        marks, label_sets = zip(*(self._marks_in_corpus(shard, *numbered) for numbered in batch), strict=True)
        codes: defaultdict[LabelSet, int] = defaultdict(count().__next__)
        label_set = ints(map(codes.__getitem__, chain.from_iterable(label_sets)))
        part = np.repeat(np.arange(len(batch)), ints(map(len, label_sets)))
        document = ints(number for number, _ in batch)[part]
        origin = shard.document_starts[document - shard.first]
        start, end, line = np.concatenate(marks).T
        start, end = without_edge_spaces(shard.characters, origin + start, origin + end)
        mentions = _Mentions(document, start - origin, end - origin, line, label_set, part)

        # A document can come in several parts, and each mention's problem must name its own file.
        sources = [source for _, source in batch]
        for row in np.flatnonzero(start == end).tolist():
            message = "The mention holds none of the document's text."
            self._log.leave_out(sources[part[row]].problem("empty-mention", message, int(line[row])))
        mentions = mentions.where(start < end)
        resolved = [self._resolve(label_set) for label_set in codes]
        self._account_for_labels(shard, mentions, resolved, sources)
        return self._spans(mentions, resolved)

    def _marks_in_corpus(self, shard: Shard, number: int, source: RawDocument) -> tuple[Ints, list[LabelSet]]:
        corpus_text = shard.texts[number - shard.first]
        text = corpus_text if source.text is None else source.text
        marks, label_sets = (
            self.offsets.marks(source, text) if source.mentions else (source.marks, source.label_sets)
        )
        if text == corpus_text:
            return marks, label_sets
        alignment = align_text(source, shard.documents[number - shard.first])
        if isinstance(alignment, Problem):
            self._log.error(alignment)
            return NO_MARKS, []
        return np.stack([*alignment.move(marks[:, 0], marks[:, 1]), marks[:, 2]], axis=1), label_sets

    def _resolve_labels(self, label_set: LabelSet) -> _Resolved:
        concepts: dict[int, list[str]] = {}
        left_out: list[tuple[str, str]] = []
        for label, namespace, identifier, types in label_set.alternatives:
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
        if not label_set.provenance:
            return resolved
        by_group: dict[int, list[tuple[Alternative, Provenance]]] = {code: [] for code in concepts}
        for alternative, provenance in zip(label_set.alternatives, label_set.provenance, strict=True):
            for code, _ in self._groups_of(alternative.label, alternative.namespace, alternative.types)[0]:
                by_group[code].append((alternative, provenance))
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
        self, shard: Shard, mentions: _Mentions, resolved: list[_Resolved], sources: list[RawDocument]
    ) -> None:
        if not any(label_set.left_out for label_set in resolved):
            return
        codes, first_rows, counts = np.unique(mentions.label_set, return_index=True, return_counts=True)
        for label_set, row, times in zip(codes.tolist(), first_rows.tolist(), counts.tolist(), strict=True):
            for code, label in resolved[label_set].left_out:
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
        outcomes = [outcome for label_set in resolved for outcome in label_set.groups]
        edges = np.cumsum([0, *(len(label_set.groups) for label_set in resolved)])
        rows, outcome = expand_ranges(edges[mentions.label_set], edges[mentions.label_set + 1])
        document, start, end, *_ = mentions.where(rows)
        group = ints(group for group, _ in outcomes)[outcome]
        concepts = Links.from_lists([listed for _, listed in outcomes])
        spans = Spans(document, group, start, end, self._groups.names, concepts.of_rows(outcome))
        if any(label_set.provenance for label_set in resolved):
            return _with_provenance(spans, resolved, concepts, outcome)
        return spans


def _with_provenance(spans: Spans, resolved: list[_Resolved], concepts: Links, outcome: Ints) -> Spans:
    """`concepts` has a row for each group of each label set, and `outcome` is each span's row there."""
    teams, votes, confidences = list[list[str]](), list[int](), list[float]()
    for label_set in resolved:
        for (_, listed), pairs in zip_longest(label_set.groups, label_set.provenance):
            pairs = pairs or []
            teams.append([team for _, provenance in pairs for team in provenance.teams])
            votes += [p.votes for alternative, p in pairs if alternative.identifier] or [0] * len(listed)
            confidences.append(
                max((p.confidence for _, p in pairs if p.confidence is not None), default=np.nan)
            )
    return replace(
        spans,
        concepts=replace(concepts, votes=np.array(votes, np.int32)).of_rows(outcome),
        teams=Links.from_lists(teams).of_rows(outcome),
        confidence=np.array(confidences, np.float64)[outcome],
    )
