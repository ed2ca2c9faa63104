"""The terminal: tables and JSON on standard output; progress, warnings and errors on standard error."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from harmonizer import InputError, Receipt
from harmonizer.core import corpus
from harmonizer.core.problems import located, printable, refusal

# Without markup, so that brackets in a user's text stay text.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(header: Iterable[str], rows: Iterable[Iterable[object] | None], *, labels: int = 1) -> None:
    """The first `labels` columns are text and the others numbers. A row of None draws a line."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place < labels else "right")
    for row in rows:
        if row is None:
            table.add_section()
        else:
            table.add_row(*map(_cell, row))
    # Never narrower than its content, or Rich would cut digits off.
    Console(markup=False, highlight=False, emoji=False, width=max(out.width, 240)).print(table)


def _cell(value: object) -> str:
    if value is None:
        return "n/a"
    if isinstance(value, float):
        return f"{100 * value:.1f}"
    return f"{value:,}" if isinstance(value, int) else printable(str(value), 80)


def print_warnings(path: Path, receipt: Receipt, *, skip: Iterable[str] = ()) -> None:
    counts = {code: count for code, count in receipt.warning_counts.items() if code not in skip}
    for code, count in counts.items():
        examples = [warning for warning in receipt.warnings if warning.code == code]
        err.print(f"{_name(path)}: warning [{code}], {count:,} in all. {examples[0].advice}", style="yellow")
        for example in examples:
            err.print(f"  {located(example)}")
    if receipt.left_out_labels:
        labels = ", ".join(f"{label} {count:,}" for label, count in receipt.left_out_labels.items())
        err.print(f"{_name(path)}: left out by label: {labels}", style="yellow")
    if receipt.unread:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in receipt.unread.items())
        err.print(f"{_name(path)}: not read: {kinds}", style="yellow")


def _name(path: Path) -> str:
    return printable(str(path), 300)


@contextmanager
def step(doing: str, path: Path | None = None, *, as_json: bool = False) -> Iterator[corpus.Progress]:
    """Show a progress bar, and end the command with a message if the input is bad."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    try:
        with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task(f"{doing} {printable(path.name) if path else ''}", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total or None)
    except (InputError, OSError) as caught:
        error = (
            caught if isinstance(caught, InputError) else refusal("unreadable-file", f"{caught.strerror}.")
        )
        if as_json:
            problems = [problem.as_dict() for problem in error.problems]
            print_json(
                {"valid": False, "file": path and str(path), "problems": problems, "unlisted": error.unlisted}
            )
        for problem in error.problems:
            err.print(f"{_name(path) + ': ' if path else ''}error {problem}", style="red")
        if error.unlisted:
            err.print(f"At least {error.unlisted:,} more problems are not listed.", style="red")
        raise typer.Exit(1) from None


@contextmanager
def checked_usage() -> Iterator[None]:
    """Options that the library refuses are bad usage, not bad input."""
    try:
        yield
    except InputError as error:
        raise typer.BadParameter(error.problems[0].message) from None
