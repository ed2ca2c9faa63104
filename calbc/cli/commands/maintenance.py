"""`calbc backup`, `restore`, `verify` and `prune`, which keep a server's data."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import django
import typer

from assessment.storage.inventory import Item
from calbc.cli.console import err, fail, out, step, warn
from calbc.cli.server_faults import explain_faults
from calbc.management import use_settings
from harmonizer.core.problems import printable


@contextmanager
def _server() -> Iterator[None]:
    """The app's modules can be imported only inside."""
    with explain_faults():
        use_settings()
        django.setup()
        yield


def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="The tar to write.")]) -> None:
    with _server(), step("Writing", file) as progress:
        from assessment.maintenance.backups import back_up

        files, faults = back_up(file, progress)
    _print_faults(faults)
    err.print(f"Backed up the database and {files:,} files. Keep the tar private.")
    if faults:
        fail(f"The backup lacks {len(faults):,} file(s) that the server has lost. Keep the earlier ones.")


def _print_faults(faults: list[str]) -> None:
    for fault in faults:
        err.print(printable(fault, 1000), style="red")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    with _server(), step("Reading", file) as progress:
        from assessment.maintenance import backups

        lost, warnings = backups.restore(file, progress)
    for warning in warnings:
        warn(warning)
    if lost:
        fail(f"Restored all but {lost:,} damaged file(s). To see whose they are, run: calbc verify")
    out.print("Restored. Check it with: calbc verify")


def verify(
    release: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Rebuild only this release. Repeatable.")
    ] = None,
    rebuild: Annotated[bool, typer.Option(help="Also build each release again.")] = True,
) -> None:
    with _server(), ExitStack() as stack:
        from assessment.maintenance import tables, verification
        from assessment.models import Release
        from assessment.storage import locks

        tables.require_up_to_date()
        stack.enter_context(locks.holding(locks.Lock.MAINTENANCE, shared=True))
        built = Release.objects.filter(state=Release.State.BUILT, **{"pk__in": release} if release else {})
        if unknown := set(release or ()) - set(built.values_list("pk", flat=True)):
            fail(f"There is no built release {min(unknown)}.")
        with step("Checking files") as progress:
            files, faults = verification.check_files(progress)
        # A rebuild from damaged files would only fail in a less clear way.
        releases = list(built) if rebuild and not faults else []
        for row in releases:
            with step(f"Rebuilding release {row.pk}") as progress:
                faults += verification.check_release(row, progress)
    _print_faults(faults)
    out.print(
        f"Checked {files:,} files and rebuilt {len(releases)} release(s): {len(faults) or 'no'} fault(s)."
    )
    raise typer.Exit(bool(faults))


def prune(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
    min_age: Annotated[
        int,
        typer.Option(
            metavar="MINUTES",
            min=0,
            max=10**8,
            help="Keep newer files, whose rows may be yet to come. Give 0 only if the server is stopped.",
        ),
    ] = 60,
    as_list: Annotated[bool, typer.Option("--list", help="Also name each unused file.")] = False,
) -> None:
    with _server(), step("Pruning") as progress:
        from assessment.maintenance import pruning

        removed, derived, too_recent = pruning.prune(timedelta(minutes=min_age), progress, dry_run=dry_run)
    for item in removed:
        if as_list or item.key in derived:
            out.print(printable(f"{derived.get(item.key, item.name)}: {item.size:,} bytes", 500))
    downloads = [item for item in removed if item.key in derived]
    unused = [item for item in removed if item.key not in derived]
    out.print(f"Not referred to: {_amount(unused)}.\nWritten again on request: {_amount(downloads)}.")
    if too_recent:
        out.print(f"Too recent to remove yet: {_amount(too_recent)}.")
    out.print(f"{'Would remove' if dry_run else 'Removed'} {_amount(removed)}.")


def _amount(items: list[Item]) -> str:
    return f"{len(items):,} file(s), {sum(item.size for item in items):,} bytes"
