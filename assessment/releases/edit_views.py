"""An organiser's edits in the document viewer, and the new version that has them."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from assessment.common.confirming import way_back
from assessment.common.pages import showing_outcome, user_of, whole_number
from assessment.models import Answer
from assessment.refusals import Refused
from assessment.releases import actions
from assessment.releases.forms import EditForm, named_span
from assessment.review import answers
from assessment.visibility import access


@require_POST
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    round = get_object_or_404(access.releases(request.user), pk=pk).round
    query = {name: whole_number(request.GET.get(name)) or 1 for name in ("n", "part")}
    if query["n"] > round.corpus.documents:
        raise Http404
    viewer, form = reverse("release-documents", args=[pk]), EditForm(round, request.POST)
    try:
        if "remove" in request.POST:
            verdicts = [{**named_span(request.POST["remove"]), "is_right": False}]
        elif form.is_valid():
            verdicts = form.verdicts()
        else:
            faults = form.errors.items()
            raise ValidationError([f"{name.capitalize()}: {errors[0]}" for name, errors in faults])
        answers.edit(round, query["n"] - 1, verdicts, by=user_of(request))
    except (ValidationError, Refused) as error:
        messages.error(
            request, " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
        )
        typed = {name: request.POST.get(name, "")[:500] for name in form.fields}
        return redirect(f"{viewer}?{urlencode(query | typed)}")
    return redirect(f"{viewer}?{urlencode(query)}")


@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    answer = get_object_or_404(Answer, pk=pk)
    with showing_outcome(request, f"Taken back: {answer}. Builds that have it already keep it."):
        answers.undo(answer, by=user_of(request))
    return redirect(way_back(request, with_query=True))


@require_POST
def amend(request: HttpRequest, pk: int) -> HttpResponse:
    release = get_object_or_404(access.releases(request.user), pk=pk)
    with showing_outcome(request):
        release = actions.apply_answers(release, by=user_of(request))
    return redirect("organise:release", release.pk)
