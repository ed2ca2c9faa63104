"""`calbc score`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import typer

from calbc.cli import options
from calbc.cli.console import checked_usage, out, print_json, print_table, step, warn
from calbc.cli.options import RunLayout, ScoredDocuments
from calbc.cli.reading import Reading
from harmonizer.core.references import require_stated_documents
from harmonizer.core.renaming import with_shared_groups
from harmonizer.metrics.shared.metric import DEFAULT_METRICS, METRICS
from harmonizer.metrics.shared.scores import ALL_GROUPS
from harmonizer.pipeline.scoring import Scoring


@dataclass(kw_only=True)
class _Layout(RunLayout):
    # In a score, a document that the run lacks is empty either way.
    unlisted: None = field(default=None, init=False)


@dataclass(kw_only=True)
class _Reading(Reading):
    layout: _Layout


def score(
    file: options.File,
    reference: Annotated[Path, typer.Option(help="A silver standard or gold file.")],
    reading: _Reading,
    scored: ScoredDocuments,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"Use this metric instead of {', '.join(DEFAULT_METRICS)}. Repeatable. "
            "`calbc plugins` lists them, and NAME(OPTION=VALUE,...) sets options.",
        ),
    ] = None,
    trim: options.Trim = False,
) -> None:
    with checked_usage():
        metrics = [METRICS.create(name) for name in metric or DEFAULT_METRICS]
    as_read = reading.reference(reference)
    truth = scored.apply(as_read)
    with step("Reading", reference):
        require_stated_documents(truth)
    words, run = reading.trimming.for_scoring([truth], trim=trim), reading.run(file)
    with step("Scoring") as progress:
        report = reading.files.workspace.run(Scoring(run, truth, stop_words=words, metrics=metrics), progress)
    for needed in (metric for metric in metrics if metric.needs_concepts):
        overall = report[ALL_GROUPS, str(needed)]
        for side, count in (("run", overall.submitted), ("reference", overall.reference)):
            if not count:
                warn(f"{needed} needs concept ids, and the {side} gives none.")
    if reading.as_json:
        is_narrowed = scored.listed_documents and as_read.has_unstated_documents
        print_json(replace(report, named_documents_only=is_narrowed).as_dict())
        return
    rows: list[tuple[object, ...] | None] = []
    for row in report:
        counts = row.reference, row.submitted, row.agreement, row.disagreement, row.covered
        rows.append((row.group, row.match, *counts, row.recall, row.precision, row.f1))
        if row.match == report.scores[-1].match:
            rows.append(None)
    header = "Group Match Boundaries Submitted Agreement Disagreement Covered Recall Precision F"
    print_table(header.split(), rows, labels=2)
    out.print(f"\nThe run has {report.documents_in_run:,} of the {report.documents:,} documents scored.")
    if unscored := sorted(with_shared_groups([run, truth])[0].counts.keys() - {row.group for row in report}):
        out.print(f"The silver standard has no {', '.join(unscored)}, so those mentions do not count.")
    out.print(f"Signature: {report.signature}")
