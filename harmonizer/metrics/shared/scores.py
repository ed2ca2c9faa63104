"""Scoring a run against a reference. Counts add up over shards and over groups."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harmonizer.core.annotations import Annotations, common_corpus
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.signature import signature, trim_setting
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS, trim_spans
from harmonizer.metrics.shared.overlaps import MATCHES, Overlaps, checked_matches

if TYPE_CHECKING:
    import pandas as pd

ALL_GROUPS = "all"
REPORT_FORMAT = 1


@dataclass(frozen=True)
class Score:
    """The counts of one group under one kind of match. A ratio with nothing to divide by is None.

    `agreement` pairs spans one to one; `covered` counts the reference spans that have any match.
    """

    group: str
    match: str
    reference: int = 0
    submitted: int = 0
    agreement: int = 0
    covered: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.group,
            self.match,
            self.reference + other.reference,
            self.submitted + other.submitted,
            self.agreement + other.agreement,
            self.covered + other.covered,
        )

    @property
    def disagreement(self) -> int:
        return self.reference - self.agreement

    @property
    def precision(self) -> float | None:
        return ratio(self.agreement, self.submitted)

    @property
    def recall(self) -> float | None:
        return ratio(self.agreement, self.reference)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.agreement, self.reference + self.submitted)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            name: getattr(self, name) for name in ("disagreement", "precision", "recall", "f1")
        }


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Report:
    """A score for each of the reference's groups and for `all`, under each match: `report["all", "exact"]`.

    Of the `documents` scored, the run has `documents_in_run`. `named_documents_only` says that the
    reference lists only spans, so that documents in which it has none were not scored.
    """

    signature: str
    scores: tuple[Score, ...]
    documents: int
    documents_in_run: int
    named_documents_only: bool

    def __getitem__(self, group_and_match: tuple[str, str]) -> Score:
        return {(score.group, score.match): score for score in self.scores}[group_and_match]

    def __iter__(self) -> Iterator[Score]:
        return iter(self.scores)

    def as_dict(self) -> dict[str, Any]:
        return {"format": REPORT_FORMAT, **vars(self), "scores": [score.as_dict() for score in self.scores]}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd  # Only here, because importing it doubles the start-up time of a command.

        return pd.DataFrame(score.as_dict() for score in self.scores)


def score(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    matches: Sequence[str] = MATCHES,
    progress: Progress = no_progress,
) -> Report:
    """Score `run` on the reference's documents and groups, after trimming both.

    `stop_words=()` turns trimming off. `whole_corpus` also scores documents that the reference lacks.
    Leaving the cosines out of `matches` saves most of the time.
    """
    comparison = Comparison(run, reference, stop_words, whole_corpus, matches)
    shards = comparison.shards(progress)
    return comparison.report(part for shard in shards for part in comparison.count(shard))


def count_matches(
    shard: Shard, reference: Spans, run: Spans, matches: Sequence[str] = MATCHES
) -> list[Score]:
    """A score for each match and for each group that either table has."""
    overlaps, sizes, scores = (
        Overlaps(shard, reference, run),
        (reference.count_by_group(), run.count_by_group()),
        [],
    )
    for match in matches:
        paired, covered = overlaps.agreeing(match)
        columns = (*sizes, reference.count_by_group(paired), reference.count_by_group(covered))
        scores += [Score(g, match, *(column.get(g, 0) for column in columns)) for g in sizes[0] | sizes[1]]
    return scores


def totals(counts: Iterable[Score], groups: Iterable[str], matches: Sequence[str] = MATCHES) -> list[Score]:
    """The sums for each of `groups` and then for all of them. Counts of other groups are ignored."""
    sums = {(g, match): Score(g, match) for g in [*sorted(groups), ALL_GROUPS] for match in matches}
    for part in counts:
        if part.group != ALL_GROUPS and (part.group, part.match) in sums:
            sums[part.group, part.match] += part
            sums[ALL_GROUPS, part.match] += part
    return list(sums.values())


class Comparison:
    """`score` in steps, so that each shard can be counted by a different process."""

    def __init__(
        self,
        run: Annotations,
        reference: Annotations,
        stop_words: Collection[str],
        whole_corpus: bool = False,
        matches: Sequence[str] = MATCHES,
    ) -> None:
        self.corpus, self.matches = common_corpus([run, reference]), checked_matches(matches)
        self._run, self._reference, self._stop_words = run, reference, stop_words
        self._whole_corpus, self.groups = whole_corpus, sorted(reference.counts)
        self.scored = reference.covered | whole_corpus

    def shards(self, progress: Progress = no_progress) -> Iterator[Shard]:
        """Those with documents to score."""
        return (shard for shard in self.corpus.shards(progress) if self.scored[shard.numbers].any())

    def tables(self, shard: Shard, *, bare: bool = True) -> tuple[Spans, Spans]:
        """The shard's spans that are scored: the reference's, then the run's."""
        tables = (layer.tables[shard.index] for layer in (self._reference, self._run))
        reference, run = (table.bare() if bare else table for table in tables)
        run = run.where(self.scored[run.document]).in_groups(self._reference.counts)
        return trim_spans(shard, reference, self._stop_words), trim_spans(shard, run, self._stop_words)

    def count(self, shard: Shard) -> list[Score]:
        return count_matches(shard, *self.tables(shard), self.matches)

    def report(self, counts: Iterable[Score]) -> Report:
        digests = {"corpus": self.corpus.digest, "run": self._run.digest, "reference": self._reference.digest}
        settings = {"trim": trim_setting(self._stop_words), "whole_corpus": self._whole_corpus}
        return Report(
            signature=signature(digests, {**self._run.settings, **settings}),
            scores=tuple(totals(counts, self.groups, self.matches)),
            documents=int(self.scored.sum()),
            documents_in_run=int((self.scored & self._run.covered).sum()),
            named_documents_only=self._reference.spans_only and not self._whole_corpus,
        )
