"""The concepts that a silver span may have, and what speaks for and against each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harmonizer.core.arrays import (
    Floats,
    Ints,
    distinct_rows,
    expand_ranges,
    ints,
    joined,
    kinds_of_rows,
    largest_at,
)
from harmonizer.methods.linking.votes import ConceptVotes, namespace_of
from harmonizer.methods.shared.candidates import abbreviations
from harmonizer.methods.shared.coverage import seen_by_run
from harmonizer.methods.shared.method import ShardRuns

Lexicon = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By group and name in lower case, how far each concept is the usual one, from 0 to 1."""

COMMON_MEASURES = 17
_USUAL_CONFIDENCE = 0.8


class Knowledge(NamedTuple):
    """By group: the weight of each run's concepts, each terminology's share, and two lexicons."""

    weights: Mapping[str, Sequence[float]]
    namespaces: Mapping[str, Mapping[str, float]]
    corpus_names: Lexicon
    gold_names: Lexicon


class _Claims(NamedTuple):
    """Each says that a `span` has a `concept`, with some `strength`."""

    span: Ints
    concept: Ints
    strength: Floats


def measure_count(runs: int) -> int:
    return COMMON_MEASURES + 4 + 4 * runs


class Evidence:
    """Option i is that the silver span `span[i]` has the concept `concept[i]`."""

    def __init__(self, given: ShardRuns, votes: ConceptVotes, knowledge: Knowledge) -> None:
        self.votes, self._knowledge, self._runs, spans = votes, knowledge, len(given.runs), votes.spans
        by_group = [knowledge.weights.get(group, [0.0] * self._runs) for group in spans.groups]
        weights = np.array(by_group).reshape(-1, self._runs)[spans.group]
        weights *= seen_by_run(given.shard, given.runs)[spans.document - given.shard.first]
        share = votes.strength * weights[votes.span, votes.run] / weights.sum(axis=1).clip(1e-9)[votes.span]
        exact = _Claims(votes.span, votes.concept, np.where(votes.is_exact, share, 0))
        self._name = name = kinds_of_rows(spans.document, spans.group, votes.texts[0])
        by_name = exact._replace(
            span=name[exact.span], strength=exact.strength / np.bincount(name)[name[exact.span]]
        )
        short, long = (name[rows] for rows in abbreviations(given.shard, spans))
        self._claims = [
            exact,
            exact._replace(strength=share - exact.strength),
            _passed_on(by_name, name, np.arange(len(spans))),
            _passed_on(_passed_on(by_name, long, short), name, np.arange(len(spans))),
            _passed_on(_passed_on(by_name, short, long), name, np.arange(len(spans))),
            self._looked_up(knowledge.corpus_names),
            self._looked_up(knowledge.gold_names),
        ]
        span = joined(claims.span for claims in self._claims)
        concept = joined(claims.concept for claims in self._claims)
        firsts, option = distinct_rows(span, concept)
        self.span, self.concept = span[firsts], concept[firsts]
        self._options = np.split(option, np.cumsum([len(claims.span) for claims in self._claims])[:-1])
        self.option_of_vote = self._options[0]
        self._rivalry = kinds_of_rows(self.span, votes.concepts.namespaces()[self.concept])

    def _looked_up(self, lexicon: Lexicon) -> _Claims:
        spans, (code, texts) = self.votes.spans, self.votes.texts
        firsts, kind = distinct_rows(spans.group, code)
        entries = [
            (number, self.votes.concepts.number(concept), share)
            for number, (group, text) in enumerate(zip(spans.group[firsts], code[firsts], strict=True))
            for concept, share in lexicon.get(spans.groups[group], {}).get(texts[text], {}).items()
        ]
        number, concept, share = np.array(entries, np.float64).reshape(-1, 3).T
        return _passed_on(
            _Claims(number.astype(int), concept.astype(int), share), kind, np.arange(len(spans))
        )

    def _for_and_against(self, option: Ints, strength: Floats) -> tuple[Floats, Floats]:
        """Only a concept of the same terminology speaks against another."""
        support = np.bincount(option, strength, minlength=len(self.span)).astype(np.float64)
        return support, (np.bincount(self._rivalry, support)[self._rivalry] - support).clip(0, 1)

    def _terminology_usage(self) -> Floats:
        spans, names = self.votes.spans, self.votes.concepts.names
        firsts, kind = distinct_rows(spans.group[self.span], self.concept)
        shares = (
            self._knowledge.namespaces.get(spans.groups[group], {}).get(namespace_of(names[concept]), 0.0)
            for group, concept in zip(spans.group[self.span[firsts]], self.concept[firsts], strict=True)
        )
        return np.fromiter(shares, np.float64)[kind]

    def common_measures(self) -> Iterator[Floats]:
        """Those that mean the same in every round."""
        spans = self.votes.spans
        for option, claims in zip(self._options[:-1], self._claims, strict=False):
            yield from self._for_and_against(option, claims.strength)
        exact, _ = self._for_and_against(self.option_of_vote, self._claims[0].strength)
        in_document = kinds_of_rows(spans.document[self.span], self.concept)
        in_name = kinds_of_rows(self._name[self.span], self.concept)
        # Whether other names in the document have this concept too.
        yield (np.bincount(in_document, exact)[in_document] - np.bincount(in_name, exact)[in_name]).clip(0, 1)
        yield np.asarray(exact > 0, np.float64)
        # Against the span's other options, so that a rare terminology loses only where there is a choice.
        usage = self._terminology_usage()
        yield (usage + 1e-3) / (largest_at(self.span, usage, len(spans))[self.span] + 1e-3)
        yield np.nan_to_num(spans.confidences, nan=_USUAL_CONFIDENCE)[self.span]
        yield np.ones(len(self.span))

    def measures(self) -> Iterator[Floats]:
        """The common ones, then what the gold says of the name and the concept, and each run's votes."""
        yield from self.common_measures()
        yield from self._for_and_against(self._options[-1], self._claims[-1].strength)
        yield self._terminology_usage()
        votes, lexicons = self.votes, self._knowledge.gold_names.values()
        known = {concept for names in lexicons for concepts in names.values() for concept in concepts}
        yield ints(name in known for name in votes.concepts.names)[self.concept].astype(np.float64)
        for run in range(self._runs):
            for is_exact in (True, False):
                is_cast = (votes.run == run) & (votes.is_exact == is_exact)
                yield from self._for_and_against(self.option_of_vote[is_cast], votes.strength[is_cast])


def _passed_on(claims: _Claims, source: Ints, target: Ints) -> _Claims:
    """For each distinct pair, the summed claims on the `source`, as claims on the `target`."""
    pairs, _ = distinct_rows(source, target)
    source, target = source[pairs], target[pairs]
    firsts, kind = distinct_rows(claims.span, claims.concept)
    span, concept, strength = claims.span[firsts], claims.concept[firsts], np.bincount(kind, claims.strength)
    pair, row = expand_ranges(span.searchsorted(source), span.searchsorted(source, "right"))
    pair, row = pair[strength[row] > 0], row[strength[row] > 0]
    return _Claims(target[pair], concept[row], strength[row].astype(np.float64))
