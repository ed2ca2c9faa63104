"""How often the leaderboard's star is lost by chance, and how often by a run that is really worse."""

import argparse
from collections.abc import Sequence

import numpy as np

import harmonizer
from harmonizer.core.corpus import Section
from harmonizer.pipeline import against_best
from harmonizer.tables import Spans

RUNS, PLACES, SKILL = 20, 12, 0.8
DEFICITS = (0.03, 0.05, 0.08)


def simulated_board(
    skills: Sequence[float], documents: int, chance: np.random.Generator
) -> tuple[dict[int, harmonizer.Annotations], harmonizer.Annotations]:
    """Runs and their gold. A run's skill is about its F, and some documents are harder for every run."""
    text = " ".join("x" * 2 * PLACES)
    corpus = harmonizer.Corpus(
        harmonizer.Document(str(number), text, (Section(0, len(text)),)) for number in range(documents)
    )

    def layer(has_span: np.ndarray) -> harmonizer.Annotations:
        document, place = np.nonzero(has_span)
        tables = [Spans(document, np.zeros_like(place), 2 * place, 2 * place + 1, ("PRGE",))]
        return harmonizer.Annotations.of_mentions(corpus, "", tables)

    is_gold = np.arange(PLACES) < chance.integers(0, PLACES + 1, (documents, 1))
    ease = chance.uniform(-0.15, 0.15, (documents, 1))
    runs = {}
    for number, skill in enumerate(skills):
        found, invented = chance.random((2, documents, PLACES))
        runs[number] = layer(np.hstack([found < skill + ease, invented > skill + ease]) & np.tile(is_gold, 2))
    return runs, layer(is_gold)


def lost_stars(skills: Sequence[float], documents: int, chance: np.random.Generator) -> list[bool]:
    return [verdict.is_worse for verdict in against_best(*simulated_board(skills, documents, chance))]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.level_with_best", description=__doc__)
    parser.add_argument("--boards", type=int, default=1000)
    parser.add_argument("--documents", type=int, default=125)
    given, chance = parser.parse_args(), np.random.default_rng(0)
    lost = np.array([lost_stars([SKILL] * RUNS, given.documents, chance) for _ in range(given.boards)])
    print(f"{RUNS} equally good runs on {given.documents} documents, {given.boards:,} boards")
    print(f"Some run loses its star on {lost.any(axis=1).mean():.1%} of the boards.")
    # Two runs at each deficit, among others that are equally good.
    skills = [SKILL - deficit for deficit in DEFICITS for _ in range(2)]
    skills += [SKILL] * (RUNS - len(skills))
    lost = np.array([lost_stars(skills, given.documents, chance) for _ in range(given.boards // 5)])
    for place, deficit in enumerate(DEFICITS):
        share = lost[:, 2 * place : 2 * place + 2].mean()
        print(f"A run {100 * deficit:.0f} points of F behind loses it on {share:.0%} of {len(lost)} boards.")


if __name__ == "__main__":
    main()
