"""How often an audit's 95% intervals hold the weighted vote's true scores, with the gold as the expert."""

from collections import defaultdict
from random import Random
from statistics import mean

import harmonizer
from benchmarks.real_round import from_arguments
from harmonizer.pipeline import Auditing, Sampling, run_locally

SIZES, DRAWS = (50, 200, 500), 400


def main() -> None:
    round = from_arguments("audit", __doc__)
    gold, words, chance = round.all_gold(), round.stop_words, Random(0)
    silver = harmonizer.harmonize(round.runs, method="weighted", stop_words=words).annotations
    true = harmonizer.score(silver, gold, stop_words=words, matches=["exact"])
    every = run_locally(Sampling(round.corpus, count=10**9))
    # Each sentence is counted once. The draws then pick from those counts, and only `combine` is repeated.
    census = Auditing(silver, every, gold, stop_words=words)
    parts = [census.work(index)["counts"] for index in census.plan()]
    counts = {group: [row for part in parts for row in part[group]] for group in parts[0]}
    print("Sentences  least coverage  mean coverage  mean width of F's interval")
    for size in SIZES:
        step = Auditing(silver, {**every, "sentences": every["sentences"][:size]}, gold)
        covers, widths = defaultdict[tuple[str, str], list[bool]](list), []
        for _ in range(DRAWS):
            rows = chance.sample(range(every["total"]), size)
            drawn = {group: [own[row] for row in rows] for group, own in counts.items()}
            for found in step.combine([{"counts": drawn, "answered": 0}])["estimates"]:
                low, high, key = found["low"], found["high"], (found["group"], found["measure"])
                if low is not None and high is not None:
                    covers[key].append(low <= getattr(true[key[0], "exact"], key[1]) <= high)
                    widths += [high - low] if key == ("all", "f1") else []
        shares = [100 * mean(own) for own in covers.values()]
        print(f"{size:9} {min(shares):15.1f} {mean(shares):14.1f} {100 * mean(widths):27.1f}")


main()
