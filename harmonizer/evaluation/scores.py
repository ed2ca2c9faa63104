"""Scoring a run against a reference. Counts add up over shards and over groups."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from harmonizer.annotations import Annotations, common_corpus
from harmonizer.corpus import Progress, Shard, no_progress
from harmonizer.evaluation.matching import MATCHES, Overlaps, paired_references
from harmonizer.signature import signature, trim_setting
from harmonizer.spans import Spans
from harmonizer.trimming import STOP_WORDS, trim_spans

if TYPE_CHECKING:
    import pandas as pd

ALL_GROUPS = "all"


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
        counts = (mine + theirs for mine, theirs in zip(astuple(self)[2:], astuple(other)[2:], strict=True))
        return Score(self.group, self.match, *counts)

    @property
    def disagreement(self) -> int:
        return self.reference - self.agreement

    @property
    def precision(self) -> float | None:
        return _ratio(self.agreement, self.submitted)

    @property
    def recall(self) -> float | None:
        return _ratio(self.agreement, self.reference)

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.agreement, self.reference + self.submitted)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            name: getattr(self, name) for name in ("disagreement", "precision", "recall", "f1")
        }


def _ratio(part: int, whole: int) -> float | None:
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
        return vars(self) | {"scores": [score.as_dict() for score in self.scores]}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd  # Only here, because importing it doubles the start-up time of a command.

        return pd.DataFrame(score.as_dict() for score in self.scores)


def score(
    run: Annotations,
    reference: Annotations,
    *,
    stop_words: Collection[str] = STOP_WORDS,
    whole_corpus: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Score `run` on the reference's documents and groups, after trimming both.

    `stop_words=()` turns trimming off. `whole_corpus` also scores documents that the reference lacks.
    """
    comparison = Comparison(run, reference, stop_words, whole_corpus)
    counts: list[Score] = []
    for shard in comparison.corpus._shards():
        counts += comparison.count(shard)
        progress(shard.index + 1, comparison.corpus.shard_count)
    return comparison.report(counts)


class Comparison:
    """`score` in steps, so that each shard can be counted by a different process."""

    def __init__(
        self,
        run: Annotations,
        reference: Annotations,
        stop_words: Collection[str],
        whole_corpus: bool = False,
    ) -> None:
        self.corpus = common_corpus([run, reference])
        self._run, self._reference, self._stop_words = run, reference, stop_words
        self._whole_corpus = whole_corpus
        self._scored = reference._covered | whole_corpus

    def tables(self, shard: Shard) -> tuple[Spans, Spans]:
        """The shard's spans that are scored: the reference's, then the run's."""
        run = self._run._tables[shard.index].bare()
        run = run.where(self._scored[run.document]).in_groups(self._reference.counts)
        reference = self._reference._tables[shard.index].bare()
        return trim_spans(shard, reference, self._stop_words), trim_spans(shard, run, self._stop_words)

    def count(self, shard: Shard) -> list[Score]:
        reference, run = self.tables(shard)
        overlaps = Overlaps(shard, reference, run)
        scores = []
        for match in MATCHES:
            matches = overlaps.matches(match)
            matched = overlaps.reference[matches]
            columns = (
                reference.count_by_group(),
                run.count_by_group(),
                reference.count_by_group(paired_references(matched, overlaps.submitted[matches])),
                reference.count_by_group(np.flatnonzero(np.bincount(matched))),
            )
            scores += [
                Score(g, match, *(column.get(g, 0) for column in columns)) for g in self._reference.counts
            ]
        return scores

    def report(self, counts: Iterable[Score]) -> Report:
        groups = [*sorted(self._reference.counts), ALL_GROUPS]
        totals = {(group, match): Score(group, match) for group in groups for match in MATCHES}
        for part in counts:
            totals[part.group, part.match] += part
            totals[ALL_GROUPS, part.match] += part
        digests = {"corpus": self.corpus.digest, "run": self._run.digest, "reference": self._reference.digest}
        settings = {"trim": trim_setting(self._stop_words), "whole_corpus": self._whole_corpus}
        return Report(
            signature=signature(digests, {**self._run._settings, **settings}),
            scores=tuple(totals.values()),
            documents=int(self._scored.sum()),
            documents_in_run=int((self._scored & self._run._covered).sum()),
            named_documents_only=self._reference._spans_only and not self._whole_corpus,
        )
