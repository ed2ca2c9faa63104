"""Exact F on the test gold of the methods that need no gold, also beside spam, and whom screening flags."""

import random
import re
from collections.abc import Iterable, Iterator

import harmonizer
from benchmarks.real_round import RealRound, from_arguments


def _run(round: RealRound, team: str, spans: Iterable[harmonizer.Span]) -> harmonizer.Run:
    groups = harmonizer.SemanticGroups(round.test.settings["groups"])
    return harmonizer.Run(team, "run", harmonizer.annotate(round.corpus, spans, groups=groups))


def _with_spam(round: RealRound) -> Iterator[tuple[str, list[harmonizer.Run]]]:
    """The runs with a team that tags every word, and two that copy 95% of one run."""
    words = (
        harmonizer.Span(document.id, *word.span(), group)
        for document in round.corpus
        for word in re.finditer(r"\w+", document.text)
        for group in round.test.counts
    )
    spam, chance = _run(round, "every word", words), random.Random(0)
    for run in round.runs:
        copies = (
            _run(round, f"copy {n}", (s for s in run.annotations if chance.random() > 0.05)) for n in "12"
        )
        yield f"with spam and copies of {run}", [*round.runs, spam, *copies]


def main() -> None:
    round = from_arguments("voters", __doc__)
    layers = [run.annotations for run in round.runs]
    fields = {"as they are": round.runs}
    if all(layer.covered.all() for layer in layers):
        fields |= _with_spam(round)
    methods = ["consensus", "consensus(votes=0.5)", "weighted"]
    print(f"{'Runs':48}", *(f"{method:>20}" for method in methods))
    for name, runs in fields.items():
        built = (harmonizer.harmonize(runs, method=method, stop_words=round.stop_words) for method in methods)
        print(f"{name:48}", *(f"{round.f1(silver.annotations, round.test):20.1f}" for silver in built))
    flags = harmonizer.screen(round.runs, stop_words=round.stop_words)["flags"]
    print(f"Screening flags {len({(flag['team'], flag['run']) for flag in flags})} of {len(layers)} runs.")
    print(f"It sets aside {len({(flag['team'], flag['run']) for flag in flags if flag['set_aside']})}.")


main()
