"""The page that offers a round's corpus."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from assessment.common.pages import or_sign_in, shown_round
from assessment.models import Upload
from assessment.refusals import Refused
from assessment.rounds.corpora import corpus_file
from assessment.storage.formats import CORPUS_FORMATS
from assessment.visibility import access


@or_sign_in
def corpus_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Waits for the corpus to be written in the format that was asked for."""
    round, format = shown_round(request, slug), request.GET.get("as", "original")
    is_loaded = round.corpus.state == Upload.State.ACCEPTED
    if format not in CORPUS_FORMATS or not (is_loaded and access.may_read_text(request.user, round)):
        raise Http404
    context: dict[str, Any] = {"round": round, "format": format, "label": CORPUS_FORMATS[format]}
    try:
        context["file"] = corpus_file(round.corpus, format)
    except Refused as refusal:
        context |= {"refusal": refusal, "is_live": refusal.code == "file-pending"}
    return render(request, "site/corpus.html", context)
