"""The commands that train and run the baseline tagger."""

from pathlib import Path
from typing import Annotated

import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, err, out, print_json, print_table, step
from calbc.cli.file_reader import FileReader
from calbc.cli.inputs import print_losses, semantic_groups
from harmonizer.core.problems import refusal
from harmonizer.export.writing import output_format

app = typer.Typer(
    help="Train a simple tagger on gold or a silver standard, and run it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def train(
    corpus: option.CorpusFile,
    gold: Annotated[Path, typer.Option(help="Gold or a silver standard, on all or part of the corpus.")],
    output: option.Output,
    max_documents: Annotated[
        int, typer.Option(min=1, help="Of more annotated documents, use this many, evenly spaced.")
    ] = harmonizer.Baseline.MAX_DOCUMENTS,
    as_json: option.AsJson = False,
    language: option.Language = "en",
    groups: option.Groups = None,
    labels: option.Labels = None,
    default_group: option.DefaultGroup = None,
) -> None:
    """Learn to find the gold's mentions and their concepts. Without --groups, all its labels count."""
    _check_folder(output, as_json=as_json)
    counted = semantic_groups(groups, labels, default_group)
    files = FileReader(corpus, counted, as_json=as_json, language=language)
    truth = files.read(gold, is_reference=True, provenance=True)
    with step("Training", as_json=as_json) as progress:
        model = harmonizer.train_baseline(truth, max_documents=max_documents, progress=progress)
    with step("Writing", output, as_json=as_json):
        model.save(output)
    if as_json:
        print_json({"method": "baseline", "training": model.training})
        return
    print_table(["Group", "Spans"], model.training["spans"].items())
    if left_out := model.training["discontinuous"]:
        out.print(f"Not seen by the model: {left_out:,} discontinuous spans.")
    used, given = model.training["documents"], len(truth.documents)
    out.print(f"Trained on {used:,} of the {given:,} annotated documents. Score it on others only.")


@app.command()
def tag(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `calbc baseline train`.")],
    corpus: Annotated[Path, typer.Option(help="The corpus to tag.")],
    output: option.Output,
    to: option.To = None,
    language: option.Language = "en",
) -> None:
    """Tag every document of a corpus, and write the result as a run."""
    with checked_usage():
        written = output_format(output, to)
    _check_folder(output)
    with step("Reading", model):
        baseline = harmonizer.load_baseline(model)
    files = FileReader(corpus, harmonizer.SemanticGroups(), language=language)
    with step("Tagging") as progress:
        run = baseline.tag(files.corpus, progress=progress)
    with step("Writing", output) as progress:
        print_losses(harmonizer.write(run, output, format=written, progress=progress))
    err.print(f"Found {len(run):,} spans in {len(files.corpus):,} documents.")


def _check_folder(output: Path, *, as_json: bool = False) -> None:
    """Before the work, which takes minutes, and not after it."""
    with step("Writing", output, as_json=as_json):
        if not output.absolute().parent.is_dir():
            raise refusal("unreadable-file", "Its folder does not exist.")
