import time
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from assessment.jobs import lifecycle, queueing
from assessment.models import Job, Round
from assessment.organising import drafts, round_file, round_toml
from assessment.refusals import Refused


class Command(BaseCommand):
    help = "Create a draft round from a TOML file, or nothing if it or a file that it names is at fault."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="The files that it names lie relative to it.")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        def find(name: str) -> "File[bytes] | None":
            return File(path.open("rb")) if (path := file.parent / name).is_file() else None

        try:
            with file.open("rb") as toml:
                round = round_file.create_from_toml(toml.read(round_toml.MAX_BYTES + 1), find, by=None)
        except (Refused, OSError) as error:
            raise CommandError(error) from None
        _read_files(round)
        if faults := round_file.faults(round := Round.objects.get(pk=round.pk)):
            drafts.delete_draft(round, by=None)
            raise CommandError("\n".join(["Nothing was created.", *faults]))
        self.stdout.write(f"Created the draft. Go on at {reverse('organise:round', args=[round.slug])}")


def _read_files(round: Round) -> None:
    """Do the round's jobs here, so that no worker need be running. Wait for those that a worker takes."""
    unfinished = queueing.jobs_of(round).filter(state__in=Job.UNFINISHED)
    while unfinished.exists():
        if job := unfinished.filter(state=Job.State.QUEUED).first():
            lifecycle.run(job.pk)
        else:
            time.sleep(0.2)
            lifecycle.requeue_lost()
