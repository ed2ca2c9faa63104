"""Page times and query counts in a round with many teams. `python -m benchmarks.pages ROUND_DIR`

The real runs are scored by the real jobs. Their rows are then copied under new teams, since a page's cost
depends on the rows and not on how they were made. Times are taken in the process, without a network.
"""

import argparse
import os
import statistics
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django

from calbc.management import use_settings
from harmonizer.round_folder import round_folder

_MAX_RATIO = 5
_REPEATS = 60
_RUNS_PER_TEAM = 10
_TARGETS = ("leaderboard", "leaderboard, last page", "report")


def _play(folder: Path) -> Any:
    """A report of a team in the finished round."""
    from django.core.management import call_command

    from assessment.demo.walkthrough import Walkthrough
    from assessment.jobs import lifecycle
    from assessment.models import Job, Report

    def work() -> None:
        for job in Job.objects.filter(state=Job.State.QUEUED):
            lifecycle.run(job.pk)

    call_command("migrate", verbosity=0)
    Walkthrough(round_folder(folder), wait=work, say=lambda text: None).run()
    return Report.objects.exclude(changes={}).first() or Report.objects.first()


def _grow(teams: int) -> None:
    """Until there are so many teams, each with ten runs."""
    from django.db import transaction

    from assessment.jobs.scoring import standings
    from assessment.models import Report, Standing, Team

    originals = cycle(list(Report.objects.select_related("submission__round", "release").order_by("id")[:50]))
    with transaction.atomic():
        Team.objects.bulk_create(Team(name=f"team {n}") for n in range(Team.objects.count(), teams))
        for team in Team.objects.all():
            have = team.submissions.count()
            for number, report in enumerate(islice(originals, max(_RUNS_PER_TEAM - have, 0)), start=have):
                run = report.submission
                run.pk, run.team, run.name = None, team, f"run {number}"
                run.save(force_insert=True)
                report.pk, report.submission = None, run
                report.save(force_insert=True)
                Standing.objects.bulk_create(standings(report))


def _pages(report: Any) -> dict[str, tuple[Any, str]]:
    from django.test import Client

    from assessment.models import User

    member, organiser = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    member.force_login(report.submission.team.members.get())
    organiser.force_login(User.objects.get(is_staff=True))
    round = report.submission.round.get_absolute_url()
    return {
        "home": (member, "/"),
        "leaderboard": (member, f"{round}leaderboard/"),
        "leaderboard, last page": (member, f"{round}leaderboard/?page=9999"),
        "leaderboard's chart": (member, f"{round}leaderboard/chart.svg"),
        "report": (member, report.get_absolute_url()),
        "report's chart": (member, f"{report.get_absolute_url()}scores.svg"),
        "document viewer": (member, f"{report.get_absolute_url()}documents/"),
        "round": (member, round),
        "release": (member, report.release.get_absolute_url()),
        "results as CSV": (member, f"/api/v1{round}results/?as=csv"),
        **{
            f"organiser's {page or 'dashboard'}": (organiser, f"/organise{round}{page and page + '/'}")
            for page in ("", "teams", "runs")
        },
    }


def _queries(client: Any, url: str) -> int:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        if (status := client.get(url).status_code) != 200:
            raise SystemExit(f"{url} answered {status}.")
    return len(queries)


def measure(folder: Path, teams: int) -> bool:
    from assessment.models import Submission

    pages = _pages(_play(folder))
    _grow(teams // 10)
    few = {name: _queries(*page) for name, page in pages.items()}
    _grow(teams)
    many = {name: _queries(*page) for name, page in pages.items()}
    times: dict[str, list[float]] = {name: [] for name in pages}
    # In turns, so that a busy moment of the machine slows all pages alike.
    for _ in range(_REPEATS):
        for name, (client, url) in pages.items():
            start = time.perf_counter()
            client.get(url)
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    print(f"{teams} teams, {Submission.objects.count():,} runs; the median of {_REPEATS} requests\n")
    print(f"{'Page':26}{'ms':>8}{'x home':>8}{'Queries':>9}{'with a tenth':>14}")
    for name, median in medians.items():
        print(f"{name:26}{1000 * median:8.1f}{median / medians['home']:8.1f}{many[name]:9}{few[name]:14}")
    print(f"\nTargets: no more queries with more teams; leaderboard and report at most {_MAX_RATIO} x home.")
    is_fast = all(medians[name] <= _MAX_RATIO * medians["home"] for name in _TARGETS)
    return is_fast and all(many[name] <= few[name] for name in pages)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.pages", description="Exits with 1 if a target is missed."
    )
    parser.add_argument("round_dir", type=Path)
    parser.add_argument("--teams", type=int, default=100)
    arguments = parser.parse_args()
    with TemporaryDirectory() as data:
        # Never the database or the broker of a real server.
        os.environ.update(CALBC_DATA_DIR=data, DATABASE_URL="", CELERY_BROKER_URL="", CALBC_EMAIL_URL="")
        use_settings()
        django.setup()
        raise SystemExit(not measure(arguments.round_dir, arguments.teams))


if __name__ == "__main__":
    main()
