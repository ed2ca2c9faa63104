"""Paging through a release's documents, with its spans on them."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from assessment.common.pages import or_sign_in
from assessment.models import Release, Round
from assessment.releases.forms import EditForm
from assessment.review.progress import main_group
from assessment.review.unreleased import newer_answers
from assessment.review.verdicts import amended_document
from assessment.rounds import document_layout
from assessment.rounds.document_paging import asked_document, asked_offset
from assessment.visibility import access
from assessment.visibility.manifests import renamed_teams
from assessment.visibility.release_files import downloads_of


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
    page = document_layout.votes_page(
        release,
        edition.voters,
        number,
        asked_offset(request),
        renamed=renamed,
        amend=amended_document if "answers" in context else None,
    )
    return render(request, "releases/release_documents.html", context | {"release": release, "page": page})


def _may_edit(request: HttpRequest, release: Release) -> bool:
    is_replaced = release.published_at and release.successor
    return access.is_organiser(request.user) and release.round.state != Round.State.DRAFT and not is_replaced
