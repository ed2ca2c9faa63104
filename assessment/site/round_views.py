"""The list of rounds, and a round's page with its upload form."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from assessment.common.middleware import arrival_of
from assessment.common.pages import (
    asked_page,
    or_sign_in,
    refusals_in,
    shown_round,
    too_many_uploads,
    user_of,
)
from assessment.models import Round, Transfer, Upload
from assessment.results import local_commands
from assessment.results.leaderboard import default_release
from assessment.rounds import samples
from assessment.storage.formats import CORPUS_FORMATS
from assessment.submissions import actions as submissions
from assessment.submissions import counting, resumable, transfers
from assessment.submissions.admission import Admission
from assessment.submissions.forms import UploadForm
from assessment.visibility import access
from assessment.visibility.release_files import downloads_of, downloads_of_each

_RUNS_PER_PAGE = 50


def home(request: HttpRequest) -> HttpResponse:
    challenges, rounds = access.challenges(request.user), access.rounds(request.user).filter(challenge=None)
    return render(request, "site/home.html", {"challenges": challenges, "rounds": rounds})


# The check for forgery reads the body, so it must come after the time of receipt is taken.
@csrf_exempt
@or_sign_in
def round_page(request: HttpRequest, slug: str) -> HttpResponseBase:
    round = shown_round(request, slug)
    if request.method != "POST":
        return _page(request, round, UploadForm(round))
    if not request.user.is_authenticated:
        raise Http404
    if reply := too_many_uploads(request):
        return reply
    with transfers.arriving(user_of(request), round, arrival_of(request)) as transfer:
        return _upload(request, round, transfer)


@csrf_protect
def _upload(request: HttpRequest, round: Round, transfer: Transfer) -> HttpResponse:
    form = UploadForm(round, request.POST, request.FILES)
    if form.is_valid():
        newest = round.submissions.values_list("pk", flat=True).first() or 0
        with refusals_in(form):
            run = submissions.submit(user_of(request), transfer, **form.cleaned_data)
            if run.pk <= newest:
                messages.info(
                    request, "You sent this file before, so it is the same upload, and costs nothing."
                )
            return redirect(run)
    return _page(request, round, form)


def _page(request: HttpRequest, round: Round, form: UploadForm) -> HttpResponse:
    user = request.user
    team = user_of(request).team if user.is_authenticated else None
    admission = Admission(round, team) if team else None
    reports = Prefetch("reports", access.reports(user).in_brief(), to_attr="shown_reports")
    runs = access.submissions(user).filter(round=round, team=team).prefetch_related(reports)
    reference = access.releases(user).filter(pk=round.reference_id or 0).first()
    context = {
        "round": round,
        "form": form,
        "admission": admission,
        "awaited": resumable.awaited(user_of(request), [round]) if team else [],
        "deadline": admission.deadline if admission else round.deadline,
        "has_text": round.corpus.state == Upload.State.ACCEPTED and access.may_read_text(user, round),
        "runs": asked_page(request, runs, _RUNS_PER_PAGE),
        "in_the_way": team and counting.in_the_way(round, None, counting.counting_runs(round, team.pk)),
        "listed": downloads_of_each(user, access.releases(user).filter(round=round, is_seed=False)),
        "reference": reference and downloads_of(user, reference),
        "following": access.rounds(user).filter(previous=round).first(),
        "example": samples.worked_example(round.metric),
        "announcements": access.announcements(user, round.siblings),
        "handouts": access.handouts(user, round),
        "corpus_formats": CORPUS_FORMATS,
        "validate_command": local_commands.validate_command(round),
        "score_command": _score_command(request, round),
        "max_upload": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "site/round.html", context, status=400 if form.is_bound else 200)


def _score_command(request: HttpRequest, round: Round) -> str:
    release = round.gold_standard or default_release(round, access.rankings(request.user, round))
    names_gold = release is not None and access.may_see_counts(request.user, release)
    return local_commands.score_command(round, release, names_gold=names_gold)
