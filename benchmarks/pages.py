"""Page times and query counts in a round with many teams.

The real runs are scored by the real jobs. Their rows are then copied under new teams, since a page's cost
depends on the rows and not on how they were made. Times are taken in the process, without a network.
"""

import statistics
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.inside import django_process
from benchmarks.timing import Figure, seconds
from harmonizer.files import RoundFolder

_MAX_RATIO = 5
_REPEATS = 60
_TEAMS, _RUNS_PER_TEAM = 100, 10
_TARGETS = ("leaderboard", "leaderboard, last page", "report")


def _play(round: RoundFolder) -> Any:
    """A report of a team in the finished round."""
    from django.core.management import call_command

    from assessment.jobs import lifecycle
    from assessment.models import Job, Report
    from assessment.site.demo.walkthrough import Walkthrough

    def work() -> None:
        for job in Job.objects.filter(state=Job.State.QUEUED):
            lifecycle.run(job.pk)

    call_command("migrate", verbosity=0)
    Walkthrough(round, wait=work, say=lambda text: None).run()
    return Report.objects.exclude(changes={}).first() or Report.objects.first()


def _grow(teams: int) -> None:
    """Until there are so many teams, each with ten runs."""
    from django.db import transaction

    from assessment.models import Report, Standing, Team
    from assessment.results.jobs.score_run import standings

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


def _measure(round: RoundFolder) -> list[Figure]:
    from assessment.models import Submission

    pages = _pages(_play(round))
    _grow(_TEAMS // 10)
    few = {name: _queries(*page) for name, page in pages.items()}
    _grow(_TEAMS)
    many = {name: _queries(*page) for name, page in pages.items()}
    times: dict[str, list[float]] = {name: [] for name in ("home", *_TARGETS)}
    # In turns, so that a busy moment of the machine slows all pages alike.
    for _ in range(_REPEATS):
        for name, taken in times.items():
            client, url = pages[name]
            taken.append(seconds(partial(client.get, url)))
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    home, size = medians["home"], f"{_TEAMS} teams, {Submission.objects.count():,} runs"
    figures = [
        Figure(
            f"{name}, times the home page",
            medians[name] / home,
            _MAX_RATIO,
            f"{1000 * medians[name]:.1f} ms, {1000 * home:.1f} ms",
        )
        for name in _TARGETS
    ]
    detail = f"{len(pages)} pages with {min(many.values())} to {max(many.values())} queries; {size}"
    growth = max(many[name] - few[name] for name in pages)
    return [*figures, Figure("Queries added by ten times the teams", growth, 0, detail)]


def measure(round: RoundFolder, data: Path) -> list[Figure]:
    with django_process(data) as inside:
        return inside.submit(_measure, round).result()
