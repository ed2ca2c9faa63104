"""The commands that analyse a round's runs side by side."""

from pathlib import Path
from typing import Annotated

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import out, print_json, step
from calbc.cli.inputs import named_runs
from calbc.cli.option_sets import Gold, MethodChoice, OptionalGold, Reading, ReadingOptions, Runs, Voters
from calbc.cli.sheets import print_analysis
from harmonizer.analyses.diff import TOP
from harmonizer.analyses.phrases import SPACY_MODEL


def pairwise(given: Runs, reading: Reading) -> None:
    """Compare every run with every other."""
    print_analysis(reading, harmonizer.pairwise, given.load(reading))


def trimming(given: Runs, reading: Reading) -> None:
    """Show what trimming stop words does to the runs and to their agreement."""
    print_analysis(reading, harmonizer.trimming_effect, given.load(reading))


def contributions(given: Runs, reading: Reading) -> None:
    """Count what each run brings, by group, terminology and unit of text."""
    print_analysis(reading, harmonizer.contributions, given.load(reading))


def gold_scores(given: Runs, reading: Reading, gold: Gold) -> None:
    """Score runs and silver standards against each gold corpus, and against all merged."""
    print_analysis(reading, harmonizer.gold_scores, given.load(reading), reading.gold(gold))


def own_vote(given: Voters, choice: MethodChoice, reading: Reading, gold: OptionalGold = None) -> None:
    """Score each run against the silver standard, with its team's vote and without.

    A model is trained again without each team, so it needs its --gold.
    """
    method, runs = choice.chosen(as_json=reading.as_json), given.load(reading)
    print_analysis(reading, harmonizer.own_vote, runs, method=method, gold=reading.gold(gold).values())


def phrases(
    given: Runs,
    reading: Reading,
    phrases: Annotated[
        Path | None, typer.Option(help="A file with <c> chunks or NP spans. Without it, spaCy finds them.")
    ] = None,
    spacy_model: Annotated[str, typer.Option(help="The name or folder of spaCy's model.")] = SPACY_MODEL,
) -> None:
    """Measure how far the runs' spans keep to noun phrases."""
    runs, corpus = given.load(reading), reading.inputs.corpus
    with step("Finding noun phrases", phrases, as_json=reading.as_json) as progress:
        layer = (
            harmonizer.read_phrases(phrases, corpus)
            if phrases
            else harmonizer.find_phrases(corpus, model=spacy_model, progress=progress)
        )
    print_analysis(reading, harmonizer.phrase_compliance, runs, layer)


def mentions(
    given: Runs,
    options: ReadingOptions,
    corpus: Annotated[Path | None, typer.Option(help="Default: each file's own text.")] = None,
    top: Annotated[int, typer.Option(min=0, help="How many frequent mentions to list.")] = TOP,
) -> None:
    """List the most frequent mentions of each file, and count those that no other has."""
    if corpus:
        runs = given.load(options.against(corpus))
    else:
        runs = [
            harmonizer.Run(team, name, options.against(path).run(path))
            for team, name, path in named_runs(given.files, given.runs)
        ]
    print_analysis(options, harmonizer.mention_statistics, runs, top=top)


def totum_table(given: Runs, reading: Reading, output: option.Output, gold: OptionalGold = None) -> None:
    """Write Totum's CoNLL-like table: a token a line, with each run's tag."""
    words, runs, truths = reading.words, given.load(reading), reading.gold(gold).values()
    with step("Writing", output, as_json=reading.as_json) as progress:
        counts = harmonizer.write_totum_table(runs, output, gold=truths, stop_words=words, progress=progress)
    if reading.as_json:
        print_json(counts)
    else:
        out.print(
            f"Wrote {counts['tokens']:,} tokens with {counts['tag_columns']:,} columns of tags. "
            f"{counts['overlapping_spans']:,} overlapping spans do not fit in tags."
        )
