"""An upload's receipt, and what its team can do with it."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment import access, health
from assessment.actions import runs
from assessment.downloads import download
from assessment.models import Job, Upload
from assessment.views.shortcuts import telling, user_of


@login_required
def submission_page(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(access.submissions(request.user), pk=pk)
    # Jobs before reports: one that ends in between then shows twice for a moment, and is never missed.
    scoring = [] if submission.withdrawn_at else list(access.unfinished_reports(request.user, submission))
    is_own = access.own_submissions(request.user).filter(pk=pk).exists()
    context = {
        "submission": submission,
        "round": submission.round,
        "scoring": scoring,
        "jobs": health.under_way(submission.jobs.filter(kind=Job.Kind.VALIDATE)),
        "reports": list(access.reports(request.user).in_brief().filter(submission=submission)),
        "may_change": is_own
        and not submission.withdrawn_at
        and not runs.frozen(submission, submission.round),
        "is_live": submission.state == Upload.State.PENDING
        or any(job.state in Job.UNFINISHED for job in scoring),
    }
    return render(request, "assessment/submission.html", context)


@login_required
def submission_file(request: HttpRequest, pk: int) -> HttpResponseBase:
    submission = get_object_or_404(access.submissions(request.user), pk=pk)
    return download(request, submission.sha256, submission.file_name, "application/octet-stream")


@login_required
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(access.own_submissions(request.user), pk=pk)
    with telling(request, "The run is withdrawn."):
        runs.withdraw(submission, by=user_of(request))
    return redirect(submission)


@login_required
@require_POST
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(access.own_submissions(request.user), pk=pk)
    counts = request.POST.get("counts") == "yes"
    with telling(request, f"{submission.name} {'counts' if counts else 'no longer counts'}."):
        runs.choose(submission, counts, by=user_of(request))
    return redirect(submission.round if "from_round" in request.POST else submission)
