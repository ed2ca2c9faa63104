"""Building a silver standard from runs, by any method, and its manifest."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harmonizer.core.annotations import Annotations, common_corpus, count_spans
from harmonizer.core.corpus import Shard
from harmonizer.core.plugin import blaming
from harmonizer.core.problems import refusal
from harmonizer.core.records import ListedRun, Manifest
from harmonizer.core.runs import Run, as_trained, in_order, trimmed_tables, voters
from harmonizer.core.signature import VERSION, digest_of, trim_setting
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import trim_spans
from harmonizer.methods.shared.method import Method, ShardRuns, Training
from harmonizer.methods.shared.model import Model, prepared

MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class SilverStandard:
    """`manifest` holds the input digests, settings and version that decide the annotations."""

    annotations: Annotations
    manifest: Mapping[str, Any]


class Harmonization:
    """Runs and a model: the silver spans of any shard, and the manifest of the whole.

    A method that needs no gold is prepared here, unless it comes as a model already.
    """

    def __init__(self, runs: Iterable[Run], method: Method[Any] | Model, stop_words: Collection[str]) -> None:
        runs = in_order(runs)
        self.runs, self.stop_words = voters(runs), stop_words
        self._abstaining = [run for run in runs if run.abstention]
        if isinstance(method, Method):
            if method.needs_gold:
                raise refusal("bad-setting", f"The method {method.name} learns from gold: train it first.")
            method = prepared(method, Training(self.runs, (), stop_words))
        with blaming(method.method):
            method.method.check_teams(len({run.team for run in self.runs}))
        if method.method.prepares() and method.runs:
            self.runs = as_trained(method.runs, self.runs)
        if method.method.concepts == "best":
            method = method.with_linker(Training(self.runs, (), stop_words))
        self.model = method
        self.corpus = common_corpus([run.annotations for run in self.runs])

    @property
    def settings(self) -> dict[str, Any]:
        return self.model.settings

    def given(self, shard: Shard) -> ShardRuns:
        return ShardRuns(shard, self.runs, trimmed_tables(shard, self.runs, self.stop_words), Counter())

    def decided(self, given: ShardRuns) -> Spans:
        """The method's own spans, before any concept is chosen."""
        return trim_spans(given.shard, self.model.decide(given), self.stop_words)

    def spans(self, given: ShardRuns) -> Spans:
        return self.model.link(given, self.decided(given))

    def apply(self, shard: Shard) -> tuple[Spans, Counter[str]]:
        """The shard's silver spans, and counts of what the method had to ignore."""
        return self.spans(given := self.given(shard)), +given.losses

    def annotations(self) -> Annotations:
        """The whole silver standard, in memory."""
        tables = [self.apply(shard)[0] for shard in self.corpus.shards()]
        return self.result(tables, count_spans(tables), Counter()).annotations

    def result(
        self, tables: Sequence[Spans], counts: Mapping[str, int], losses: Counter[str]
    ) -> SilverStandard:
        counts, reading = dict(sorted(counts.items())), self.runs[0].annotations.settings
        manifest: Manifest = {
            "format": MANIFEST_FORMAT,
            "version": VERSION,
            "method": self.model.name,
            "settings": {**self.settings, **reading, "trim": trim_setting(self.stop_words)},
            "stop_words": sorted(self.stop_words),
            "corpus": {"digest": self.corpus.digest, "documents": len(self.corpus)},
            "runs": [_named(run) for run in in_order(self.runs)],
            "not_voting": [{**_named(run), "reason": run.abstention} for run in self._abstaining],
            "spans": counts,
            "losses": dict(sorted(losses.items())),
        }
        covered = np.ones(len(self.corpus), dtype=bool)
        return SilverStandard(
            Annotations(self.corpus, digest_of(manifest), counts, tables, covered, reading), manifest
        )


def _named(run: Run) -> ListedRun:
    return {"team": run.team, "name": run.name, "sha256": run.annotations.digest}
