"""The one way from any reader's documents to a span table, accounting for every mention on the way."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, zip_longest
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, Mask, expand_ranges, ints
from harmonizer.core.concepts import encode, shortened
from harmonizer.core.corpus import Shard
from harmonizer.core.name_lists import NameLists
from harmonizer.core.namespaces import standard
from harmonizer.core.parts import Parts, tidy_parts
from harmonizer.core.problems import Problem, ProblemLog, add_to_tally, printable, quoted
from harmonizer.core.spans import MAX_GROUPS, Spans
from harmonizer.core.tokens import without_edge_spaces
from harmonizer.formats.base.counting import Counting
from harmonizer.formats.base.labels import CACHED_LABELS
from harmonizer.formats.base.raw import NO_MARKS, Alternative, LabelSet, Provenance, RawDocument
from harmonizer.ingest.alignment.batches import Numbered
from harmonizer.ingest.alignment.offsets import OffsetChecker, PlacedMentions, outer_extent_used
from harmonizer.ingest.alignment.text_alignment import Alignment, align_text
from harmonizer.ingest.lists.concepts import ValidConcepts
from harmonizer.ingest.rules import ReadingRules


class _Resolved(NamedTuple):
    """A label set's groups with their concepts, and the (problem code, label) of what has no group.

    `provenance` is empty, or gives for each group that of its alternatives, with their concepts.
    """

    groups: tuple[tuple[int, list[str]], ...]
    left_out: tuple[tuple[str, str], ...]
    provenance: tuple[list[tuple[Alternative, Provenance]], ...] = ()


class _Mentions(NamedTuple):
    """`source` is the place in the batch of each one's document, and `number` its own place."""

    document: Ints
    start: Ints
    end: Ints
    line: Ints
    label_set: Ints
    source: Ints
    number: Ints

    def where(self, keep: Mask | Ints) -> "_Mentions":
        return _Mentions(*(column[keep] for column in self))


class Aligner:
    """`labels` are the first few hundred that it has met."""

    def __init__(self, rules: ReadingRules, log: ProblemLog, counting: Counting) -> None:
        self._rules, self.groups, self.log = rules, rules.scored_groups, log
        self._valid = None if rules.valid_ids is None else ValidConcepts(rules.valid_ids)
        self._resolve = lru_cache(CACHED_LABELS)(self._resolve_labels)
        self._groups_of = lru_cache(CACHED_LABELS)(self._find_groups)
        self.offsets = OffsetChecker(rules.offsets, log, counting)
        self.labels: set[str] = set()
        self.left_out_labels: Counter[str] = Counter()
        self.unknown_concepts: Counter[str] = Counter()

    def align(self, shard: Shard, batch: list[Numbered]) -> Spans:
        """The batch's spans, neither sorted nor merged."""
        placed = [self._in_corpus(shard, *numbered) for numbered in batch]
        codes: defaultdict[LabelSet, int] = defaultdict(count().__next__)
        label_sets = [in_document.label_sets for in_document in placed]
        label_set = ints(map(codes.__getitem__, chain.from_iterable(label_sets)))
        source = np.repeat(np.arange(len(batch)), ints(map(len, label_sets)))
        document = ints(number for number, _ in batch)[source]
        origin = shard.document_starts[document - shard.first]
        start, end, line = np.concatenate([in_document.marks for in_document in placed]).T
        start, end = without_edge_spaces(shard.characters, origin + start, origin + end)
        numbers = np.arange(len(source))
        mentions = _Mentions(document, start - origin, end - origin, line, label_set, source, numbers)

        # A document can come in several files, and each mention's problem must name its own.
        sources = [source for _, source in batch]
        for row in np.flatnonzero(start == end).tolist():
            message = "The mention holds none of the document's text."
            self.log.leave_out(sources[source[row]].problem("empty-mention", message, int(line[row])))
        mentions = mentions.where(start < end)
        counts = self.offsets.evidence.counts
        counts["mentions"] += sum(len(source.mentions) + len(source.label_sets) for source in sources)
        counts["self-named"] += _count_self_named(shard, mentions, list(codes))
        resolved = [self._resolve(label_set) for label_set in codes]
        self._account_for_labels(shard, mentions, resolved, sources)
        if self._valid is not None:
            self._account_for_concepts(self._valid, mentions, resolved, sources)
        return self._spans(mentions, resolved, self._parts(shard, batch, placed))

    def _in_corpus(self, shard: Shard, number: int, source: RawDocument) -> PlacedMentions:
        corpus_text = shard.texts[number - shard.first]
        if source.text is None and source.counts_crlf_once:
            source = replace(source, text=corpus_text.replace("\r\n", "\n"))
        text = corpus_text if source.text is None else source.text
        if source.mentions:
            placed = self.offsets.marks(source, text, lambda: shard.documents[number - shard.first])
        else:
            placed = PlacedMentions(source.marks, source.label_sets, source.parts)
        # Several formats have a space where the corpus has a line break, which moves nothing.
        if text == corpus_text or text.replace("\n", " ") == corpus_text.replace("\n", " "):
            return placed
        alignment = align_text(source, shard.documents[number - shard.first])
        if isinstance(alignment, Problem):
            self.log.error(alignment)
            return PlacedMentions(NO_MARKS, [], {})
        start, end, line = placed.marks.T
        parts = {row: _moved(alignment, stated) for row, stated in placed.parts.items()}
        return PlacedMentions(np.stack([*alignment.move(start, end), line], axis=1), placed.label_sets, parts)

    def _parts(self, shard: Shard, batch: list[Numbered], placed: list[PlacedMentions]) -> dict[int, Parts]:
        """Those of the mentions that state any, by their place in the batch."""
        found, first = {}, 0
        for (number, source), in_document in zip(batch, placed, strict=True):
            for row, stated in in_document.parts.items():
                parts = tidy_parts(text := shard.texts[number - shard.first], stated)
                if self._rules.outer_extents and len(parts) > 1:
                    shown = quoted(text[parts[0][0] : parts[-1][1]])
                    self.log.warn(outer_extent_used(source, shown, int(in_document.marks[row, 2])))
                elif parts:
                    found[first + row] = parts
            first += len(in_document.label_sets)
        return found

    def _resolve_labels(self, label_set: LabelSet) -> _Resolved:
        concepts: dict[int, list[str]] = {}
        left_out: list[tuple[str, str]] = []
        for label, namespace, identifier, types in label_set.alternatives:
            groups, unscored = self._groups_of(label, namespace, types)
            left_out += unscored
            for code, group in groups:
                listed = concepts.setdefault(code, [])
                if identifier:
                    listed.append(encode(*self._spelt(namespace, identifier, group), types))
        if not concepts and label_set.broader and (broader := self._resolve(label_set.broader)).groups:
            return broader
        resolved = _Resolved(tuple(concepts.items()), tuple(dict.fromkeys(left_out)) if left_out else ())
        if not label_set.provenance:
            return resolved
        by_group: dict[int, list[tuple[Alternative, Provenance]]] = {code: [] for code in concepts}
        for alternative, provenance in zip(label_set.alternatives, label_set.provenance, strict=True):
            for code, _ in self._groups_of(alternative.label, alternative.namespace, alternative.types)[0]:
                by_group[code].append((alternative, provenance))
        return resolved._replace(provenance=tuple(by_group.values()))

    def _spelt(self, namespace: str, identifier: str, group: str) -> tuple[str, str]:
        if not self._rules.spells_as_format_1:
            return standard(namespace, identifier, group)
        # A gene's bare number got its prefix before other concepts had a standard spelling.
        return namespace or ("NCBIGene" if group == "PRGE" and identifier.isdigit() else ""), identifier

    def _find_groups(
        self, label: str, namespace: str, types: tuple[str, ...]
    ) -> tuple[list[tuple[int, str]], tuple[tuple[str, str], ...]]:
        """The scored groups with their codes, and the problem code and label of anything else."""
        if label and len(self.labels) <= MAX_GROUPS:
            self.labels.add(label)
        found = self.groups.resolve(label=label, types=types, namespace=namespace)
        if not found:
            name = ",".join(types) or label
            return [], (
                ("unknown-label" if name else "no-group", printable(name or namespace or "(no label)")),
            )
        scored = [(code, group) for code, group in enumerate(self.groups.names) if group in found]
        return scored, tuple(("other-group", group) for group in found if group not in self.groups.names)

    def _account_for_labels(
        self, shard: Shard, mentions: _Mentions, resolved: list[_Resolved], sources: list[RawDocument]
    ) -> None:
        if not any(label_set.left_out for label_set in resolved):
            return
        codes, first_rows, counts = np.unique(mentions.label_set, return_index=True, return_counts=True)
        for label_set, row, times in zip(codes.tolist(), first_rows.tolist(), counts.tolist(), strict=True):
            for code, label in resolved[label_set].left_out:
                number, start, end, line, _, source, _ = (int(column[row]) for column in mentions)
                text = quoted(shard.texts[number - shard.first][start:end])
                fault = (
                    "states no group" if code == "no-group" else f"is {quoted(label)}, which is not scored"
                )
                self.log.leave_out(sources[source].problem(code, f"{text} {fault}.", line), times)
                add_to_tally(self.left_out_labels, label, times)

    def _account_for_concepts(
        self, valid: ValidConcepts, mentions: _Mentions, resolved: list[_Resolved], sources: list[RawDocument]
    ) -> None:
        codes, first_rows, counts = np.unique(mentions.label_set, return_index=True, return_counts=True)
        for label_set, row, times in zip(codes.tolist(), first_rows.tolist(), counts.tolist(), strict=True):
            concepts = dict.fromkeys(
                concept for _, listed in resolved[label_set].groups for concept in listed
            )
            for name in (printable(shortened(concept)) for concept in concepts if concept not in valid):
                message = f"The concept {quoted(name)} is not among the valid ids."
                source = sources[mentions.source[row]]
                self.log.warn(source.problem("unknown-concept", message, int(mentions.line[row])), times)
                add_to_tally(self.unknown_concepts, name, times)

    def _spans(self, mentions: _Mentions, resolved: list[_Resolved], parts: dict[int, Parts]) -> Spans:
        """One span for each group of each mention."""
        outcomes = [outcome for label_set in resolved for outcome in label_set.groups]
        edges = np.cumsum([0, *(len(label_set.groups) for label_set in resolved)])
        rows, outcome = expand_ranges(edges[mentions.label_set], edges[mentions.label_set + 1])
        document, start, end, *_ = mentions.where(rows)
        group = ints(group for group, _ in outcomes)[outcome]
        concepts = NameLists.from_lists([listed for _, listed in outcomes])
        spans = Spans(document, group, start, end, self.groups.names, concepts.of_rows(outcome))
        if any(label_set.provenance for label_set in resolved):
            spans = _with_provenance(spans, resolved, concepts, outcome)
        if not parts:
            return spans
        numbers = mentions.number[rows]
        with_parts = np.flatnonzero(np.isin(numbers, list(parts))).tolist()
        return spans.with_parts({row: parts[int(numbers[row])] for row in with_parts})


def _count_self_named(shard: Shard, mentions: _Mentions, label_sets: list[LabelSet]) -> int:
    """The mentions whose label is their own text."""
    labels = [label_set.alternatives[0].label if label_set.alternatives else "" for label_set in label_sets]
    alike = mentions.where(ints(map(len, labels))[mentions.label_set] == mentions.end - mentions.start)
    starts = shard.document_starts[alike.document - shard.first] + alike.start
    return sum(map(shard.text.startswith, map(labels.__getitem__, alike.label_set.tolist()), starts.tolist()))


def _moved(alignment: Alignment, parts: Parts) -> Parts:
    starts, ends = alignment.move(*np.array(parts).T)
    return tuple(zip(starts.tolist(), ends.tolist(), strict=True))


def _with_provenance(spans: Spans, resolved: list[_Resolved], concepts: NameLists, outcome: Ints) -> Spans:
    """`concepts` has a row for each group of each label set, and `outcome` is each span's row there."""
    teams, votes, confidences = list[list[str]](), list[int](), list[float]()
    notes: list[list[tuple[str, int]]] = []
    for label_set in resolved:
        for (_, listed), pairs in zip_longest(label_set.groups, label_set.provenance):
            pairs = pairs or []
            teams.append([team for _, provenance in pairs for team in provenance.teams])
            notes.append([note for _, provenance in pairs for note in provenance.notes])
            votes += [p.votes for alternative, p in pairs if alternative.identifier] or [0] * len(listed)
            confidences.append(
                max((p.confidence for _, p in pairs if p.confidence is not None), default=np.nan)
            )
    noted = NameLists.from_lists([[name for name, _ in listed] for listed in notes])
    note_votes = np.array([count for listed in notes for _, count in listed], np.int32)
    return replace(
        spans,
        notes=replace(noted, votes=note_votes).of_rows(outcome),
        concepts=replace(concepts, votes=np.array(votes, np.int32)).of_rows(outcome),
        teams=NameLists.from_lists(teams).of_rows(outcome),
        confidence=np.array(confidences, np.float64)[outcome],
    )
