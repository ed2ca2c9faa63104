"""The commands that keep a server's data: backup, restore and verify."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from calbc.cli.console import err, out, step
from calbc.cli.serving import fail
from calbc.management import use_settings
from harmonizer.problems import printable


@contextmanager
def _server() -> Iterator[None]:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    use_settings()
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        fail(str(error))

    from assessment.refusals import Refused
    from assessment.storage.store import Unavailable

    try:
        yield
    except (Refused, Unavailable) as error:
        fail(printable(str(error.__cause__ or error), 1000))
    except DatabaseError as error:
        fail(f"The database cannot be used: {printable(str(error), 1000)}")


def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="The tar to write.")]) -> None:
    """Write the database and all stored files to one tar. The server may be running."""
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
    """Load a backup into a new server, whatever its database and file store."""
    with _server(), step("Reading", file) as progress:
        from assessment.maintenance import backups

        lost, warnings = backups.restore(file, progress)
    for warning in warnings:
        err.print(f"warning: {warning}", style="yellow")
    if lost:
        fail(f"Restored all but {lost:,} damaged file(s). To see whose they are, run: calbc verify")
    out.print("Restored. Check it with: calbc verify")


def verify(
    release: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Rebuild only this release. Repeatable.")
    ] = None,
    rebuild: Annotated[bool, typer.Option(help="Also build each release again.")] = True,
) -> None:
    """Check every stored file's digest, and rebuild releases from their manifests."""
    with _server():
        from assessment.maintenance import tables, verification
        from assessment.models import Release

        if not tables.is_up_to_date():
            fail("The database is empty or out of date. Check CALBC_DATA_DIR, or run: calbc manage migrate")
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
