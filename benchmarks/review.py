"""How much of the weighted vote's error a review removes, with the gold as the expert."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import harmonizer
from benchmarks.real_round import RealRound, from_arguments
from harmonizer import Answer, Span
from harmonizer.pipeline import Asking, Build, Learning, Question, prepare, run_locally

BATCHES, SHARE = 10, 0.1


def expert(question: Question, gold: Iterable[Span]) -> Iterator[Answer]:
    """No to the question, unless it is among the gold spans that overlap it, and yes to each of those."""
    yield Answer(Span(question["document"], question["start"], question["end"], question["group"]), False)
    for span in gold:
        if span.start < question["end"] and question["start"] < span.end:
            yield Answer(Span(span.document, span.start, span.end, span.group, parts=span.parts), True)


def reviewed(round: RealRound, gold: harmonizer.Annotations) -> tuple[harmonizer.Annotations, ...]:
    """The silver standard before the review, and after it."""
    runs, words, by_document = round.runs, round.stop_words, defaultdict[str, list[Span]](list)
    for span in gold:
        by_document[span.document].append(span)
    model = prepare(runs, "weighted", stop_words=words)
    before = harmonizer.harmonize(runs, method=model, stop_words=words).annotations
    count, given, lessons = int(SHARE * len(before) / BATCHES), list[Answer](), None
    for batch in range(BATCHES + 1):
        answers = harmonizer.collect_answers(round.corpus, given)
        lessons = run_locally(Learning(runs, model, answers, earlier=lessons, stop_words=words))
        if batch < BATCHES:
            asking = Asking(runs, model, count=count, answers=answers, lessons=lessons, stop_words=words)
            given += (
                a for asked in run_locally(asking) for a in expert(asked, by_document[asked["document"]])
            )
    return before, run_locally(
        Build(runs, model, stop_words=words, answers=answers, lessons=lessons)
    ).annotations


def main() -> None:
    round = from_arguments("review", __doc__)
    layers = reviewed(round, whole := round.all_gold())
    print(f"{'Exact F':12} before  after  error removed")
    for name, gold in (("all gold", whole), ("test gold", round.test)):
        before, after = (round.f1(layer, gold) for layer in layers)
        print(f"{name:12} {before:6.1f} {after:6.1f} {(after - before) / (100 - before):14.0%}")


if __name__ == "__main__":
    main()
