"""The annotations and the receipt of a file, from its findings and its tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Corpus
from harmonizer.core.namespaces import foreign_namespaces, pooled_namespaces
from harmonizer.core.problems import Problem, ProblemLog, Warnings, by_line, printable, refusal
from harmonizer.core.spans import Spans
from harmonizer.formats.base.trimming_record import as_recorded
from harmonizer.ingest.alignment.offset_evidence import OffsetEvidence
from harmonizer.ingest.findings import Findings, added, covered_by, warnings_of
from harmonizer.ingest.rules import ReadingRules

_LISTED_LABELS = 50
_LISTED_CONCEPTS = 100


@dataclass(frozen=True)
class Receipt:
    """What became of a file's mentions: `mentions` = `kept` + `repeats` + the sum of `left_out`.

    A mention in two groups counts twice. `left_out` counts by problem code, or as `stop-words`;
    `left_out_labels` breaks down by label those that have no scored group.
    `shortened` spans lost stop words at an edge. `warnings` holds the first few of each code.
    `unknown_concepts` counts the mentions of each id that is not valid, and is None without a list of those.
    `unread` counts by kind what else the file holds, such as relations, which was not read as mentions.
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
    unread: Mapping[str, int] = field(default_factory=dict)

    @property
    def mentions(self) -> int:
        return self.kept + self.repeats + sum(self.left_out.values())

    def as_dict(self) -> dict[str, Any]:
        shown = {k: v for k, v in vars(self).items() if v is not None and k not in ("labels", "is_own")}
        return {"mentions": self.mentions, **shown, "warnings": [w.as_dict() for w in self.warnings]}


def conclude(
    parts: Sequence[Findings], tables: Sequence[Spans], corpus: Corpus, rules: ReadingRules
) -> tuple[Annotations, Receipt]:
    """From the findings of a whole file, or of all its parts in their order. Raises `InputError`."""
    found, last = Warnings.joined(warnings_of(parts)), ProblemLog()
    for problem in OffsetEvidence.joined([part.offsets for part in parts]).judge():
        last.warn(problem)
    covered = np.ones(len(corpus), bool) if rules.unlisted == "empty" else covered_by(parts, len(corpus))
    if missing := len(corpus) - int(np.count_nonzero(covered)):
        message = f"{missing:,} of the corpus's {len(corpus):,} documents are not in the file."
        last.warn(Problem("missing-documents", message, None, corpus.id_of(int(covered.argmin()))), missing)
    counts = dict(sorted(added(part.counts for part in parts).items()))
    spans_only = rules.unlisted is None and not any(part.lists_documents for part in parts)
    annotations = Annotations.of_mentions(
        corpus, parts[-1].digest, tables, counts, covered, spans_only=spans_only
    )
    namespaces = pooled_namespaces(part.namespaces for part in parts)
    for problem in [] if rules.reference is None else foreign_namespaces(namespaces, rules.reference):
        last.warn(problem)

    # In the order of the file, which does not depend on how it was split.
    codes = dict.fromkeys(problem.code for problem in by_line(found.listed))
    dropped = sum(part.dropped for part in parts)
    left_out = Counter({code: found.left_out.get(code, 0) for code in codes} | {"stop-words": dropped})
    unknown = _most_common(added(part.unknown_concepts for part in parts), _LISTED_CONCEPTS, "(other ids)")
    labels = _most_common(added(part.left_out_labels for part in parts), _LISTED_LABELS, "(other labels)")
    receipt = Receipt(
        documents=len(corpus) - missing,
        corpus_documents=len(corpus),
        kept=len(annotations),
        repeats=sum(part.read for part in parts) - dropped - len(annotations),
        shortened=sum(part.shortened for part in parts),
        groups=counts,
        left_out=dict(+left_out),
        left_out_labels=labels,
        warning_counts={code: found.counts[code] for code in codes} | last.warning_counts,
        warnings=by_line([*found.listed, *last.warnings]),
        unknown_concepts=None if rules.valid_ids is None else unknown,
        labels=frozenset(label for part in parts for label in part.labels),
        is_own=any(part.is_own for part in parts),
        unread=_kinds(found.unread),
    )
    if found.unread_mentions and not receipt.mentions:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in _kinds(found.unread_mentions).items())
        raise refusal("unread-annotations", f"No mention could be read, although the file holds {kinds}.")
    annotations = as_recorded(annotations, next(filter(None, (part.trimming for part in parts)), ""))
    return replace(annotations, settings=rules.settings(has_gaps="discontinuous" in codes)), receipt


def _kinds(tally: Mapping[str, int]) -> dict[str, int]:
    shown = Counter[str]()
    for kind, count in tally.items():
        shown[printable(kind, 100)] += count
    return _most_common(shown, _LISTED_LABELS, "(other kinds)")


def _most_common(tally: Counter[str], listed: int, others: str) -> dict[str, int]:
    """The first names that came, and one count for all later ones."""
    first = Counter(dict(islice(tally.items(), listed)))
    return dict((first + Counter({others: tally.total() - first.total()})).most_common())
