"""Paging through the documents that a user may see annotated."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from assessment.models import Round
from assessment.policy import access
from assessment.policy.downloads import downloads_of
from assessment.policy.manifests import renamed_teams
from assessment.rendering import document_view
from assessment.web.shortcuts import or_sign_in, whole_number


@login_required
def report_documents(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(access.reports(request.user), pk=pk)
    number, context = asked_document(request, report.submission.round)
    context |= {"report": report, "page": document_view.compared(report, number, _asked_offset(request))}
    return render(request, "assessment/report_documents.html", context)


@or_sign_in
def release_documents(request: HttpRequest, pk: int) -> HttpResponse:
    release = get_object_or_404(access.releases(request.user), pk=pk)
    if (edition := downloads_of(request.user, release).edition) is None:
        raise Http404
    number, context = asked_document(request, release.round)
    renamed = renamed_teams(request.user, release)
    page = document_view.voted(release, edition.voters, number, _asked_offset(request), renamed=renamed)
    return render(request, "assessment/release_documents.html", context | {"release": release, "page": page})


def _asked_offset(request: HttpRequest) -> int:
    """A long document opens at the part with this number, or with the character `at`."""
    if part := whole_number(request.GET.get("part")):
        return (part - 1) * document_view.PART_LENGTH
    return whole_number(request.GET.get("at")) or 0


def asked_document(request: HttpRequest, round: Round) -> tuple[int, dict[str, Any]]:
    """Its number in the corpus, and what the page needs to offer others. `n` counts from 1."""
    if not access.may_read_text(request.user, round):
        raise Http404
    shown, place, missing = (
        access.shown_documents(request.user, round),
        whole_number(request.GET.get("n")) or 1,
        "",
    )
    if id := request.GET.get("id", "").strip():
        number = document_view.number_of(round.corpus, id)
        place, missing = (number + 1, "") if number is not None and number < shown else (place, id)
    if place > shown:
        raise Http404
    return place - 1, {"place": place, "places": shown, "missing": missing, "round": round}
