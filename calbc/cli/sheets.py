"""Printing an analysis as tables."""

from calbc.cli.console import out, print_table
from harmonizer import Analysis
from harmonizer.analyses.shared.sheets import Sheet, sheets
from harmonizer.core.problems import printable
from harmonizer.metrics.shared.metric import DEFAULT_METRICS

_LONGEST_TEXT = 1000


def print_analysis(analysis: Analysis) -> None:
    explained = set()
    for sheet in filter(_is_printed, sheets(analysis)):
        out.print(printable(sheet.title, _LONGEST_TEXT), style="bold")
        if sheet.layout.about and sheet.layout not in explained:
            explained.add(sheet.layout)
            out.print(sheet.layout.about)
        _print_sheet(sheet)
        out.print()
    for note in analysis.notes:
        out.print(printable(note, _LONGEST_TEXT))
    out.print(f"Signature: {analysis.signature}")


def _is_printed(sheet: Sheet) -> bool:
    """A sheet for each of the four matches would bury the rest, and the JSON has them all."""
    return sheet.facets.get("match") not in DEFAULT_METRICS[1:] or bool(sheet.layout.across)


def _print_sheet(sheet: Sheet) -> None:
    if not sheet.rows:
        out.print(sheet.layout.if_empty)
    elif not sheet.layout.values:
        # Sentences wrap better as lines than in a table.
        for *labels, sentence in sheet.cells():
            out.print(printable(f"{' '.join(labels)}: {sentence}", _LONGEST_TEXT))
    else:
        print_table([printable(name, 80) for name in sheet.header], sheet.cells(), labels=len(sheet.labels))
