"""Learning whose concepts to trust and what names usually mean: from the runs, and from any gold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from harmonizer.core.annotations import covered_by_any
from harmonizer.core.arrays import Floats, Ints, Mask, distinct_rows, kinds_of_rows, numbered
from harmonizer.core.spans import Spans
from harmonizer.methods.linking.evidence import Evidence, Knowledge, Lexicon
from harmonizer.methods.linking.linker import Linker
from harmonizer.methods.linking.votes import ConceptVotes, namespace_of
from harmonizer.methods.shared.agreement import sampled_documents
from harmonizer.methods.shared.logistic import fit_logistic
from harmonizer.methods.shared.method import ShardRuns, Training

# Fitted on the training gold of both rounds in docs/results.md, in the order of `Evidence.common_measures`.
COMMON = [2.6, -0.9, 0.8, -0.3, 2.4, -1.3, 2.7, -2.5, 0.3, -0.8, 1.0, -0.5, 0.5, -1.2, 4.3, 1.3, -6.5]
# The corpus's names go into the manifest, so only the most frequent are kept.
_MOST_NAMES = 2000
_PRIOR_VOTES = 10
_FOLDS = 5
# How far the gold can move a coefficient.
_SCALE = 0.5
_DIGITS = 3

Decide = Callable[[ShardRuns], Spans]


class _Names:
    """For each group and name, the documents that have it, and in how many of them each concept is meant."""

    def __init__(self) -> None:
        self._documents = Counter[tuple[str, str]]()
        self._meant = defaultdict[tuple[str, str], Counter[str]](Counter)

    def add(self, votes: ConceptVotes) -> None:
        spans, (code, texts), rows = votes.spans, votes.texts, np.flatnonzero(votes.is_exact)
        span, strength = votes.span[rows], votes.strength[rows]
        name = kinds_of_rows(spans.document[span], spans.group[span], code[span])
        voters = np.bincount(name[distinct_rows(span, votes.run[rows])[0]])
        keys = [(spans.groups[group], texts[text]) for group, text in zip(spans.group, code, strict=True)]
        self._documents.update(keys[row] for row in span[distinct_rows(name)[0]])
        firsts, kind = distinct_rows(name, votes.concept[rows])
        # In whole thousandths, so that the sums do not depend on the shards.
        shares = np.rint(1000 * np.bincount(kind, strength / voters[name])).astype(int).tolist()
        for row, concept, share in zip(span[firsts], votes.concept[rows][firsts], shares, strict=True):
            self._meant[keys[row]][_without_types(votes.concepts.names[concept])] += share

    def lexicon(self, *, fewest_documents: int = 1, most_names: int | None = None) -> Lexicon:
        """A name that few documents have counts for less."""
        frequent = sorted(
            (-count, key) for key, count in self._documents.items() if count >= fewest_documents
        )
        lexicon = defaultdict[str, dict[str, dict[str, float]]](dict)
        for group, name in sorted(key for _, key in frequent[:most_names]):
            whole = 1000 * (self._documents[group, name] + 1)
            shares = {concept: round(share / whole, 2) for concept, share in self._meant[group, name].items()}
            lexicon[group][name] = {
                concept: share for concept, share in sorted(shares.items()) if share >= 0.1
            }
        return dict(lexicon)

    def namespaces(self) -> dict[str, dict[str, float]]:
        """How much each terminology is used in each group, beside the one that is used most."""
        counts = defaultdict[str, Counter[str]](Counter)
        for (group, _), meant in self._meant.items():
            for concept, share in meant.items():
                counts[group][namespace_of(concept)] += share
        return {
            group: {
                name: round(count / max(*usage.values(), 1), _DIGITS) for name, count in sorted(usage.items())
            }
            for group, usage in sorted(counts.items())
        }


def _without_types(encoded: str) -> str:
    return encoded.rpartition(":")[0] + ":"


def learn_linker(training: Training, decide: Decide) -> Linker:
    """`decide` is the method's choice of spans, on which the gold teaches."""
    linker = Linker(_from_runs(training), COMMON)
    return _trained(linker, training, decide) if training.gold else linker


def _from_runs(training: Training) -> Knowledge:
    names, team = _Names(), numbered(run.team for run in training.runs)[0]
    tallies = defaultdict[str, Floats](lambda: np.zeros((3, len(team))))
    for given in training.shards(sampled_documents(training.runs[0].annotations.corpus)):
        linked = Spans.stacked([table.bare().take(np.unique(table.concepts.span)) for table in given.tables])
        names.add(votes := ConceptVotes(given.shard, linked.merged(), given.tables))
        for group, tally in _agreement(votes, team):
            tallies[group] += tally
    weights = {group: _weights(tallies[group], team) for group in sorted(tallies)}
    return Knowledge(
        weights, names.namespaces(), names.lexicon(fewest_documents=2, most_names=_MOST_NAMES), {}
    )


def _agreement(votes: ConceptVotes, team: Ints) -> Iterator[tuple[str, Floats]]:
    """For each run: its concepts, those on spans that another team links too, and those that one confirms."""
    span, concept, run = (column[votes.is_exact] for column in (votes.span, votes.concept, votes.run))

    def has_other_team(kind: Ints) -> Mask:
        return np.asarray(np.bincount(kind[distinct_rows(kind, team[run])[0]])[kind] > 1)

    is_judged = has_other_team(kinds_of_rows(span, votes.concepts.namespaces()[concept]))
    is_confirmed, group = has_other_team(kinds_of_rows(span, concept)), votes.spans.group[span]
    for number in np.unique(group).tolist():
        in_group = group == number
        counts = [
            np.bincount(run[rows], minlength=len(team))
            for rows in (in_group, in_group & is_judged, in_group & is_confirmed)
        ]
        yield votes.spans.groups[number], np.array(counts, np.float64)


def _weights(tally: Floats, team: Ints) -> list[float]:
    """By the odds that another team confirms a run's concept. The runs of a team share one vote."""
    given, judged, confirmed = tally
    odds = (confirmed + _PRIOR_VOTES) / (judged - confirmed + _PRIOR_VOTES)
    weights = np.where(given > 0, np.log1p(odds), 0) / np.bincount(team, given > 0)[team].clip(1)
    return list((weights / weights.max()).round(_DIGITS).tolist())


def _trained(linker: Linker, training: Training, decide: Decide) -> Linker:
    judged = covered_by_any(training.gold)
    shards = [given._replace(shard=given.shard.only(judged)) for given in training.shards(judged)]
    decided = [(given, decide(given), training.gold_spans(given.shard)) for given in shards]

    def with_gold(left_out: int | None) -> Knowledge:
        names = _Names()
        for given, _, truth in decided:
            spans = truth.where(truth.document % _FOLDS != left_out)
            names.add(ConceptVotes(given.shard, spans, [spans]))
        namespaces = {**linker.knowledge.namespaces, **names.namespaces()}
        return linker.knowledge._replace(gold_names=names.lexicon(), namespaces=namespaces)

    whole, examples = with_gold(None), list[tuple[Floats, Mask, list[str]]]()
    # The gold's names must not come from the document that is judged, or they would seem always right.
    for fold in range(_FOLDS):
        knowledge = with_gold(fold)
        for given, spans, truth in decided:
            in_fold = spans.where(training.is_judged(spans) & (spans.document % _FOLDS == fold))
            if len(in_fold := in_fold.in_groups(whole.gold_names)):
                examples.append(_examples(given, in_fold, knowledge, truth))
    return replace(linker, knowledge=whole, trained=_fitted(examples))


def _examples(
    given: ShardRuns, spans: Spans, knowledge: Knowledge, gold: Spans
) -> tuple[Floats, Mask, list[str]]:
    """The measures of each option, whether the gold has it, and its group."""
    votes, truth = ConceptVotes(given.shard, spans, given.tables), ConceptVotes(given.shard, spans, [gold])
    evidence = Evidence(given, votes, knowledge)
    rows = np.column_stack(list(evidence.measures()))
    exact = zip(truth.span[truth.is_exact].tolist(), truth.concept[truth.is_exact].tolist(), strict=True)
    right = {(span, votes.concepts.number(truth.concepts.names[concept])) for span, concept in exact}
    options = zip(evidence.span.tolist(), evidence.concept.tolist(), strict=True)
    is_right = np.array([option in right for option in options], dtype=bool)
    return rows, is_right, [spans.groups[number] for number in spans.group[evidence.span]]


def _fitted(examples: Iterable[tuple[Floats, Mask, list[str]]]) -> Mapping[str, list[float]]:
    """Each group's coefficients are the common ones, plus some that all share, plus some of its own."""
    if not (examples := list(examples)):
        return {}
    rows, is_right, group = (np.concatenate(column) for column in zip(*examples, strict=True))
    # Sorted, so that the sums do not depend on the shards.
    order = np.lexsort([*rows.round(9).T, is_right, group])
    rows, is_right, group = rows.round(9)[order], is_right[order], group[order]
    if not (groups := np.unique(group).tolist()):
        return {}
    common = np.pad(COMMON, (0, rows.shape[1] - len(COMMON)))
    design = np.hstack([rows, *(rows * (group == name)[:, None] for name in groups)])
    fitted = fit_logistic(design * _SCALE, is_right, rows @ common).reshape(len(groups) + 1, -1) * _SCALE
    return dict(zip(groups, (common + fitted[0] + fitted[1:]).round(_DIGITS).tolist(), strict=True))
