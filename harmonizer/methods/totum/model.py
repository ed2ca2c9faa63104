"""A trained Totum model: applying it, saving it and loading it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harmonizer.corpus import Shard
from harmonizer.evaluation.matching import Overlaps
from harmonizer.formats.streams import StrPath, opened
from harmonizer.formats.writing import replacing
from harmonizer.methods.base import Proposals, Run
from harmonizer.methods.totum.crf import Crf
from harmonizer.methods.totum.sequences import Sequences
from harmonizer.problems import InputError, Problem, quoted, refusal
from harmonizer.signature import digest_of
from harmonizer.spans import Spans

TOTUM, TOTUM_ID = "totum", "totum-id"
MODEL_FORMAT = 1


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
        with replacing(path) as file:
            file.write(json.dumps(self._as_dict(), separators=(",", ":")).encode())

    @staticmethod
    def load(path: StrPath) -> "Totum":
        """Raises `InputError` if the file is not a whole model."""
        with opened(path) as stream:
            content = b"".join(stream.chunks()) if stream.head.lstrip().startswith("{") else b""
        try:
            stored = json.loads(content)
            if stored["format"] != MODEL_FORMAT or stored["method"] not in (TOTUM, TOTUM_ID):
                raise refusal("bad-model", "The model is of a kind that this version cannot read.")
            runs = tuple((str(team), str(name)) for team, name in stored["runs"])
            crfs = {group: Crf.from_dict(crf, len(runs)) for group, crf in stored["groups"].items()}
            return Totum(stored["method"], runs, dict(stored["training"]), crfs)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise refusal("bad-model", "The file is not a model, or it is damaged or cut short.") from None

    def _as_dict(self) -> dict[str, Any]:
        groups = {group: crf.as_dict() for group, crf in self._crfs.items()}
        return {
            "format": MODEL_FORMAT,
            "method": self.name,
            "runs": self.runs,
            "training": self.training,
            "groups": groups,
        }

    def _arrange(self, runs: Sequence[Run]) -> list[Run]:
        given = {(run.team, run.name): run for run in runs}
        sizes = Counter(team for team, _ in self.runs), Counter(run.team for run in runs)
        arranged, problems = [], []
        for team, name in self.runs:
            # A team's only run needs no name, so its files for another corpus may be called otherwise.
            is_only_run = all(size[team] == 1 for size in sizes)
            key = next(key for key in given if key[0] == team) if is_only_run else (team, name)
            if key in given:
                arranged.append(given.pop(key))
            else:
                problems.append(
                    Problem("missing-run", f"The model needs the run {quoted(f'{team}/{name}', 200)}.")
                )
        for run in given.values():
            problems.append(
                Problem("unexpected-run", f"The model does not know the run {quoted(str(run), 200)}.")
            )
        if problems:
            raise InputError(problems)
        return arranged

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
        spans = replace(spans, teams=proposals.supporters(overlaps.reference, overlaps.submitted))
        if self.name == TOTUM_ID:
            spans = replace(spans, concepts=proposals.concepts(overlaps.reference, overlaps.submitted))
            spans = spans.take(np.unique(overlaps.reference))
        return spans, +losses
