"""A method that learns something from the whole round before it decides."""

import numpy as np
from pydantic import Field

from harmonizer.plugins import METHODS, Candidates, Method, ShardRuns, Training, bare_table
from harmonizer.tables import Spans


@METHODS.register("leader")
class Leader(Method[int]):
    """Follows the run that agrees best with the others, and adds the spans that most runs have."""

    label = "Follow the leader"

    share: float = Field(
        default=0.75, ge=0, le=1, description="The share of the runs that can add a span without the leader."
    )

    def prepare(self, training: Training) -> int:
        """The leader's place among the runs."""
        runs, agreement = training.runs, np.zeros(len(training.runs), dtype=int)
        for shard in runs[0].annotations.corpus.shards(training.progress):
            tables = [bare_table(shard, run.annotations, training.stop_words) for run in runs]
            proposed = Candidates(shard, runs, tables).proposed
            majority = proposed.mean(axis=1, keepdims=True) > 0.5
            agreement += (proposed == majority).sum(axis=0)
        return int(agreement.argmax())

    def decide(self, learnt: int, given: ShardRuns) -> Spans:
        candidates = Candidates(given.shard, given.runs, given.tables)
        confidence = np.where(candidates.proposed[:, learnt], 1, candidates.proposed.mean(axis=1))
        return candidates.best(confidence, self.share, conflicts=candidates.overlaps_in_any_group)
