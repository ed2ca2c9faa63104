"""A file of gold: what was read from it, and which documents it stands for."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment.common.pages import refusals_in, user_of
from assessment.gold.actions import copy_of, read_again, state_documents
from assessment.gold.forms import DocumentsForm
from assessment.models import Gold
from assessment.visibility.gold_in_use import outdated_gold


def gold_page(request: HttpRequest, pk: int) -> HttpResponse:
    """A POST has it read again, with the choice of documents if its file leaves them open."""
    gold, is_sent = get_object_or_404(Gold, pk=pk), request.method == "POST"
    form = DocumentsForm(
        request.POST if is_sent else None, request.FILES or None, initial={"documents": gold.documents}
    )
    if not (gold.documents or gold.has_unstated_documents):
        form.fields.clear()
    if form.is_valid():
        with refusals_in(form):
            new = copy_of(gold)
            if form.fields:
                state_documents(new, **form.cleaned_data)
            read_again(gold, new, by=user_of(request))
            return redirect("organise:files", gold.round.slug)
    is_outdated = gold == outdated_gold(gold.round)
    context = {"round": gold.round, "gold": gold, "form": form, "is_outdated": is_outdated}
    return render(request, "gold/gold.html", context)
