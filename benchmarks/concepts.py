"""Mention F on the test gold, with the exact span and a right concept, when each span has one concept."""

import harmonizer
from benchmarks.real_round import RealRound, from_arguments
from harmonizer.pipeline import prepare


def _f1(round: RealRound, layer: harmonizer.Annotations) -> dict[str, float]:
    rows = harmonizer.concept_scores(layer, round.test, stop_words=round.stop_words)["scores"]
    return {row["group"]: 100 * (row["f1"] or 0) for row in rows if row["level"] == "exact mention"}


def main() -> None:
    round = from_arguments("concepts", __doc__)
    alone = [_f1(round, run.annotations) for run in round.runs]
    scores = {"best run": {group: max(own[group] for own in alone) for group in alone[0]}}
    for name in ("weighted", "stacked"):
        model = prepare(round.runs, f'{name}(concepts="best")', gold=round.train, stop_words=round.stop_words)
        silver = harmonizer.harmonize(round.runs, method=model, stop_words=round.stop_words)
        scores[name] = _f1(round, silver.annotations)
    print(f"{'':10}", *(f"{group:>6}" for group in alone[0]))
    for name, own in scores.items():
        print(f"{name:10}", *(f"{f1:6.1f}" for f1 in own.values()))


main()
