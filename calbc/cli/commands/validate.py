"""`calbc validate`."""

from pathlib import Path
from typing import Annotated

import typer

from calbc.cli import options
from calbc.cli.console import out, print_json, print_table, step
from calbc.cli.file_reader import FileReader, print_warnings
from calbc.cli.options import Grouping, RunLayout, Trimming
from harmonizer.ingest.lists.concepts import read_concept_ids


def validate(
    *,
    file: options.File,
    corpus: options.CorpusFile,
    as_json: options.AsJson = False,
    trimming: Trimming,
    grouping: Grouping,
    layout: RunLayout,
    valid_ids: Annotated[
        Path | None, typer.Option(help="Name the concepts that this list lacks: one id a line, or a table.")
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    with step("Reading", valid_ids):
        ids = read_concept_ids(valid_ids) if valid_ids else None
    files = FileReader(corpus, grouping, layout, language=trimming.language, valid_ids=ids, jobs=jobs)
    _, receipt = files.validate(file, trimming.words)
    if as_json:
        print_json({"valid": True, "problems": [], **receipt.as_dict()})
        return
    print_warnings(file, receipt)
    out.print(f"Valid: {receipt.documents:,} of the corpus's {receipt.corpus_documents:,} documents.\n")
    rows = [
        ("read", receipt.mentions),
        *((f"left out: {reason}", count) for reason, count in receipt.left_out.items()),
        ("repeats merged", receipt.repeats),
        ("kept", receipt.kept),
        *((f"kept: {group}", count) for group, count in receipt.groups.items()),
        ("shortened by stop words", receipt.shortened),
        *((f"unknown concept: {id}", count) for id, count in (receipt.unknown_concepts or {}).items()),
    ]
    print_table(["Mentions", "Count"], rows)
