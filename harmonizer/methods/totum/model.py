"""A trained Totum model: applying it, saving it and loading it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harmonizer.core.corpus import Shard
from harmonizer.core.runs import Run, as_trained
from harmonizer.core.signature import digest_of
from harmonizer.core.spans import Spans
from harmonizer.io.streams import StrPath
from harmonizer.methods.shared import model as model_file
from harmonizer.methods.shared.proposals import Proposals
from harmonizer.methods.totum.crf import Crf
from harmonizer.methods.totum.sequences import Sequences
from harmonizer.metrics.shared.overlaps import Overlaps

TOTUM, TOTUM_ID = "totum", "totum-id"


@dataclass(frozen=True, eq=False, repr=False)
class Totum:
    """A model from `train` or `Totum.load`, to pass to `harmonize`.

    `name` is `totum` or `totum-id`. `runs` are the (team, run name) pairs that it needs.
    `training` records the gold, the settings and the spans that BIO could not hold.
    """

    name: str
    runs: tuple[tuple[str, str], ...]
    training: Mapping[str, Any]
    _crfs: Mapping[str, Crf]

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": digest_of(self._as_dict()), "training": self.training}

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, whole or not at all."""
        model_file.save(self._as_dict(), path)

    @staticmethod
    def load(path: StrPath) -> "Totum":
        """Raises `InputError` if the file is not a whole Totum or TotumID model."""
        return model_file.load(path, dict.fromkeys((TOTUM, TOTUM_ID), Totum._from_dict))

    @staticmethod
    def _from_dict(stored: dict[str, Any]) -> "Totum":
        runs = tuple((str(team), str(name)) for team, name in stored["runs"])
        crfs = {group: Crf.from_dict(crf, len(runs)) for group, crf in stored["groups"].items()}
        return Totum(stored["method"], runs, dict(stored["training"]), crfs)

    def _as_dict(self) -> dict[str, Any]:
        groups = {group: crf.as_dict() for group, crf in self._crfs.items()}
        return {
            "format": model_file.FORMAT,
            "method": self.name,
            "runs": self.runs,
            "training": self.training,
            "groups": groups,
        }

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        return as_trained(self.runs, runs)

    def _fitted(self, runs: Sequence[Run], stop_words: Collection[str]) -> "Totum":
        return self

    def _apply(
        self, shard: Shard, runs: Sequence[Run], tables: Sequence[Spans]
    ) -> tuple[Spans, Counter[str]]:
        sequences = Sequences(shard, tables)
        found, losses = [], Counter[str]()
        for group, crf in self._crfs.items():
            run_tags, lost = zip(
                *(sequences.tags(table.bare().in_groups([group])) for table in tables), strict=True
            )
            starts = sequences.sentence_starts(run_tags)
            found.append(sequences.spans(crf.predict(sequences, run_tags, starts), starts, group))
            losses["overlapping run spans"] += sum(lost)
        for table in tables:
            for group, count in table.count_by_group().items():
                losses[f"{group} run spans, a group without gold"] += 0 if group in self._crfs else count

        spans, proposals = Spans.stacked(found).merged(), Proposals(runs, tables)
        overlaps = Overlaps(shard, spans, proposals.spans)
        support = proposals.support(overlaps.reference, overlaps.submitted, len(spans))
        spans = replace(spans, teams=proposals.team_links(support))
        if self.name == TOTUM_ID:
            spans = replace(spans, concepts=proposals.concepts(overlaps.reference, overlaps.submitted))
            spans = spans.take(np.unique(overlaps.reference))
        return spans, +losses
