"""Building a silver standard from runs, by any method, and its manifest."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harmonizer.core.annotations import Annotations, common_corpus, count_spans
from harmonizer.core.corpus import Progress, Shard, no_progress
from harmonizer.core.runs import Method, Run, in_order, trimmed_tables, voters
from harmonizer.core.signature import VERSION, digest_of, trim_setting
from harmonizer.core.spans import Spans
from harmonizer.core.trimming import STOP_WORDS, trim_spans
from harmonizer.methods.consensus import Consensus

MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class SilverStandard:
    """`manifest` holds the input digests, settings and version that decide the annotations."""

    annotations: Annotations
    manifest: Mapping[str, Any]


def harmonize(
    runs: Iterable[Run],
    *,
    method: Method | None = None,
    stop_words: Collection[str] = STOP_WORDS,
    progress: Progress = no_progress,
) -> SilverStandard:
    """Trim the runs and harmonise them with a `Consensus` (by default, of two votes), `Weighted` or a model.

    The result covers the whole corpus and does not depend on the order of the runs. Raises `InputError`.
    """
    job = Harmonization(runs, method or Consensus(), stop_words)
    tables, losses = [], Counter[str]()
    for shard in job.corpus.shards(progress):
        table, lost = job.apply(shard)
        tables.append(table)
        losses += lost
    return job.result(tables, count_spans(tables), losses)


class Harmonization:
    """`harmonize` in steps, so that each shard can be built by a different process."""

    def __init__(self, runs: Iterable[Run], method: Method, stop_words: Collection[str]) -> None:
        runs = in_order(runs)
        self._runs, self._stop_words = method._arrange(voters(runs)), stop_words
        self._abstaining = [run for run in runs if run.abstention]
        self.corpus = common_corpus([run.annotations for run in self._runs])
        self.method = method._fitted(self._runs, stop_words)

    def apply(self, shard: Shard) -> tuple[Spans, Counter[str]]:
        spans, losses = self.method._apply(
            shard, self._runs, trimmed_tables(shard, self._runs, self._stop_words)
        )
        return trim_spans(shard, spans, self._stop_words), losses

    def result(
        self, tables: Sequence[Spans], counts: Mapping[str, int], losses: Counter[str]
    ) -> SilverStandard:
        counts, reading = dict(sorted(counts.items())), self._runs[0].annotations.settings
        manifest = {
            "format": MANIFEST_FORMAT,
            "version": VERSION,
            "method": self.method.name,
            "settings": {**self.method.settings, **reading, "trim": trim_setting(self._stop_words)},
            "stop_words": sorted(self._stop_words),
            "corpus": {"digest": self.corpus.digest, "documents": len(self.corpus)},
            "runs": [_named(run) for run in in_order(self._runs)],
            "not_voting": [_named(run) | {"reason": run.abstention} for run in self._abstaining],
            "spans": counts,
            "losses": dict(sorted(losses.items())),
        }
        covered = np.ones(len(self.corpus), dtype=bool)
        return SilverStandard(
            Annotations(self.corpus, digest_of(manifest), counts, tables, covered, reading), manifest
        )


def _named(run: Run) -> dict[str, str]:
    return {"team": run.team, "name": run.name, "sha256": run.annotations.digest}
