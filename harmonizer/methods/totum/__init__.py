"""Totum and TotumID: a second-order CRF for each group, trained on gold."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from harmonizer.core.spans import Spans
from harmonizer.methods.shared.method import METHODS, Method, ShardRuns, Training
from harmonizer.methods.shared.proposals import Proposals
from harmonizer.methods.totum.crf import Crf
from harmonizer.methods.totum.sequences import Sequences
from harmonizer.methods.totum.training import train_crfs
from harmonizer.metrics.shared.overlaps import Overlaps

Crfs = Mapping[str, Crf]


@METHODS.register("totum")
class Totum(Method[Crfs]):
    """A CRF that learns from the training gold how to tag each token, given the runs' tags."""

    label = "Totum"
    position = 40
    needs_gold = True
    training_options = ("c1", "c2")
    keeps_to_runs: ClassVar[bool] = False
    """Whether it learns and keeps only spans that overlap some run's, and gives them those runs' concepts."""

    c1: float = Field(default=0.05, ge=0, title="L1 penalty", description="Higher leaves out more features.")
    c2: float = Field(default=0.5, ge=0, title="L2 penalty", description="Higher gives smaller weights.")

    def prepare(self, training: Training) -> Crfs:
        return train_crfs(training, keeps_to_runs=self.keeps_to_runs, c1=self.c1, c2=self.c2)

    def decide(self, learnt: Crfs, given: ShardRuns) -> Spans:
        spans, proposals = _predicted(learnt, given), Proposals(given.runs, given.tables)
        overlaps = Overlaps(given.shard, spans, proposals.spans)
        found, proposed = overlaps.reference_rows, overlaps.submitted_rows
        spans = replace(spans, teams=proposals.team_links(proposals.support(found, proposed, len(spans))))
        if self.keeps_to_runs:
            return replace(spans, concepts=proposals.concepts(found, proposed)).take(np.unique(found))
        return spans

    def dump(self, learnt: Crfs) -> dict[str, Any]:
        return {"groups": {group: crf.as_dict() for group, crf in learnt.items()}}

    def load(self, stored: Mapping[str, Any], *, runs: int) -> Crfs:
        return {group: Crf.from_dict(crf, runs) for group, crf in stored["groups"].items()}


@METHODS.register("totum-id")
class TotumId(Totum):
    """Like Totum, but it adds no spans where no run has one, and it keeps concepts."""

    label = "TotumID"
    position = 50
    keeps_to_runs = True


def _predicted(crfs: Crfs, given: ShardRuns) -> Spans:
    sequences, found = Sequences(given.shard, given.tables), []
    for group, crf in crfs.items():
        tagged = (sequences.tags(table.bare().in_groups([group])) for table in given.tables)
        run_tags, lost = zip(*tagged, strict=True)
        starts = sequences.sentence_starts(run_tags)
        shown = sequences.with_unseen(run_tags, given.runs) if crf.knows_unseen else run_tags
        found.append(sequences.spans(crf.predict(sequences, shown, starts), starts, group))
        given.losses["overlapping run spans"] += sum(lost)
    for table in given.tables:
        given.losses["gaps in discontinuous run spans"] += int(table.is_discontinuous.sum())
        for group, count in table.count_by_group().items():
            if group not in crfs:
                given.losses[f"{group} run spans, a group without gold"] += count
    return Spans.stacked(found).merged()
