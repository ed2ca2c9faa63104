"""The runs that screening flags, and excluding or admitting one."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from assessment.analyses import actions
from assessment.common.pages import showing_outcome, user_of
from assessment.models import Analysis, Submission
from assessment.submissions import exclusions


def flagged_runs(
    screening: Analysis | None, among: Iterable[int] | None = None
) -> list[tuple[Submission, Any]]:
    flags = {
        int(key.removeprefix("run")): rows for key, rows in (screening.summary if screening else {}).items()
    }
    runs = Submission.objects.filter(pk__in=flags.keys() & (flags if among is None else among))
    return [(run, flags[run.pk]) for run in runs.select_related("team").order_by("team__name", "name")]


@require_POST
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    run, is_undone = get_object_or_404(Submission, pk=pk), "restore" in request.POST
    outcome = "votes again" if is_undone else "has no vote"
    with showing_outcome(request, f"{run} {outcome} in builds from now on."):
        if is_undone:
            exclusions.restore_vote(run, by=user_of(request))
        else:
            exclusions.exclude(run, request.POST.get("reason", ""), by=user_of(request))
    return _back_from(request, run)


@require_POST
def admit(request: HttpRequest, pk: int) -> HttpResponse:
    run, admitted = get_object_or_404(Submission, pk=pk), "undo" not in request.POST
    outcome = "votes whatever screening finds" if admitted else "is left to screening"
    with showing_outcome(request, f"{run} {outcome} in builds from now on."):
        exclusions.admit(run, by=user_of(request), admitted=admitted)
    return _back_from(request, run)


def _back_from(request: HttpRequest, run: Submission) -> HttpResponse:
    screening = actions.current(run.round, Analysis.SCREEN) if "from_screening" in request.POST else None
    return redirect(screening or run)
