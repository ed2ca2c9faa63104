"""Near copies: their flags, and which of them give up their vote to another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harmonizer.core.arrays import Ints, ints
from harmonizer.core.runs import Run
from harmonizer.methods.screening.sizes import Flag
from harmonizer.methods.shared.agreement import Agreement

COPY = "copy"
# A lost vote takes more proof than a flag: so many shared spans, so many of them that the others reject, and
# that share of the smaller run. Teams that merely agree have no such mistakes in common. A few mistakes can
# be shared by chance, so they count only if the runs are all but equal over all groups.
_PROOFS_IN_FLAGGED_GROUPS = ((100, 100, 0.92),)
_PROOFS_IN_ALL_GROUPS = ((20, 20, 0.98), (200, 5, 0.98))
# Two runs that are copies in one group are copies wherever they have this F.
_ALIKE_ELSEWHERE = 0.9


def copy_flags(runs: Sequence[Run], group: str, agreement: Agreement) -> Iterator[Flag]:
    for copy in agreement.copies():
        evidence = f"F between them is {100 * copy.f1:.1f}"
        if copy.disputed:
            evidence += (
                f", and of one's {copy.disputed:,} spans that most teams reject, {copy.shared:,} are in both"
            )
        for run, other in ((copy.one, copy.other), (copy.other, copy.one)):
            yield Flag(run, group, COPY, f"Its {group} spans are nearly those of {runs[other]}: {evidence}.")


def redundant_copies(runs: Sequence[Run], agreements: Mapping[str, Agreement]) -> Iterator[tuple[int, str]]:
    """Each run and group whose vote another team's run casts already."""
    flagged = defaultdict[tuple[int, int], list[str]](list)
    for group, agreement in agreements.items():
        for copy in agreement.copies():
            flagged[copy.one, copy.other].append(group)
    blocs = {group: agreement.blocs() for group, agreement in agreements.items()}
    proven = []
    for pair, groups in flagged.items():
        evidence = {group: _evidence(found, blocs[group], *pair) for group, found in agreements.items()}
        if _is_proven([evidence[group] for group in groups], _PROOFS_IN_FLAGGED_GROUPS) or _is_proven(
            list(evidence.values()), _PROOFS_IN_ALL_GROUPS
        ):
            proven.append(pair)
    merit = _merits(runs, agreements, blocs)
    for group, agreement in agreements.items():
        source = np.arange(len(runs))
        for one, other in proven:
            if group in flagged[one, other] or agreement.f1[one, other] >= _ALIKE_ELSEWHERE:
                best = max(source[one], source[other], key=merit.__getitem__)
                source[np.isin(source, source[[one, other]])] = best
        for number in np.flatnonzero(agreement.team[source] != agreement.team).tolist():
            yield number, group


def _evidence(agreement: Agreement, bloc: Ints, one: int, other: int) -> Ints:
    """The spans of the smaller run, those in both, and those in both that most outside their bloc reject."""
    outside = (bloc != bloc[one]) & (agreement.counts > 0)
    shared = agreement.spans * (agreement.patterns[:, one] & agreement.patterns[:, other])
    is_rejected = 2 * agreement.patterns[:, outside].sum(axis=1) < agreement.seen[:, outside].sum(axis=1)
    smaller = min(agreement.comparable[one, other], agreement.comparable[other, one])
    return ints([int(smaller), shared.sum(), shared[is_rejected].sum()])


def _is_proven(evidence: Sequence[Ints], proofs: Sequence[tuple[int, int, float]]) -> bool:
    smaller, shared, mistakes = np.sum(evidence, axis=0)
    return any(
        shared >= max(fewest_shared, share * smaller) and mistakes >= fewest_mistakes
        for fewest_shared, fewest_mistakes, share in proofs
    )


def _merits(
    runs: Sequence[Run], agreements: Mapping[str, Agreement], blocs: Mapping[str, Ints]
) -> list[tuple[int, int, float, int]]:
    """Higher for the likelier source. A team with more runs comes first, since it votes in any case."""
    confirmed = np.zeros(len(runs))
    for group, agreement in agreements.items():
        confirmed += (agreement.f1 * np.not_equal.outer(blocs[group], blocs[group])).sum(axis=1)
    runs_of = Counter(run.team for run in runs)
    return [
        (runs_of[run.team], int(run.annotations.seen.sum()), round(confirmed[number], 6), -number)
        for number, run in enumerate(runs)
    ]
