"""Which document a viewer was asked for, and where in it."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest

from assessment.common.pages import whole_number
from assessment.models import Round
from assessment.rounds import document_layout
from assessment.visibility import access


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


def asked_offset(request: HttpRequest) -> int:
    """A long document opens at the excerpt that `part` counts, or at the character `at`."""
    if excerpt := whole_number(request.GET.get("part")):
        return (excerpt - 1) * document_layout.EXCERPT_LENGTH
    return whole_number(request.GET.get("at")) or 0
