"""Which runs propose the same spans, and which of them are too alike to be independent."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from harmonizer.core.annotations import common_corpus
from harmonizer.core.arrays import Floats, Ints, Mask, ints, numbered
from harmonizer.core.corpus import Corpus, Progress, no_progress
from harmonizer.core.runs import Run
from harmonizer.core.trimming import trim_spans
from harmonizer.methods.shared.candidates import Candidates

SAMPLE_DOCUMENTS = 20_000

# What tells a copy from a good system: independent systems share most of their right spans, but few of the
# spans that other teams reject.
FEWEST_SPANS = 20
_ALIKE = 0.6
_SHARED_DISPUTED = 0.88
_ALL_BUT_EQUAL = 0.985


class Copy(NamedTuple):
    """Two runs, their exact F, and how many of the `disputed` spans of one of them the other has too."""

    one: int
    other: int
    f1: float
    disputed: int
    shared: int


@dataclass(frozen=True, eq=False)
class Agreement:
    """One group's spans, by who proposes them: `spans[i]` of them by just the runs in `patterns[i]`."""

    patterns: Mask
    spans: Ints
    team: Ints

    @cached_property
    def counts(self) -> Ints:
        """The spans of each run."""
        return np.asarray(self.spans @ self.patterns)

    @cached_property
    def f1(self) -> Floats:
        """The exact F of each pair of runs."""
        shared = (self.patterns.T * self.spans.astype(np.float64)) @ self.patterns
        return np.asarray(2 * shared / np.add.outer(self.counts, self.counts).clip(1))

    def copies(self) -> Iterator[Copy]:
        teams = np.unique(self.team[self.counts > 0]).tolist()
        proposes = {team: self.patterns[:, self.team == team].any(axis=1) for team in teams}
        votes = np.sum(list(proposes.values()), axis=0)
        is_pair = (self.f1 >= _ALIKE) & (self.team[:, None] != self.team)
        is_pair &= np.minimum.outer(self.counts, self.counts) >= FEWEST_SPANS
        for one, other in np.argwhere(np.triu(is_pair)).tolist():
            outside_votes = votes - proposes[self.team[one]] - proposes[self.team[other]]
            disputed = np.where(2 * outside_votes < len(teams) - 2, self.spans, 0)
            has = self.patterns[:, one], self.patterns[:, other]
            fewest, shared = (
                min(disputed[has[0]].sum(), disputed[has[1]].sum()),
                disputed[has[0] & has[1]].sum(),
            )
            f1 = float(self.f1[one, other])
            if shared >= _SHARED_DISPUTED * fewest if fewest >= FEWEST_SPANS else f1 >= _ALL_BUT_EQUAL:
                yield Copy(one, other, f1, int(fewest), int(shared))

    def blocs(self) -> Ints:
        """Equal for runs of one team, and for teams that have near copies of each other's runs."""
        bloc = self.team.copy()
        for copy in self.copies():
            bloc[bloc == bloc[copy.other]] = bloc[copy.one]
        return bloc


def sampled_documents(corpus: Corpus) -> Mask:
    """All documents or, of a big corpus, evenly spaced ones: more would barely move the estimates."""
    return np.asarray(np.arange(len(corpus)) % max(-(-len(corpus) // SAMPLE_DOCUMENTS), 1) == 0)


def agreements(
    runs: Sequence[Run], stop_words: Collection[str], progress: Progress = no_progress
) -> dict[str, Agreement]:
    corpus = common_corpus([run.annotations for run in runs])
    sample, tallies = sampled_documents(corpus), defaultdict[str, Counter[bytes]](Counter)
    for shard in corpus.shards(progress):
        tables = [run.annotations.tables[shard.index].bare() for run in runs]
        tables = [trim_spans(shard, table.where(sample[table.document]), stop_words) for table in tables]
        candidates = Candidates(shard, runs, tables)
        patterns = candidates.proposed.view(f"V{len(runs)}")[:, 0]
        for number, group in enumerate(candidates.spans.groups):
            tallies[group].update(patterns[candidates.spans.group == number].tolist())
    team, _ = numbered(run.team for run in runs)
    return {
        group: Agreement(
            np.frombuffer(b"".join(sorted(tally)), dtype=bool).reshape(-1, len(runs)),
            ints(tally[pattern] for pattern in sorted(tally)),
            team,
        )
        for group, tally in sorted(tallies.items())
        if tally
    }
