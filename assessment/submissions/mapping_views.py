"""The pages that ask which column or label of a run or of gold is which."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.common.pages import refusals_in, user_of
from assessment.models import Gold, Submission
from assessment.submissions import remapping
from assessment.submissions.mapping_form import MappingForm
from assessment.visibility import access


def _page(request: HttpRequest, upload: Submission | Gold, form: MappingForm) -> HttpResponse:
    context: dict[str, Any] = {"upload": upload, "round": upload.round, "mapping": form}
    return render(request, "submissions/mapping.html", context, status=400 if form.is_bound else 200)


@login_required
@require_POST
def map_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(access.own_submissions(request.user), pk=pk)
    if (form := MappingForm(run, request.POST)).is_valid():
        with refusals_in(form):
            return redirect(remapping.check_run_again(run, form.read_as, by=user_of(request)))
    return _page(request, run, form)


def map_gold(request: HttpRequest, pk: int) -> HttpResponse:
    """Its route admits only organisers."""
    gold = get_object_or_404(Gold, pk=pk)
    if (form := MappingForm(gold, request.POST if request.method == "POST" else None)).is_valid():
        with refusals_in(form):
            remapping.check_gold_again(gold, form.read_as, by=user_of(request))
            return redirect("organise:files", gold.round.slug)
    return _page(request, gold, form)
