"""Paging through the documents that a user may see annotated."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from assessment.common.pages import or_sign_in, whole_number
from assessment.models import Release, Round
from assessment.releases.forms import EditForm
from assessment.review.progress import main_group
from assessment.review.unreleased import newer_answers
from assessment.rounds import document_layout
from assessment.visibility import access
from assessment.visibility.downloads import downloads_of
from assessment.visibility.manifests import renamed_teams


@login_required
def report_documents(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(access.reports(request.user), pk=pk)
    round = report.submission.round
    if not report.release.is_gold:
        number, context = asked_document(request, round)
    elif access.may_see_examples(request.user, report):
        number, context = asked_document(request, round, document_layout.covered_by(report.release))
    else:
        raise Http404
    context |= {"report": report, "page": document_layout.compared(report, number, _asked_offset(request))}
    return render(request, "results/report_documents.html", context)


@or_sign_in
def release_documents(request: HttpRequest, pk: int) -> HttpResponse:
    release = get_object_or_404(access.releases(request.user), pk=pk)
    if (edition := downloads_of(request.user, release).edition) is None:
        raise Http404
    number, context = asked_document(request, release.round)
    renamed = renamed_teams(request.user, release)
    if _may_edit(request, release):
        newer = newer_answers(release)
        form = EditForm(release.round, initial={"group": main_group(release)} | request.GET.dict())
        context |= {"form": form, "newer": newer.count(), "answers": list(newer.filter(number=number))}
    page = document_layout.voted(
        release,
        edition.voters,
        number,
        _asked_offset(request),
        renamed=renamed,
        with_answers="answers" in context,
    )
    return render(request, "releases/release_documents.html", context | {"release": release, "page": page})


def _may_edit(request: HttpRequest, release: Release) -> bool:
    is_replaced = release.published_at and release.successor
    return access.is_organiser(request.user) and release.round.state != Round.State.DRAFT and not is_replaced


def _asked_offset(request: HttpRequest) -> int:
    """A long document opens at the part with this number, or with the character `at`."""
    if part := whole_number(request.GET.get("part")):
        return (part - 1) * document_layout.PART_LENGTH
    return whole_number(request.GET.get("at")) or 0


def asked_document(
    request: HttpRequest, round: Round, among: Sequence[int] | None = None
) -> tuple[int, dict[str, Any]]:
    """Its number in the corpus, and what the page needs to offer others `among` these numbers.

    By default they are those of the public part. `n` counts the corpus's documents from 1.
    """
    if not access.may_read_text(request.user, round):
        raise Http404
    shown = range(access.shown_documents(request.user, round)) if among is None else among
    asked, missing = whole_number(request.GET.get("n")), ""
    if id := request.GET.get("id", "").strip():
        number = document_layout.number_of(round.corpus, id)
        asked, missing = (number + 1, "") if number is not None and number in shown else (asked, id)
    if not shown or (asked and asked - 1 not in shown):
        raise Http404
    index = shown.index(asked - 1) if asked else 0
    before, after = (
        shown[other] + 1 if 0 <= other < len(shown) else None for other in (index - 1, index + 1)
    )
    context = {
        "n": shown[index] + 1,
        "before": before,
        "after": after,
        "place": index + 1,
        "places": len(shown),
    }
    return shown[index], context | {"missing": missing, "round": round}
