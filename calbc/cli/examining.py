"""The commands that look closely at one run or two: intervals, significance, concepts and changes."""

from pathlib import Path
from typing import Annotated

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.option_sets import Reading, Resampled, short_names
from calbc.cli.sheets import print_analysis
from harmonizer.analyses.diff import TOP

Reference = Annotated[Path, typer.Option(help="A silver standard or gold file.")]
WholeCorpus = Annotated[
    bool, typer.Option("--whole-corpus", help="Also score the documents that the reference does not list.")
]


def interval(
    file: option.File,
    reference: Reference,
    resampled: Resampled,
    reading: Reading,
    whole_corpus: WholeCorpus = False,
) -> None:
    """Give a run's F with a bootstrap interval over documents."""
    layers = reading.run(file), reading.reference(reference)
    print_analysis(reading, harmonizer.interval, *layers, whole_corpus=whole_corpus, **vars(resampled))


def paired_test(
    first: Path,
    second: Path,
    reference: Reference,
    resampled: Resampled,
    reading: Reading,
    whole_corpus: WholeCorpus = False,
) -> None:
    """Test whether two runs differ in F by more than chance."""
    layers = reading.run(first), reading.run(second), reading.reference(reference)
    print_analysis(reading, harmonizer.paired_test, *layers, whole_corpus=whole_corpus, **vars(resampled))


def mann_whitney(
    first: Annotated[list[Path], typer.Option(help="A run of the first set. Repeatable.")],
    second: Annotated[list[Path], typer.Option(help="A run of the second set. Repeatable.")],
    reference: Reference,
    reading: Reading,
) -> None:
    """Test whether one set of systems tends to a higher F than another."""
    files = short_names([*first, *second]).items()
    sets = [{name: reading.run(path) for name, path in files if path in own} for own in (first, second)]
    print_analysis(reading, harmonizer.mann_whitney, *sets, reading.reference(reference))


def concepts(
    file: option.File, reference: Reference, reading: Reading, whole_corpus: WholeCorpus = False
) -> None:
    """Score a run's concepts by mention, sentence and document."""
    layers = reading.run(file), reading.reference(reference)
    print_analysis(reading, harmonizer.concept_scores, *layers, whole_corpus=whole_corpus)


def diff(
    old: Path,
    new: Path,
    reading: Reading,
    gold: Annotated[Path | None, typer.Option(help="Judge each change against this.")] = None,
    top: Annotated[int, typer.Option(min=0, help="How many examples of each change to list.")] = TOP,
) -> None:
    """Sort the changes between two runs or silver standards into seven kinds."""
    layers, truth = (reading.run(old), reading.run(new)), reading.reference(gold) if gold else None
    print_analysis(reading, harmonizer.diff, *layers, gold=truth, top=top)
