"""Which documents a run saw, and which a silver standard covers. Silence votes only where a run looked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harmonizer.core.arrays import Ints, Mask
from harmonizer.core.corpus import Shard
from harmonizer.core.runs import Run
from harmonizer.core.spans import Spans
from harmonizer.metrics.shared.scores import ALL_GROUPS

NOT_COVERED = "not-covered"
# A group that enough teams saw in less than this share of the best group's documents would cost all the rest.
_LEAST_SHARE = 0.1


def seen_by_run(shard: Shard, runs: Sequence[Run]) -> Mask:
    """A row for each document of the shard, and a column for each run."""
    return np.column_stack([run.annotations.seen[shard.numbers] for run in runs])


class Coverage(NamedTuple):
    """The `documents` in which each group of a silver standard could get its votes, and the other groups."""

    documents: Mask
    groups_left_out: tuple[str, ...] = ()

    def applied_to(self, spans: Spans) -> Spans:
        return spans.where(self.documents[spans.document] & ~spans.is_in_groups(self.groups_left_out))


def coverage_of(runs: Sequence[Run], fewest_teams: Callable[[int], int]) -> Coverage:
    """`fewest_teams` says how many of the teams that entered a group must have seen a document."""

    def seen_by_enough(entered: Sequence[Run]) -> Mask:
        return _teams_that_saw(entered) >= fewest_teams(len({run.team for run in entered}))

    by_group = {
        group: seen_by_enough([run for run in runs if group in run.annotations.counts])
        for group in sorted({group for run in runs for group in run.annotations.counts})
    }
    most = max((documents.sum() for documents in by_group.values()), default=0)
    if not most:
        return Coverage(seen_by_enough(runs))
    left_out = tuple(group for group, documents in by_group.items() if documents.sum() < _LEAST_SHARE * most)
    return Coverage(np.all([by_group[group] for group in by_group.keys() - left_out], axis=0), left_out)


def _teams_that_saw(runs: Sequence[Run]) -> Ints:
    teams = np.zeros(len(runs[0].annotations.seen), np.int32)
    for team in {run.team for run in runs}:
        teams += np.any([run.annotations.seen for run in runs if run.team == team], axis=0)
    return teams


def not_covered(manifest: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """Warnings about the documents and the groups that too few teams saw."""
    uncovered, total = manifest.get("uncovered", {}), manifest["corpus"]["documents"]
    if count := uncovered.get("documents"):
        reason = (
            f"{count:,} of the {total:,} documents are not covered, because too few teams saw them in some "
            "or all groups. They are left out of its files and of scores against it."
        )
        yield {"group": ALL_GROUPS, "code": NOT_COVERED, "reason": reason}
    for group in uncovered.get("groups", ()):
        reason = f"{group} is left out, because too few teams entered it, or they saw too few documents."
        yield {"group": group, "code": NOT_COVERED, "reason": reason}
