"""The commands that make a silver standard: train and harmonize."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, err, out, print_json, print_table, step
from calbc.cli.inputs import print_losses
from calbc.cli.method_choice import MethodChoice
from calbc.cli.option_sets import AnswerFiles, Reading, Voters
from calbc.cli.signatures import PluginFlags, Values, call, command, listed, parameter, parameters_of
from harmonizer.core.problems import printable, refusal
from harmonizer.core.runs import run_label, voters
from harmonizer.disk.atomic import replacing
from harmonizer.export.writing import output_format
from harmonizer.methods.screening import can_admit_any, screened, set_aside_notes
from harmonizer.methods.screening.findings import Screening
from harmonizer.methods.shared.coverage import taken_as_unseen
from harmonizer.methods.shared.method import DEFAULT_TRAINED_METHOD, METHODS, Method
from harmonizer.methods.shared.model import Model
from harmonizer.pipeline.build import Build, build_warnings
from harmonizer.pipeline.writing import Writing


def harmonize_command() -> Any:
    own = parameters_of(_harmonize)[1:]
    choice = MethodChoice(beside=own)

    def run(values: Values) -> None:
        call(_harmonize, values, method=choice.chosen(values))

    return command("harmonize", _harmonize.__doc__, [*own, *choice.parameters], run)


def train_command() -> Any:
    trained = {name: kind for name, kind in METHODS.items() if kind.needs_gold}
    info = typer.Option(metavar=f"[{'|'.join(trained)}]", help=f"Default: {DEFAULT_TRAINED_METHOD}.")
    own = [*parameters_of(_train)[1:], parameter("method", Annotated[str | None, info])]
    offered = (
        (kind, o) for kind in trained.values() for o in kind.options() if o.name in kind.training_options
    )
    flags = PluginFlags(offered, beside=own)

    def run(values: Values) -> None:
        with checked_usage():
            method = METHODS.create(values["method"] or DEFAULT_TRAINED_METHOD)
            if not method.needs_gold:
                raise typer.BadParameter(f"Only {listed(list(trained))} are trained.")
            method = method.with_options(**flags.options_for(type(method), values))
        call(_train, values, method=method)

    return command("train", _train.__doc__, [*own, *flags.parameters], run)


def _harmonize(
    method: Method[Any] | Model,
    given: Voters,
    reading: Reading,
    answered: AnswerFiles,
    output: option.Output,
    manifest: Annotated[Path | None, typer.Option(help="Also write the digests and settings here.")] = None,
    to: option.To = None,
) -> None:
    """Screen several runs, and build a silver standard from them."""
    with checked_usage():
        format = output_format(output, to)
    words, as_json = reading.words, reading.as_json
    runs = given.load(reading)
    answers = answered.load(reading)
    workspace = reading.files.workspace
    with step("Screening", as_json=as_json) as progress:
        screening = Screening(voters(runs), words, progress)
        runs, flags = screening.decided(runs), screening.rows(screening.flags)
    with step("Harmonising", as_json=as_json) as progress:
        build = Build(runs, method, stop_words=words, store=workspace.store, answers=answers)
        silver = workspace.run(build, progress)
    with step("Writing", output, as_json=as_json) as progress:
        if workspace.store and workspace.has_processes:
            unwritten = workspace.run(
                Writing(silver.annotations, output, workspace.store, format=format), progress
            )
        else:
            unwritten = harmonizer.write(silver.annotations, output, format=format, progress=progress)
    if manifest:
        with step("Writing", manifest, as_json=as_json), replacing(manifest) as file:
            file.write(json.dumps(silver.manifest, indent=2, sort_keys=True).encode())
    warnings = build_warnings(silver, runs)
    advice = harmonizer.recommend_method(runs)
    if as_json:
        found = {"manifest": silver.manifest, "flags": flags, "warnings": warnings, "unwritten": unwritten}
        print_json({**found, "recommendation": advice._asdict()})
        return
    _print_counts(runs, {f"silver standard ({method.name})": silver.annotations}, silver.manifest["losses"])
    if advice.method != method.name and not isinstance(method, Model):
        out.print(f"Recommended: --method {advice.method}. {advice.reason}")
    print_losses(unwritten)
    messages = [
        f"[{flag['code']}] {run_label(flag['team'], flag['run'])}: {flag['reason']}" for flag in flags
    ]
    messages += [*_set_aside(runs), *(warning["reason"] for warning in warnings)]
    if not len(silver.annotations):
        messages.append("the silver standard has no spans.")
    _warn(messages)


def _set_aside(runs: list[harmonizer.Run]) -> list[str]:
    notes = set_aside_notes(runs)
    return [*notes, "to let a flagged run vote, add --admit TEAM/RUN."] if can_admit_any(runs) else notes


def _warn(messages: list[str]) -> None:
    for message in messages:
        err.print(f"warning: {printable(message, 1000)}", style="yellow")


def _train(
    method: Method[Any],
    given: Voters,
    reading: Reading,
    gold: Annotated[list[Path], typer.Option(help="Gold annotations on part of the corpus. Repeatable.")],
    output: option.Output,
) -> None:
    """Train a model that harmonises these runs the way that the gold is annotated."""
    if not output.absolute().parent.is_dir():
        with step("Writing", output, as_json=reading.as_json):
            raise refusal("unreadable-file", "Its folder does not exist.")
    # First, so that the runs are read with the gold's groups.
    truths = {f"gold: {path}": reading.reference(path) for path in gold}
    words, runs = reading.words, given.load(reading)
    with step("Screening", as_json=reading.as_json) as progress:
        runs = screened(runs, stop_words=words, progress=progress)
    with step("Training", as_json=reading.as_json) as progress:
        model = harmonizer.train(runs, truths.values(), method=method, stop_words=words, progress=progress)
    with step("Writing", output, as_json=reading.as_json):
        model.save(output)
    if reading.as_json:
        print_json({"method": model.name, "runs": model.runs, "training": model.training})
        return
    _print_counts(runs, truths, model.training["losses"])
    out.print(f"Trained {model.name} on {model.training['documents']:,} documents. Score it on others only.")
    _warn([*_set_aside(runs), *(warning["reason"] for warning in taken_as_unseen(runs))])


def _print_counts(
    runs: list[harmonizer.Run], results: Mapping[str, harmonizer.Annotations], losses: Mapping[str, int]
) -> None:
    blocks = {f"{run} (no vote)" if run.abstention else str(run): run.annotations for run in runs}, results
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
