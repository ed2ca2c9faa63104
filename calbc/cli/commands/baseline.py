"""`calbc baseline train` and `calbc baseline tag`."""

from pathlib import Path
from typing import Annotated

import typer

import harmonizer
from calbc.cli import options
from calbc.cli.console import checked_usage, err, out, print_json, print_table, step, warn_of_losses
from calbc.cli.file_reader import FileReader
from calbc.cli.options import Grouping, RunLayout
from harmonizer.export.writing import output_format


def train(
    *,
    corpus: options.CorpusFile,
    gold: Annotated[Path, typer.Option(help="Gold or a silver standard, on all or part of the corpus.")],
    output: options.Output,
    max_documents: Annotated[
        int, typer.Option(min=1, help="Of more annotated documents, use this many, evenly spaced.")
    ] = harmonizer.Baseline.MAX_DOCUMENTS,
    as_json: options.AsJson = False,
    language: options.Language = "en",
    grouping: Grouping,
) -> None:
    """Learn to find the gold's mentions and their concepts. Without --groups, all its labels count."""
    options.require_folder_of(output)
    files = FileReader(corpus, grouping, RunLayout(), language=language)
    truth = files.read(gold, is_reference=True, provenance=True)
    with step("Training") as progress:
        model = harmonizer.train_baseline(truth, max_documents=max_documents, progress=progress)
    with step("Writing", output):
        model.save(output)
    if as_json:
        print_json({"method": "baseline", "training": model.training})
        return
    print_table(["Group", "Spans"], model.training["spans"].items())
    if left_out := model.training["discontinuous"]:
        out.print(f"Not seen by the model: {left_out:,} discontinuous spans.")
    used, given = model.training["documents"], len(truth.documents)
    out.print(f"Trained on {used:,} of the {given:,} annotated documents. Score it on others only.")


def tag(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `calbc baseline train`.")],
    corpus: Annotated[Path, typer.Option(help="The corpus to tag.")],
    output: options.Output,
    to: options.To = None,
    language: options.Language = "en",
) -> None:
    """Tag every document of a corpus, and write the result as a run."""
    with checked_usage():
        written = output_format(output, to)
    options.require_folder_of(output)
    with step("Reading", model):
        tagger = harmonizer.load_baseline(model)
    files = FileReader(corpus, Grouping(), RunLayout(), language=language)
    with step("Tagging") as progress:
        run = tagger.tag(files.corpus, progress=progress)
    with step("Writing", output) as progress:
        warn_of_losses(harmonizer.write(run, output, format=written, progress=progress))
    err.print(f"Found {len(run):,} spans in {len(files.corpus):,} documents.")


baseline = [train, tag]
