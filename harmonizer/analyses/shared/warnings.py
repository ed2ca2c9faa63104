"""Warnings about a silver standard: nearly empty, or worse than a run that went into it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any

from harmonizer.core.annotations import groups_of
from harmonizer.core.runs import Run
from harmonizer.metrics.shared.scores import ALL_GROUPS

NEARLY_EMPTY, WORSE_THAN_A_RUN = "nearly-empty", "worse-than-a-run"
_SHARE_OF_A_RUN = 0.1


def nearly_empty(counts: Mapping[str, int], runs: Sequence[Run]) -> Iterator[dict[str, str]]:
    """The groups in which the silver standard has under a tenth of the spans of the median run."""
    for group in groups_of(run.annotations for run in runs):
        entered = [run for run in runs if group in run.annotations.counts]
        usual, spans = median(run.annotations.counts[group] for run in entered), counts.get(group, 0)
        if spans < _SHARE_OF_A_RUN * usual:
            teams = len({run.team for run in entered})
            reason = f"{group} is nearly empty: {spans:,} spans, where the median run has {usual:,.0f}."
            yield {"group": group, "code": NEARLY_EMPTY, "reason": f"{reason} {teams} team(s) entered it."}


def worse_than_a_run(
    silver: Iterable[Mapping[str, Any]], runs: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, str]]:
    """From rows of scores on one gold corpus: the groups in which some run has a higher exact F."""
    for row in (row for row in silver if row["match"] == "exact"):
        rivals = [run for run in runs if (run["group"], run["match"]) == (row["group"], "exact")]
        best = max(rivals, key=lambda run: run["f1"] or 0, default=None)
        # Compared as they are shown, so that a warning never says that 90.1 is below 90.1.
        if best and round(100 * (best["f1"] or 0), 1) > round(100 * (row["f1"] or 0), 1):
            where = "Over all groups" if row["group"] == ALL_GROUPS else f"In {row['group']}"
            reason = (
                f"{where} its exact F is {100 * (row['f1'] or 0):.1f}, below the {100 * best['f1']:.1f} of "
            )
            yield {
                "group": row["group"],
                "code": WORSE_THAN_A_RUN,
                "reason": f"{reason}{best['name']} alone.",
            }
