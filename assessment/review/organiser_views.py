"""The organiser's side of an expert review."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from assessment.accounts.teams import INVITATION_DAYS
from assessment.common.confirming import confirmation
from assessment.common.links import site_url
from assessment.common.pages import (
    chart_reply,
    one_of_several,
    refusals_in,
    serves_charts,
    showing_outcome,
    shown_round,
    user_of,
    whole_number,
)
from assessment.common.resent_forms import is_repeat
from assessment.jobs import health
from assessment.jobs.health import faults
from assessment.models import Answer, Job, Release, Review, Reviewer, Round
from assessment.models.verdicts import verdicts_of
from assessment.review import actions, audit_sentences
from assessment.review.forms import AuditForm, InviteForm, QueueForm
from assessment.review.jobs.rank_questions import SAMPLED_DOCUMENTS
from assessment.review.progress import ReviewProgress, quality_rows
from assessment.review.unreleased import newer_answers, taken_back
from assessment.storage import store
from harmonizer.review.files import write_answers

_ANSWERS_A_PAGE = 100


def _review_of(round: Round) -> Review:
    return Review.objects.filter(round=round).first() or Review(pk=0, round=round)


def review_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, by, link = shown_round(request, slug), user_of(request), None
    review, built = _review_of(round), round.releases.filter(state=Release.State.BUILT)
    queue: Any = one_of_several(request, QueueForm, "queue")
    queue.fields["build"].queryset = built.filter(corrects=None)
    queue.initial = {"build": review.build_id, "overlap": review.overlap}
    audit, invite = one_of_several(request, AuditForm, "audit"), one_of_several(request, InviteForm, "invite")
    audit.initial = {"sentences": review.audit_size or 200}
    if queue.is_valid():
        with refusals_in(queue):
            actions.ask_from(queue.cleaned_data["build"], overlap=queue.cleaned_data["overlap"], by=by)
            return redirect(request.path)
    if audit.is_valid():
        with refusals_in(audit):
            actions.set_audit_size(round, audit.cleaned_data["sentences"], by=by)
            return redirect(request.path)
    if invite.is_valid():
        if is_repeat(request):
            messages.info(
                request, "That invitation was made already. If you lost it, revoke it and make another."
            )
            return redirect(request.path)
        with refusals_in(invite):
            secret = actions.invite(round, invite.cleaned_data["note"], by=by)
            link, invite = (
                site_url(request) + reverse("reviewer-invitation", args=[secret]),
                InviteForm(prefix="invite"),
            )
    newest, jobs = built.first(), review.jobs.filter(state__in=Job.UNFINISHED)
    context = {
        "round": round,
        "review": review,
        "progress": ReviewProgress(review),
        "forms": {"queue": queue, "audit": audit, "invite": invite},
        "link": link,
        "days": INVITATION_DAYS,
        "release": newest,
        "newer": newer_answers(newest).count() if newest else 0,
        "taken_back": taken_back(newest) if newest else 0,
        "quality": quality_rows(newest) if newest else [],
        "sampled": SAMPLED_DOCUMENTS if round.corpus.documents > SAMPLED_DOCUMENTS else None,
        "jobs": health.under_way(jobs),
        "is_live": jobs.exists(),
        **faults(review.jobs.all()),
    }
    return render(request, "review/organiser.html", context)


@serves_charts
def review_chart(request: HttpRequest, slug: str) -> HttpResponse:
    return chart_reply(ReviewProgress(_review_of(shown_round(request, slug))).chart())


def answers_page(request: HttpRequest, slug: str) -> HttpResponse:
    round = shown_round(request, slug)
    page = Paginator(Answer.objects.of(round).order_by("-id"), _ANSWERS_A_PAGE).get_page(
        request.GET.get("page")
    )
    release = round.releases.filter(state=Release.State.BUILT).first()
    return render(request, "review/answers.html", {"round": round, "page": page, "release": release})


def sentences_page(request: HttpRequest, slug: str) -> HttpResponse:
    round = shown_round(request, slug)
    done = _review_of(round).sentences.exclude(done_at=None)
    if request.method == "POST":
        one, name = (
            whole_number(request.POST.get("sentence")),
            request.POST.get("username", "").replace("\0", ""),
        )
        chosen = done.filter(pk=one) if one else done.filter(username=name)
        with showing_outcome(request, "That goes to the reviewers again."):
            audit_sentences.reopen(round, chosen, by=user_of(request), confirmed=confirmation(request))
        return redirect(request.path)
    page = Paginator(done.order_by("-done_at"), _ANSWERS_A_PAGE).get_page(request.GET.get("page"))
    names = done.order_by("username").values_list("username", flat=True).distinct()
    return render(request, "review/sentences.html", {"round": round, "page": page, "names": names})


def answers_file(request: HttpRequest, slug: str) -> HttpResponse:
    """For `calbc harmonize --answers`."""
    round = shown_round(request, slug)
    with store.scratch() as folder:
        write_answers(verdicts_of(Answer.objects.of(round), round), folder / "answers.tsv")
        reply = HttpResponse(
            (folder / "answers.tsv").read_bytes(), "text/tab-separated-values; charset=utf-8"
        )
    reply["Content-Disposition"] = str(content_disposition_header(True, f"{round.slug}-answers.tsv"))
    return reply


@require_POST
def remove_reviewer(request: HttpRequest, pk: int) -> HttpResponse:
    reviewer = get_object_or_404(Reviewer, pk=pk)
    with showing_outcome(request, "Removed."):
        actions.remove_reviewer(reviewer, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:review", reviewer.round.slug)
