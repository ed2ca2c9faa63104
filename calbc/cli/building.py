"""The commands that take many runs: harmonize and train."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, err, out, print_table, step
from calbc.cli.inputs import Inputs, chosen_stop_words, named_runs, semantic_groups
from harmonizer.formats.writing import output_format, replacing
from harmonizer.methods.consensus import parse_votes
from harmonizer.problems import refusal


def harmonize(
    corpus: option.CorpusFile,
    output: option.Output,
    files: option.RunArguments = None,
    runs: option.RunsFolder = None,
    method: Annotated[
        Literal["consensus", "union", "totum", "totum-id"] | None,
        typer.Option(help="Default: consensus, or the model's method."),
    ] = None,
    votes: Annotated[
        str | None,
        typer.Option(metavar="N", help="Teams needed: a number, or a share such as 50%. Default: 2."),
    ] = None,
    agree: Annotated[
        Literal["nested", "exact", "cos98", "cos90"] | None,
        typer.Option(help="The match by which a span supports a candidate. Default: nested."),
    ] = None,
    boundary: Annotated[
        Literal["popular", "widest", "narrowest"] | None,
        typer.Option(help="Which of two nested spans stays. Default: popular."),
    ] = None,
    reach: Annotated[
        int | None, typer.Option(min=0, help="The most extra tokens of a supporting span.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model from `calbc train`.")] = None,
    manifest: Annotated[Path | None, typer.Option(help="Also write the digests and settings here.")] = None,
    to: option.To = None,
    no_trim: option.NoTrim = False,
    stop_words: option.StopWords = None,
    groups: option.Groups = None,
    labels: option.Labels = None,
    default_group: option.DefaultGroup = None,
    offsets: option.Offsets = "code-points",
) -> None:
    """Build a silver standard from several runs."""
    with checked_usage():
        format = output_format(output, to)
        voting = {"votes": votes and parse_votes(votes), "agree": agree, "boundary": boundary, "reach": reach}
    chosen = _method(
        method, model, {name: value for name, value in voting.items() if value not in (None, "")}
    )
    run_files, words = named_runs(files, runs), chosen_stop_words(no_trim, stop_words)
    loaded = Inputs(corpus, semantic_groups(groups, labels, default_group), offsets).runs(run_files)
    with step("Harmonising") as progress:
        silver = harmonizer.harmonize(loaded, method=chosen, stop_words=words, progress=progress)
    with step("Writing", output) as progress:
        harmonizer.write(silver.annotations, output, format=format, progress=progress)
    if manifest:
        with step("Writing", manifest), replacing(manifest) as file:
            file.write(json.dumps(silver.manifest, indent=2, sort_keys=True).encode())
    _print_counts(loaded, {f"silver standard ({chosen.name})": silver.annotations}, silver.manifest["losses"])
    if not len(silver.annotations):
        err.print("warning: the silver standard has no spans.", style="yellow")


def _method(
    name: str | None, model: Path | None, voting: dict[str, Any]
) -> harmonizer.Consensus | harmonizer.Totum:
    if voting and (model or name not in (None, "consensus")):
        raise typer.BadParameter(f"--{next(iter(voting))} goes with --method consensus only.")
    if name and name.startswith("totum") != bool(model):
        raise typer.BadParameter("--method totum and totum-id need --model, and the other methods take none.")
    if model is None:
        with checked_usage():
            return harmonizer.Consensus.union() if name == "union" else harmonizer.Consensus(**voting)
    with step("Reading", model):
        trained = harmonizer.Totum.load(model)
        if name not in (None, trained.name):
            raise refusal("bad-model", f"The model was trained for {trained.name}, not for {name}.")
    return trained


def train(
    corpus: option.CorpusFile,
    gold: Annotated[list[Path], typer.Option(help="Gold annotations on part of the corpus. Repeatable.")],
    output: option.Output,
    files: option.RunArguments = None,
    runs: option.RunsFolder = None,
    method: Annotated[Literal["totum", "totum-id"], typer.Option(help="totum-id keeps concepts.")] = "totum",
    no_trim: option.NoTrim = False,
    stop_words: option.StopWords = None,
    groups: option.Groups = None,
    labels: option.Labels = None,
    default_group: option.DefaultGroup = None,
    offsets: option.Offsets = "code-points",
) -> None:
    """Train a model that harmonises these runs the way that the gold is annotated."""
    if not output.absolute().parent.is_dir():
        with step("Writing", output):
            raise refusal("unreadable-file", "Its folder does not exist.")
    run_files, words = named_runs(files, runs), chosen_stop_words(no_trim, stop_words)
    inputs = Inputs(corpus, semantic_groups(groups, labels, default_group), offsets)
    loaded, truths = (
        inputs.runs(run_files),
        {f"gold: {path}": inputs.read(path, is_reference=True) for path in gold},
    )
    with step("Training") as progress:
        model = harmonizer.train(loaded, truths.values(), method=method, stop_words=words, progress=progress)
    with step("Writing", output):
        model.save(output)
    _print_counts(loaded, truths, model.training["losses"])
    out.print(f"Trained {model.name} on {model.training['documents']:,} documents. Score it on others only.")


def _print_counts(
    runs: list[harmonizer.Run], results: Mapping[str, harmonizer.Annotations], losses: Mapping[str, int]
) -> None:
    blocks = {str(run): run.annotations for run in runs}, results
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
        out.print(f"Not seen by the CRF: {count:,} {reason}.")
