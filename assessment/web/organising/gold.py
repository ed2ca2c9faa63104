"""A file of gold: what was read from it, which documents it stands for, and changing the leaderboard."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.actions import rescoring
from assessment.actions.gold import copy_of, read_again, remove_gold, state_documents
from assessment.models import Gold, Submission
from assessment.policy.gold import outdated_gold
from assessment.web.confirming import confirmation
from assessment.web.organising.forms import DocumentsForm
from assessment.web.shortcuts import refusals_in, showing_outcome, user_of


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
    context = {
        "round": gold.round,
        "gold": gold,
        "form": form,
        "is_outdated": gold == outdated_gold(gold.round),
    }
    return render(request, "organise/gold.html", context)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    gold = get_object_or_404(Gold, pk=pk)
    with showing_outcome(request, f"The gold “{gold}” is removed."):
        remove_gold(gold, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:files", gold.round.slug)


@require_POST
def rank_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Submission, pk=pk)
    rescoring.set_ranked(run, request.POST.get("ranked") == "yes", by=user_of(request))
    return redirect(run)
