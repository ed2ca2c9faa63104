"""What has been learnt about a round's concepts: choosing with it, and its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask, distinct_rows, first_of_each, numbered, order_by
from harmonizer.core.concepts import decode, identity
from harmonizer.core.name_lists import NameLists
from harmonizer.core.notes import concept_confidence_note, other_concept_note
from harmonizer.core.records import read_record
from harmonizer.core.spans import Spans
from harmonizer.methods.linking.evidence import COMMON_MEASURES, Evidence, Knowledge, measure_count
from harmonizer.methods.linking.votes import ConceptVotes
from harmonizer.methods.shared.logistic import logistic
from harmonizer.methods.shared.method import ShardRuns

# With calibrated chances, the threshold that gives the best F is half of that F.
LEAST_CONFIDENCE = 0.4
_DIGITS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Linker:
    """A logistic regression on the evidence for each concept.

    A group that had gold with concepts has `trained` coefficients. The others share the `common` ones.
    """

    knowledge: Knowledge
    common: list[float]
    trained: Mapping[str, list[float]] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        return {**self.knowledge._asdict(), "common": self.common, "trained": self.trained}

    @staticmethod
    def from_dict(stored: Mapping[str, Any], runs: int) -> "Linker":
        """Raises `ValueError` or `KeyError` if it is damaged."""
        knowledge = read_record(Knowledge, [stored[name] for name in Knowledge._fields])
        trained = read_record(dict[str, list[float]], stored["trained"])
        for names in (*knowledge.corpus_names.values(), *knowledge.gold_names.values()):
            for concepts in names.values():
                list(map(decode, concepts))
        common = read_record(list[float], stored["common"])
        for rows, size in (
            (knowledge.weights.values(), runs),
            (trained.values(), measure_count(runs)),
            ([common], COMMON_MEASURES),
        ):
            np.asarray_chkfinite(list(rows)).reshape(len(rows), size)
        return Linker(knowledge, common, trained)

    def link(self, given: ShardRuns, spans: Spans) -> Spans:
        """The spans with their likeliest concept or none, and notes of its confidence and of the others."""
        if not len(spans):
            return spans
        evidence = Evidence(given, votes := ConceptVotes(given.shard, spans, given.tables), self.knowledge)
        span, concept, names = evidence.span, evidence.concept, votes.concepts.names
        chance = self._chances(evidence, len(given.runs))
        alphabetical = np.argsort(np.argsort(list(map(identity, names))))
        order = order_by(span, np.rint((1 - chance) * 10**6).astype(np.int64), alphabetical[concept])
        best = order[first_of_each(span[order])]
        best = best[chance[best].round(_DIGITS) >= LEAST_CONFIDENCE]
        team = numbered(run.team for run in given.runs)[0][votes.run]
        is_chosen = _with_other_members(evidence, team, best)
        teams = _teams(evidence.option_of_vote, team, len(span))
        chosen, others = np.flatnonzero(is_chosen), np.flatnonzero(~is_chosen & (teams > 0))
        note, notes = numbered(
            [
                *map(concept_confidence_note, chance[best].round(_DIGITS).tolist()),
                *(other_concept_note(names[number]) for number in concept[others].tolist()),
            ]
        )
        counts = np.append(np.zeros(len(best), np.int32), teams[others])
        return replace(
            spans,
            concepts=NameLists(span[chosen], concept[chosen], teams[chosen], tuple(names)).pooled(identity),
            notes=NameLists(np.append(span[best], span[others]), note, counts, tuple(notes)).pooled(),
        )

    def _chances(self, evidence: Evidence, runs: int) -> Floats:
        spans, common = evidence.votes.spans, self.common + [0.0] * (measure_count(runs) - len(self.common))
        coefficients = np.array([self.trained.get(group, common) for group in spans.groups])
        total, group = np.zeros(len(evidence.span)), spans.group[evidence.span]
        measures = evidence.measures() if self.trained else evidence.common_measures()
        for column, by_group in zip(measures, coefficients.T, strict=False):
            total += column * by_group[group]
        return logistic(total)


def _teams(option: Ints, team: Ints, options: int) -> Ints:
    return np.bincount(option[distinct_rows(option, team)[0]], minlength=options)


def _with_other_members(evidence: Evidence, team: Ints, best: Ints) -> Mask:
    """The best options, and the concepts that make a composite with them.

    Those are given along with the best one, for the very span and from the same terminology. One team is
    enough if the text joins several things. Otherwise it takes two, and most of those who give the best.
    """
    votes, option, size = evidence.votes, evidence.option_of_vote, len(evidence.span)
    is_best = np.bincount(best, minlength=size) > 0
    beside_best = votes.is_exact & np.isin(votes.ballot, votes.ballot[is_best[option]])
    teams = _teams(option[beside_best], team[beside_best], size)
    for_best = np.zeros(len(votes.spans), np.int64)
    for_best[evidence.span[best]] = teams[best]
    needed = np.where(votes.is_coordinated, 1, np.maximum(for_best // 2 + 1, 2))
    return np.asarray(is_best | (teams >= needed[evidence.span]))
