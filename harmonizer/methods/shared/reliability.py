"""How much each run's word counts, learnt from agreement alone, and the support that this gives a span."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask
from harmonizer.core.runs import Run
from harmonizer.methods.shared.agreement import Agreement, agreements
from harmonizer.methods.shared.candidates import NONE, Candidates

# Chosen on the training gold of both rounds in docs/results.md.
MAJORITY = 0.4
_LONG_FORM_WEIGHT = 0.4
_PASSES = 5
_DIGITS = 6
_LEAST_WEIGHT = 10.0**-_DIGITS


class Reliability(NamedTuple):
    """In one group, what each run's vote weighs `towards` the spans it proposes, and `against` the rest."""

    towards: Floats
    against: Floats

    def share(self, proposed: Mask) -> Floats:
        """For each row of votes, the share of the weight that is in favour."""
        towards, against = np.zeros((2, len(proposed)))
        # Run by run, because a matrix product rounds differently as the number of rows changes.
        for run in np.flatnonzero(self.towards):
            towards += proposed[:, run] * self.towards[run]
            against += ~proposed[:, run] * self.against[run]
        return np.asarray(towards / (towards + against).clip(_LEAST_WEIGHT))


Reliabilities = Mapping[str, Reliability]


def learn_reliabilities(runs: Sequence[Run], stop_words: Collection[str]) -> Reliabilities:
    found = agreements(runs, stop_words)
    team = np.unique([run.team for run in runs], return_inverse=True)[1]
    reliabilities = {}
    for group in sorted({group for run in runs for group in run.annotations.counts}):
        entered = np.array([group in run.annotations.counts for run in runs], dtype=np.float64)
        # A group can be so rare that the sample misses it.
        reliabilities[group] = (
            _learn(found[group], entered) if group in found else _weights(entered, entered, team)
        )
    return reliabilities


def _learn(agreement: Agreement, entered: Floats) -> Reliability:
    """Score each run against the weighted vote of the other blocs, weigh it by that score, and repeat."""
    bloc, patterns, spans = agreement.blocs(), agreement.patterns, agreement.spans
    weights = _weights(entered, entered, bloc)
    blocs = np.unique(bloc[entered > 0])
    for done in range(_PASSES if len(blocs) > 1 else 0):
        precision, recall = np.zeros((2, len(bloc)))
        for own in (bloc == number for number in blocs):
            share = Reliability(np.where(own, 0, weights.towards), np.where(own, 0, weights.against)).share(
                patterns
            )
            # In the first pass all runs weigh the same, so a span needs a strict majority. Otherwise a single
            # run that tags everything could get every span accepted.
            accepted = np.where(
                share.round(_DIGITS) >= MAJORITY if done else share.round(_DIGITS) > 0.5, spans, 0
            )
            hits = accepted @ patterns[:, own]
            # Smoothed, so that runs that never agree keep some weight.
            precision[own] = (hits + 1) / (agreement.counts[own] + 2)
            recall[own] = (hits + 1) / (accepted.sum() + 2)
        weights = _weights(precision * entered, recall * entered, bloc)
    return weights


def _weights(precision: Floats, recall: Floats, bloc: Ints) -> Reliability:
    """A precise run's spans count for much, and so does the silence of a run that misses little."""
    f1 = 2 * precision * recall / (precision + recall).clip(1e-30)
    # A bloc (a team's runs and their copies) has one vote. Its runs share that by their F, so a poor run
    # takes little from a good one.
    part = f1 / np.bincount(bloc, f1)[bloc].clip(1e-30)
    weights = np.array([precision, recall]) * f1 * part
    weights = np.where(f1 > 0, (weights / weights.max()).round(_DIGITS).clip(_LEAST_WEIGHT), 0)
    return Reliability(*weights)


def as_json(reliabilities: Reliabilities) -> dict[str, Any]:
    return {
        group: {side: weights.tolist() for side, weights in reliability._asdict().items()}
        for group, reliability in reliabilities.items()
    }


def from_json(stored: Mapping[str, Any], runs: int) -> Reliabilities:
    def column(weights: Any) -> Floats:
        return np.asarray_chkfinite(weights, dtype=np.float64).reshape(runs).clip(0, 1)

    return {
        group: Reliability(column(sides["towards"]), column(sides["against"]))
        for group, sides in stored.items()
    }


class Support:
    """The weighted vote on each candidate: on its `exact` edges, and on anything that `overlaps` it.

    `confidence` also draws on the document's other mentions of the name, and on its `long_form`.
    """

    def __init__(self, candidates: Candidates, reliabilities: Reliabilities) -> None:
        self.exact, self.overlaps = np.zeros((2, len(candidates)))
        for number, group in enumerate(candidates.spans.groups):
            if group in reliabilities:
                rows = candidates.spans.group == number
                self.exact[rows] = reliabilities[group].share(candidates.proposed[rows])
                self.overlaps[rows] = reliabilities[group].share(candidates.relation[rows] != NONE)
        name = candidates.name
        mentions, total = np.bincount(name)[name], np.bincount(name, self.exact)[name]
        # The same name elsewhere in the document is evidence too. Each other mention weighs 1/mentions, so
        # that together they never outweigh the mention itself.
        consistent = (self.exact + (total - self.exact) / mentions) / (2 - 1 / mentions)
        self.long_form = candidates.long_form_support(self.overlaps)
        self.confidence: Floats = consistent + _LONG_FORM_WEIGHT * np.nan_to_num(self.long_form - consistent)
