"""Paging through the documents that a viewer may see annotated."""

from typing import Any

from django.http import Http404, HttpRequest

from assessment import access, viewer
from assessment.models import Round
from assessment.views.shortcuts import whole_number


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
        number = viewer.number_of(round.corpus, id)
        place, missing = (number + 1, "") if number is not None and number < shown else (place, id)
    if place > shown:
        raise Http404
    return place - 1, {"place": place, "places": shown, "missing": missing, "round": round}
