"""The commands that make a silver standard: screen, compare, train and harmonize."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, err, out, print_json, print_table, step
from calbc.cli.inputs import print_losses
from calbc.cli.option_sets import Gold, MethodChoice, Reading, Runs, Voters
from calbc.cli.sheets import print_analysis
from harmonizer.analyses.compare import FOLDS
from harmonizer.analyses.shared.warnings import nearly_empty
from harmonizer.core.problems import printable, refusal
from harmonizer.core.runs import run_label, voters
from harmonizer.io.writing import output_format, replacing


def screen(
    given: Runs,
    reading: Reading,
    reference: Annotated[
        Path | None, typer.Option(help="A reference that the teams could download, and so copy.")
    ] = None,
) -> None:
    """Flag runs that tag too much or too long, copy another, or agree with no one."""
    runs, known = given.load(reading), reading.reference(reference) if reference else None
    print_analysis(reading, harmonizer.screen, runs, reference=known)


def compare(
    given: Voters,
    reading: Reading,
    train_gold: Annotated[
        list[Path] | None, typer.Option("--train-gold", "--gold", help="Gold to train on. Repeatable.")
    ] = None,
    test_gold: Annotated[
        list[Path] | None, typer.Option(help="Gold to score on. Without it, the training gold is split.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="The parts of that cross-validation.")] = FOLDS,
    seed: Annotated[int, typer.Option(min=0, help="Decides which document goes in which part.")] = 0,
) -> None:
    """Score every run and method on held-out gold or, with no gold, count their spans."""
    runs, gold = given.load(reading), {"train_gold": train_gold, "test_gold": test_gold}
    read = {name: reading.gold(paths) for name, paths in gold.items()}
    print_analysis(reading, harmonizer.compare_methods, runs, **read, folds=folds, seed=seed)


def harmonize(
    given: Voters,
    choice: MethodChoice,
    reading: Reading,
    output: option.Output,
    manifest: Annotated[Path | None, typer.Option(help="Also write the digests and settings here.")] = None,
    to: option.To = None,
) -> None:
    """Screen several runs, and build a silver standard from them."""
    with checked_usage():
        format = output_format(output, to)
    method, words, as_json = choice.chosen(as_json=reading.as_json), reading.words, reading.as_json
    runs = given.load(reading)
    with step("Screening", as_json=as_json) as progress:
        flags = harmonizer.screen(voters(runs), stop_words=words, progress=progress)["flags"]
    with step("Harmonising", as_json=as_json) as progress:
        silver = harmonizer.harmonize(runs, method=method, stop_words=words, progress=progress)
    with step("Writing", output, as_json=as_json) as progress:
        unwritten = harmonizer.write(silver.annotations, output, format=format, progress=progress)
    if manifest:
        with step("Writing", manifest, as_json=as_json), replacing(manifest) as file:
            file.write(json.dumps(silver.manifest, indent=2, sort_keys=True).encode())
    warnings = list(nearly_empty(silver.annotations.counts, voters(runs)))
    if as_json:
        print_json(
            {"manifest": silver.manifest, "flags": flags, "warnings": warnings, "unwritten": unwritten}
        )
        return
    _print_counts(runs, {f"silver standard ({method.name})": silver.annotations}, silver.manifest["losses"])
    print_losses(unwritten)
    messages = [
        f"[{flag['code']}] {run_label(flag['team'], flag['run'])}: {flag['reason']}" for flag in flags
    ]
    messages += ["flagged runs voted. To leave one out, add --exclude TEAM/RUN=REASON."] * bool(flags)
    messages += [warning["reason"] for warning in warnings]
    for message in messages + ["the silver standard has no spans."] * (not len(silver.annotations)):
        err.print(f"warning: {printable(message, 1000)}", style="yellow")


def train(
    given: Voters,
    reading: Reading,
    gold: Gold,
    output: option.Output,
    method: Annotated[
        Literal["totum", "totum-id", "stacked"], typer.Option(help="totum-id and stacked keep concepts.")
    ] = "totum",
) -> None:
    """Train a model that harmonises these runs the way that the gold is annotated."""
    if not output.absolute().parent.is_dir():
        with step("Writing", output, as_json=reading.as_json):
            raise refusal("unreadable-file", "Its folder does not exist.")
    words, runs = reading.words, given.load(reading)
    truths = {f"gold: {path}": reading.reference(path) for path in gold}
    with step("Training", as_json=reading.as_json) as progress:
        model = harmonizer.train(runs, truths.values(), method=method, stop_words=words, progress=progress)
    with step("Writing", output, as_json=reading.as_json):
        model.save(output)
    if reading.as_json:
        print_json({"method": model.name, "runs": model.runs, "training": model.training})
        return
    _print_counts(runs, truths, model.training["losses"])
    out.print(f"Trained {model.name} on {model.training['documents']:,} documents. Score it on others only.")


def _print_counts(
    runs: list[harmonizer.Run], results: Mapping[str, harmonizer.Annotations], losses: Mapping[str, int]
) -> None:
    blocks = {f"{run}{' (no vote)' * bool(run.abstention)}": run.annotations for run in runs}, results
    groups = sorted({group for block in blocks for layer in block.values() for group in layer.counts})
    above, below = (
        [
            (name, *(layer.counts.get(group, 0) for group in groups), len(layer))
            for name, layer in block.items()
        ]
        for block in blocks
    )
    print_table(["Spans", *groups, "all"], [*above, None, *below])
    for reason, count in losses.items():
        out.print(f"Not seen by the model: {count:,} {reason}.")
