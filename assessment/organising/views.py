from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.common.confirming import confirmation
from assessment.common.pages import showing_outcome, shown_round, user_of
from assessment.common.plans import Confirmation
from assessment.handouts.effects import handout_warnings
from assessment.jobs import health, recovery
from assessment.jobs.health import faults
from assessment.jobs.queueing import jobs_of
from assessment.models import AuditEntry, Entry, Job, Round, Upload, User
from assessment.organising import actions, effects
from assessment.organising.next_round import open_next_round
from assessment.organising.next_step import next_step, trouble
from assessment.releases import actions as releases
from assessment.results import copies, rescoring
from assessment.results.jobs.write_archive import archived_release, is_archive_outdated
from assessment.visibility import access, handouts, hiding
from assessment.visibility.gold import outdated_gold, unstated_gold, waiting_gold
from harmonizer.core.registry import broken_plugins

_LOG_PER_PAGE = 100


def _switch(name: str, value: bool, step: str) -> Callable[..., Round]:
    def switch(round: Round, *, by: User, confirmed: Confirmation) -> Round:
        setattr(round, name, value)
        return actions.change_settings(round, [name], by=by, confirmed=confirmed, step=step)

    return switch


_STEPS: dict[str, tuple[Callable[..., Round], str]] = {
    "open": (actions.open_round, "The round is open."),
    "close": (actions.close_round, "The round is closed."),
    "next": (open_next_round, "The next round is open. Give it a deadline in its settings."),
    "reveal": (actions.reveal, "The hidden part is released."),
    "blind": (_switch("blind", True, "Make it blind"), "The round is blind."),
    "unblind": (
        _switch("blind", False, "Show the results"),
        "Teams now see their reports and the leaderboard.",
    ),
    "rescore": (rescoring.rescore, "The leaderboard is changed."),
    "take-late": (_switch("late_uploads", True, "Go on scoring"), "Late runs are scored from now on."),
    "refuse-late": (_switch("late_uploads", False, "Stop scoring"), "Late runs are refused from now on."),
}


def overview(request: HttpRequest) -> HttpResponse:
    listed = (
        Round.objects.select_related("challenge")
        .annotate(runs=Count("submissions", filter=Q(submissions__counts=True)))
        .order_by("-id")
    )
    context = {
        "rounds": listed,
        "broken": broken_plugins(),
        "workers": health.worker_statuses(),
        **faults(Job.objects.all()),
    }
    return render(request, "organising/overview.html", context)


def _tally(uploads: QuerySet[Any]) -> dict[str, int]:
    return uploads.aggregate(**{state: Count("pk", filter=Q(state=state)) for state in Upload.State.values})


def ranking_notices(round: Round) -> dict[str, Any]:
    return {
        "unstated": unstated_gold(round),
        "outdated": outdated_gold(round),
        "waiting_gold": waiting_gold(round),
        "copied": copies.unmarked_copies(round),
    }


def round_dashboard(request: HttpRequest, slug: str) -> HttpResponse:
    round = shown_round(request, slug)
    jobs, step, workers = jobs_of(round), next_step(round), health.worker_statuses()
    built = list(round.releases.defer("runs", "changes"))
    final = next((release for release in built if release.published_at and not release.is_seed), None)
    archived = archived_release(round)
    is_running = round.state != Round.State.CLOSED and round.corpus.state == Upload.State.ACCEPTED
    context = {
        "round": round,
        "step": step,
        "trouble": trouble(round, workers),
        "is_live": not step.label or jobs.filter(state__in=Job.UNFINISHED).exists(),
        "counting": round.submissions.counting().aggregate(
            runs=Count("pk"), teams=Count("team", distinct=True)
        ),
        "runs": _tally(round.submissions.all()),
        "gold": _tally(round.gold.all()),
        "failed_runs": releases.failed_runs(round.submissions.all()),
        "requests": round.entries.filter(state=Entry.State.REQUESTED).count(),
        "releases": built,
        "has_silver": any(not release.is_seed for release in built),
        "final": final,
        "archived": archived,
        "is_archive_outdated": archived and is_archive_outdated(archived),
        "may_open": not effects.obstacle_to_opening(round),
        "exposures": [*hiding.exposure_warnings(round), *handouts.exposure_warnings(round)]
        if is_running
        else [],
        "withholding": access.rounds_withholding_text(round).first() if round.share_text else None,
        "withheld": list(handout_warnings(round)),
        **ranking_notices(round),
        "workers": workers,
        "jobs": health.under_way(jobs),
        **faults(jobs),
    }
    return render(request, "organising/dashboard.html", context)


@require_POST
def take_step(request: HttpRequest, slug: str, step: str) -> HttpResponse:
    if step not in _STEPS:
        raise Http404
    round, (action, done) = shown_round(request, slug), _STEPS[step]
    with showing_outcome(request, done):
        round = action(round, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:round", round.slug)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    with showing_outcome(request, "The job is queued again."):
        recovery.retry(job, by=user_of(request))
    return redirect("organise:round", job.round.slug) if job.round else redirect("organise:home")


def log_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    round = shown_round(request, slug) if slug else None
    entries = AuditEntry.objects.filter(round=round) if round else AuditEntry.objects.all()
    page = Paginator(entries, _LOG_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "organising/log.html", {"round": round, "page": page})
