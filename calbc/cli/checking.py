"""The commands that take one file: validate, convert and score."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import harmonizer
from calbc.cli import inputs as option
from calbc.cli.console import checked_usage, err, out, print_json, print_table, print_warnings, step
from calbc.cli.file_reader import FileReader
from calbc.cli.inputs import chosen_format, chosen_stop_words, print_losses, semantic_groups
from calbc.cli.option_sets import Reading
from calbc.cli.scored_documents import ScoredDocuments
from calbc.cli.signatures import call, command, parameters_of
from harmonizer.core.references import require_stated_documents
from harmonizer.core.renaming import with_shared_groups
from harmonizer.export.writing import output_format, write_corpus
from harmonizer.formats.base.format import Loss
from harmonizer.ingest.lists.concepts import read_concept_ids
from harmonizer.metrics.shared.metric import DEFAULT_METRICS, METRICS
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.report import Scoring


def validate(
    file: option.File,
    corpus: option.CorpusFile,
    as_json: option.AsJson = False,
    no_trim: option.NoTrim = False,
    stop_words: option.StopWords = None,
    language: option.Language = "en",
    groups: option.Groups = None,
    labels: option.Labels = None,
    default_group: option.DefaultGroup = None,
    offsets: option.Offsets = "code-points",
    format: option.Format = None,
    columns: option.Columns = None,
    unlisted: option.Unlisted = None,
    outer_extents: option.OuterExtents = False,
    valid_ids: Annotated[
        Path | None, typer.Option(help="Name the concepts that this list lacks: one id a line, or a table.")
    ] = None,
    jobs: option.Jobs = None,
) -> None:
    """Check a file against the corpus, as the server does."""
    with step("Reading", valid_ids, as_json=as_json):
        ids = read_concept_ids(valid_ids) if valid_ids else None
    files = FileReader(
        corpus,
        semantic_groups(groups, labels, default_group),
        offsets,
        as_json,
        chosen_format(format, columns),
        language=language,
        unlisted=unlisted,
        outer_extents=outer_extents,
        valid_ids=ids,
        jobs=jobs,
    )
    _, receipt = files.validate(file, chosen_stop_words(no_trim, stop_words, language))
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


def convert(
    file: option.File,
    output: option.Output,
    corpus: Annotated[
        Path | None, typer.Option(help="The corpus to align to. Default: the file's own text.")
    ] = None,
    to: option.To = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Write offsets only, such as in tsv or standoff.")
    ] = False,
    language: option.Language = "en",
    no_spans: Annotated[
        bool, typer.Option("--no-spans", help="Write the file's texts alone, as a corpus.")
    ] = False,
    groups: option.Groups = None,
    labels: option.Labels = None,
    default_group: option.DefaultGroup = None,
    offsets: option.Offsets = "code-points",
    format: option.Format = None,
    columns: option.Columns = None,
    unlisted: option.Unlisted = None,
    outer_extents: option.OuterExtents = False,
) -> None:
    """Write a file's annotations in another format, without trimming."""
    if no_spans and (corpus or no_text):
        raise typer.BadParameter(
            "--no-spans writes FILE's own text, so it takes no --corpus and no --no-text."
        )
    with checked_usage():
        written = output_format(output, to, text=not no_text)
    format = chosen_format(format, columns)
    files = FileReader(
        corpus or file,
        semantic_groups(groups, labels, default_group),
        offsets,
        format=format,
        corpus_format=None if corpus else format,
        language=language,
        unlisted=unlisted,
        outer_extents=outer_extents,
    )
    if no_spans:
        with step("Writing", output) as progress:
            write_corpus(files.corpus, output, format=written, progress=progress)
        err.print(f"Wrote {len(files.corpus):,} documents.")
        return
    annotations, receipt = files.validate(file, provenance=True, as_spelt=True)
    print_warnings(file, receipt, skip=["missing-documents"])
    is_filled = annotations.has_unstated_documents and Loss.EMPTY_DOCUMENTS not in written.lacks
    if is_filled:
        annotations = replace(annotations, covered=np.ones_like(annotations.covered))
    with step("Writing", output) as progress:
        losses = harmonizer.write(annotations, output, format=written, text=not no_text, progress=progress)
    print_losses(losses)
    spans = len(annotations) - losses.get(Loss.OVERLAPS, 0)
    err.print(f"Wrote {spans:,} spans in {annotations.covered.sum():,} documents.")
    if is_filled:
        unnamed = receipt.corpus_documents - receipt.documents
        err.print(
            f"warning: {unnamed:,} document(s) that the file does not name were written as empty. "
            "If nobody annotated them, --unlisted unseen leaves them out.",
            style="yellow",
        )


def score_command() -> Any:
    parameters = [parameter for parameter in parameters_of(_score) if parameter.name != "unlisted"]
    return command(
        "score", _score.__doc__, parameters, lambda values: call(_score, {**values, "unlisted": None})
    )


def _score(
    file: option.File,
    reference: Annotated[Path, typer.Option(help="A silver standard or gold file.")],
    reading: Reading,
    scored: ScoredDocuments,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"Use this metric instead of {', '.join(DEFAULT_METRICS)}. Repeatable. "
            "`calbc plugins` lists them, and NAME(OPTION=VALUE,...) sets options.",
        ),
    ] = None,
    trim: option.Trim = False,
) -> None:
    """Score a run against a reference, for each group and kind of match."""
    with checked_usage():
        metrics = [METRICS.create(name) for name in metric or DEFAULT_METRICS]
    as_json, as_read = reading.as_json, reading.reference(reference)
    truth = scored.apply(as_read, as_json=as_json)
    with step("Reading", reference, as_json=as_json):
        require_stated_documents(truth)
    words, run = reading.scoring_words([truth], trim=trim), reading.run(file)
    with step("Scoring", as_json=as_json) as progress:
        report = reading.files.workspace.run(Scoring(run, truth, stop_words=words, metrics=metrics), progress)
    for needed in (metric for metric in metrics if metric.needs_concepts):
        overall = report[ALL_GROUPS, str(needed)]
        for side, count in (("run", overall.submitted), ("reference", overall.reference)):
            if not count:
                err.print(f"warning: {needed} needs concept ids, and the {side} gives none.", style="yellow")
    if as_json:
        is_narrowed = scored.listed_documents and as_read.has_unstated_documents
        print_json(replace(report, named_documents_only=is_narrowed).as_dict())
        return
    rows: list[tuple[object, ...] | None] = []
    for s in report:
        counts = s.reference, s.submitted, s.agreement, s.disagreement, s.covered
        rows.append((s.group, s.match, *counts, s.recall, s.precision, s.f1))
        if s.match == report.scores[-1].match:
            rows.append(None)
    header = "Group Match Boundaries Submitted Agreement Disagreement Covered Recall Precision F"
    print_table(header.split(), rows, labels=2)
    out.print(f"\nThe run has {report.documents_in_run:,} of the {report.documents:,} documents scored.")
    if unscored := sorted(
        with_shared_groups([run, truth])[0].counts.keys() - {score.group for score in report}
    ):
        out.print(f"The silver standard has no {', '.join(unscored)}, so those mentions do not count.")
    out.print(f"Signature: {report.signature}")
