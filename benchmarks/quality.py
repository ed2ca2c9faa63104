"""Exact-match F on a round's test gold, for every run and every method."""

import argparse
from pathlib import Path
from typing import Any

import harmonizer
from harmonizer.files import round_folder
from harmonizer.plugins import METHODS, Method, Model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("round_dir", type=Path, help="a round folder with gold-train.* and gold-test.*")
    round = round_folder(parser.parse_args().round_dir)
    if not round.gold_train or len(round.gold_test) != 1:
        parser.error("The folder needs gold-train.* and one gold-test.*.")
    corpus = harmonizer.read_corpus(round.corpus)
    runs = [harmonizer.Run(team, name, harmonizer.read(path, corpus)) for team, name, path in round.runs]
    *train, test = (harmonizer.read(path, corpus) for path in (*round.gold_train, *round.gold_test))
    if any(set(gold.documents) & set(test.documents) for gold in train):
        parser.error("The training gold and the test gold share documents.")
    methods: dict[str, Method[Any] | Model] = {
        "union": harmonizer.Consensus.union(),
        "consensus": harmonizer.Consensus(),
        "consensus, widest": harmonizer.Consensus(boundary="widest"),
        "weighted": harmonizer.Weighted(),
        **{
            name: harmonizer.train(runs, train, method=name)
            for name, own in METHODS.items()
            if own.needs_gold
        },
    }
    layers = {str(run): run.annotations for run in runs}
    layers |= {
        name: harmonizer.harmonize(runs, method=chosen).annotations for name, chosen in methods.items()
    }
    groups = ["all", *test.counts]
    print(f"{'Exact F':32}", *(f"{group:>6}" for group in groups), "  95% interval of all")
    for name, layer in layers.items():
        report = harmonizer.score(layer, test, stop_words=harmonizer.STOP_WORDS)
        rows = harmonizer.interval(layer, test, stop_words=harmonizer.STOP_WORDS)["intervals"]
        (overall,) = (row for row in rows if (row["group"], row["match"]) == ("all", "exact"))
        scores = (f"{100 * (report[group, 'exact'].f1 or 0):6.1f}" for group in groups)
        print(f"{name:32}", *scores, f"  {100 * overall['low']:.1f} to {100 * overall['high']:.1f}")


main()
