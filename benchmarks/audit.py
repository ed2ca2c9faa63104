"""How often an audit's 95% intervals hold the weighted vote's true scores, with the gold as the expert."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from statistics import mean

import harmonizer
from benchmarks.real_round import RealRound, from_arguments
from harmonizer import Annotations, Span
from harmonizer.core.trimming import trim_spans
from harmonizer.pipeline import (
    Auditing,
    Build,
    Edit,
    Learning,
    Sample,
    Sampling,
    amended,
    prepare,
    run_locally,
    screened,
)
from harmonizer.review.audit import Estimate, Sentence

SIZES, DRAWS = (50, 200, 500), 400
MENDED_SIZE, MENDED_DRAWS, OTHER_SENTENCES = 200, 200, 700


class Coverage:
    def __init__(self) -> None:
        self._holds = defaultdict[tuple[str, str], list[bool]](list)
        self._widths, self._errors = list[float](), list[float]()

    def add(self, estimates: Sequence[Estimate], true: harmonizer.Report) -> None:
        for found in estimates:
            low, high, value, key = (
                found["low"],
                found["high"],
                found["value"],
                (found["group"], found["measure"]),
            )
            if low is not None and high is not None and value is not None:
                truth = getattr(true[key[0], "exact"], key[1])
                self._holds[key].append(low <= truth <= high)
                if key == ("all", "f1"):
                    self._widths.append(high - low)
                    self._errors.append(value - truth)

    def __str__(self) -> str:
        shares = [mean(holds) for holds in self._holds.values()]
        figures = min(shares), mean(shares), mean(self._widths), mean(self._errors)
        return "".join(f"{100 * figure:16.1f}" for figure in figures)


class Simulation:
    def __init__(self, round: RealRound) -> None:
        self.round, self.words, gold = round, round.stop_words, round.all_gold()
        tables = [trim_spans(shard, gold.tables[shard.index], self.words) for shard in round.corpus.shards()]
        self.gold, self.model = (
            gold.with_mentions(tables),
            prepare(round.runs, "weighted", stop_words=self.words),
        )
        self.silver = harmonizer.harmonize(round.runs, method=self.model, stop_words=self.words).annotations
        self.every = run_locally(Sampling(round.corpus, count=10**9))
        right, kept = (
            {Span(span.document, span.start, span.end, span.group, parts=span.parts) for span in layer}
            for layer in (self.gold, self.silver)
        )
        self._errors = defaultdict[str, list[Edit]](list)
        for span in right ^ kept:
            self._errors[span.document].append(Edit(span, span in right))

    def true_scores(self, silver: Annotations) -> harmonizer.Report:
        return harmonizer.score(silver, self.gold, stop_words=self.words, matches=["exact"])

    def unmended(self, size: int, chance: Random) -> Coverage:
        """Each sentence is counted once. The draws pick from those counts, and only `combine` is repeated."""
        census = Auditing(self.silver, self.every, self.gold, stop_words=self.words)
        parts, true, coverage = (
            list(map(census.work, census.plan())),
            self.true_scores(self.silver),
            Coverage(),
        )
        counts = {
            group: [row for part in parts for row in part["counts"][group]] for group in parts[0]["counts"]
        }
        step = Auditing(self.silver, {**self.every, "sentences": self.every["sentences"][:size]}, self.gold)
        for _ in range(DRAWS):
            rows = chance.sample(range(self.every["total"]), size)
            drawn = {group: [by_sentence[row] for row in rows] for group, by_sentence in counts.items()}
            coverage.add(step.combine([{**parts[0], "counts": drawn}])["estimates"], true)
        return coverage

    def _mends(self, sentences: Sequence[Sentence]) -> Iterator[Edit]:
        for row in sentences:
            yield from (e for e in self._errors[row["document"]] if row["start"] <= e.span.start < row["end"])

    def mended(self, chance: Random, *, others: int = 0, builds_again: bool = False) -> Coverage:
        """Every error is mended in the audited sentences, and in so many `others`."""
        runs, corpus, words, coverage, lessons = (
            self.round.runs,
            self.round.corpus,
            self.words,
            Coverage(),
            None,
        )
        for _ in range(MENDED_DRAWS):
            drawn, more = (chance.sample(self.every["sentences"], size) for size in (MENDED_SIZE, others))
            edits = harmonizer.collect_answers(corpus, self._mends(drawn + more))
            if builds_again:
                lessons = run_locally(Learning(runs, self.model, edits, earlier=lessons, stop_words=words))
                build = Build(runs, self.model, stop_words=words, answers=edits, lessons=lessons)
                silver = run_locally(build).annotations
            else:
                tables = [amended(s, self.silver.tables[s.index], edits, words) for s in corpus.shards()]
                silver = self.silver.with_mentions(tables)
            sample: Sample = {**self.every, "sentences": drawn}
            audit = run_locally(Auditing(silver, sample, self.gold, before=[self.silver], stop_words=words))
            coverage.add(audit["estimates"], self.true_scores(silver))
        return coverage


def main() -> None:
    round = from_arguments("audit", __doc__)
    # Or each of the many builds would screen them again.
    round.runs = screened(round.runs, stop_words=round.stop_words)
    simulation, chance = Simulation(round), Random(0)
    print(f"{'Sentences':32}  least coverage   mean coverage    F's interval      error of F")
    for size in SIZES:
        print(f"{size:<32}{simulation.unmended(size, chance)}")
    for how, coverage in (
        ("mended", simulation.mended(chance)),
        (f"mended with {OTHER_SENTENCES} others", simulation.mended(chance, others=OTHER_SENTENCES)),
        ("mended and built again", simulation.mended(chance, builds_again=True)),
    ):
        print(f"{f'{MENDED_SIZE}, {how}':32}{coverage}")


main()
