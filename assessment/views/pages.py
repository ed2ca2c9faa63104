import shlex
from typing import cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment import access
from assessment.actions import Refused, uploads
from assessment.models import Job, Round, Upload, User
from assessment.views.forms import UploadForm
from harmonizer import STOP_WORDS, SemanticGroups

_RUNS_PER_PAGE = 50


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "assessment/home.html", {"rounds": access.rounds(request.user)})


def round_page(request: HttpRequest, slug: str) -> HttpResponse:
    viewer, rounds = request.user, access.rounds(request.user)
    if not viewer.is_authenticated and (request.method == "POST" or not rounds.filter(slug=slug).exists()):
        return redirect_to_login(request.path)
    round = get_object_or_404(rounds, slug=slug)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            return redirect(uploads.submit(cast(User, viewer), round, **form.cleaned_data))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    reports = Prefetch("reports", access.reports(viewer).defer("examples"), to_attr="shown_reports")
    runs = access.submissions(viewer).filter(round=round).prefetch_related(reports)
    context = {
        "round": round,
        "form": form,
        "runs": Paginator(runs, _RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "releases": access.releases(viewer).filter(round=round),
        "reference": access.releases(viewer).filter(rounds_using=round).first(),
        "following": rounds.filter(previous=round).first(),
        "options": _command_options(round),
    }
    return render(request, "assessment/round.html", context, status=400 if form.is_bound else 200)


def _command_options(round: Round) -> str:
    """The options that make the `calbc` command read a file as this round does."""
    groups, options = round.semantic_groups, []
    if groups.names != SemanticGroups().names:
        options += ["--groups", ",".join(groups.names)]
    for label, group in groups.settings["labels"].items():
        options += ["--group", f"{label}={group}"]
    if round.default_group:
        options += ["--default-group", round.default_group]
    if round.trimmed_words != STOP_WORDS:
        options += ["--stop-words", "stop-words.txt"] if round.trimmed_words else ["--no-trim"]
    return shlex.join(options)


@login_required
def submission_page(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(access.submissions(request.user), pk=pk)
    # Jobs before reports: one that ends in between then shows twice for a moment, and is never missed.
    scoring = list(access.unfinished_reports(request.user, submission))
    context = {
        "submission": submission,
        "scoring": scoring,
        "reports": list(access.reports(request.user).filter(submission=submission)),
        "is_live": submission.state == Upload.State.PENDING
        or any(job.state in Job.UNFINISHED for job in scoring),
    }
    return render(request, "assessment/submission.html", context)


@login_required
def report_page(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(access.reports(request.user), pk=pk)
    return render(request, "assessment/report.html", {"report": report})


def releases_page(request: HttpRequest) -> HttpResponse:
    return render(request, "assessment/releases.html", {"releases": access.releases(request.user)})


def release_page(request: HttpRequest, pk: int) -> HttpResponse:
    release = get_object_or_404(access.releases(request.user), pk=pk)
    reports = (
        access.reports(request.user).filter(release=release).order_by("submission__team", "submission__name")
    )
    return render(
        request, "assessment/release.html", {"release": release, "reports": reports.defer("examples")}
    )
