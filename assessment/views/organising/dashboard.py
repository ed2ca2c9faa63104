from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment import health
from assessment.actions import recovery, rounds
from assessment.models import AuditEntry, Entry, Job, Round, Upload, User
from assessment.views.organising.next_step import next_step
from assessment.views.shortcuts import shown_round, telling, user_of

_LISTED_FAULTS = 20
_LOG_PER_PAGE = 100


def _switch_blind(is_blind: bool) -> Callable[..., Round]:
    def switch(round: Round, *, by: User) -> Round:
        round.blind = is_blind
        return rounds.change_settings(round, ["blind"], by=by)

    return switch


_STEPS: dict[str, tuple[Callable[..., Round], str]] = {
    "open": (rounds.open_round, "The round is open."),
    "close": (rounds.close_round, "The round is closed."),
    "next": (rounds.open_next_round, "The next round is open. Give it a deadline in its settings."),
    "reveal": (rounds.reveal, "The hidden part is released."),
    "blind": (_switch_blind(True), "The round is blind."),
    "unblind": (_switch_blind(False), "Teams now see their reports and the leaderboard."),
}


def faults(jobs: QuerySet[Job]) -> dict[str, Any]:
    failed = jobs.filter(state=Job.State.FAILED, parent=None).order_by("-id")
    related = failed.select_related(*Job.ABOUT)
    return {"failed_jobs": related[:_LISTED_FAULTS], "fault_count": failed.count()}


def overview(request: HttpRequest) -> HttpResponse:
    listed = Round.objects.annotate(runs=Count("submissions", filter=Q(submissions__counts=True))).order_by(
        "-id"
    )
    context = {"rounds": listed, "duties": health.duties(), **faults(Job.objects.all())}
    return render(request, "organise/overview.html", context)


def round_dashboard(request: HttpRequest, slug: str) -> HttpResponse:
    round = shown_round(request, slug)
    jobs = Job.objects.filter(
        Q(submission__round=round)
        | Q(release__round=round)
        | Q(gold__round=round)
        | Q(analysis__round=round)
        | Q(corpus=round.corpus)
    )
    counting, step = Q(counts=True), next_step(round)
    releases = list(round.releases.defer("runs"))
    same_corpus = Round.objects.filter(Q(corpus=round.corpus) | Q(corpus__digest=round.corpus.digest or None))
    is_revealed = same_corpus.filter(revealed_at__isnull=False).exists()
    context = {
        "round": round,
        "step": step,
        "is_live": not step.label or jobs.filter(state__in=Job.UNFINISHED).exists(),
        "tally": round.submissions.aggregate(
            runs=Count("pk", filter=counting),
            teams=Count("team", distinct=True, filter=counting),
            pending=Count("pk", filter=Q(state=Upload.State.PENDING)),
            rejected=Count("pk", filter=Q(state=Upload.State.REJECTED)),
        ),
        "requests": round.entries.filter(state=Entry.State.REQUESTED).count(),
        "releases": releases,
        "has_silver": any(not release.is_seed for release in releases),
        "final": next((r for r in releases if r.published_at and not r.is_seed), None),
        "is_exposed": round.reference and (is_revealed or not round.reference.round.public_documents),
        "shares_otherwise": same_corpus.exclude(share_text=round.share_text).first(),
        "duties": health.duties(),
        "jobs": health.under_way(jobs),
        **faults(jobs),
    }
    return render(request, "organise/dashboard.html", context)


@require_POST
def take_step(request: HttpRequest, slug: str, step: str) -> HttpResponse:
    if step not in _STEPS:
        raise Http404
    round, (action, done) = shown_round(request, slug), _STEPS[step]
    with telling(request, done):
        round = action(round, by=user_of(request))
    return redirect("organise:round", round.slug)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    with telling(request, "The job is queued again."):
        recovery.retry(job, by=user_of(request))
    return redirect("organise:round", job.round.slug) if job.round else redirect("organise:home")


def log_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    round = shown_round(request, slug) if slug else None
    entries = AuditEntry.objects.filter(round=round) if round else AuditEntry.objects.all()
    page = Paginator(entries, _LOG_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "organise/log.html", {"round": round, "page": page})
