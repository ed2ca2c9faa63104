"""The baseline's scores on a round's test gold, trained on its training gold and on a silver standard."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import harmonizer
from harmonizer.files import round_folder

_METRICS = ("exact", "overlap", "concept", "document-concepts")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.baseline", description=__doc__)
    parser.add_argument("round_dir", type=Path, help="a round folder with gold-train.* and gold-test.*")
    round = round_folder(parser.parse_args().round_dir)
    if len(round.gold_train) != 1 or len(round.gold_test) != 1:
        parser.error("The folder needs one gold-train.* and one gold-test.*.")
    corpus = harmonizer.read_corpus(round.corpus)
    train, test = (harmonizer.read(path, corpus) for path in (*round.gold_train, *round.gold_test))
    if (train.covered & test.covered).any():
        parser.error("The training gold and the test gold share documents.")
    runs = [harmonizer.Run(team, name, harmonizer.read(path, corpus)) for team, name, path in round.runs]
    silver = harmonizer.harmonize(runs, method="weighted").annotations
    for name, layer in (("gold", train), ("silver", replace(silver, covered=silver.covered & ~test.covered))):
        started = time.process_time()
        model = harmonizer.train_baseline(layer)
        trained = time.process_time()
        run = model.tag(corpus)
        speed = len(corpus) / (time.process_time() - trained)
        documents = model.training["documents"]
        print(f"{name}: {documents} documents in {trained - started:.0f} s; tags {speed:.0f}/s")
        for score in harmonizer.score(run, test, stop_words=harmonizer.STOP_WORDS, matches=_METRICS):
            if score.group == "all" or score.match == "exact":
                print(f"  {score.group:8} {score.match:18} F {100 * (score.f1 or 0):.1f}")
        overall = harmonizer.interval(run, test, stop_words=harmonizer.STOP_WORDS, metric="exact")[
            "intervals"
        ][-1]
        print(f"  95% interval of exact F: {100 * overall['low']:.1f} to {100 * overall['high']:.1f}")


main()
