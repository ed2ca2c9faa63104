"""A challenge's page, with its rounds, its announcements and one upload form for all of them."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from assessment.common.middleware import arrival_of
from assessment.common.pages import or_sign_in, refusals_in, too_many_uploads, user_of
from assessment.models import Challenge, Round, Transfer
from assessment.submissions import actions as submissions
from assessment.submissions import resumable, transfers
from assessment.submissions.admission import Admission
from assessment.submissions.forms import UploadForm
from assessment.visibility import access


class TracksForm(UploadForm):
    def __init__(self, rounds: list[Round], *args: Any) -> None:
        super().__init__(None, *args)
        self.fields["rounds"] = forms.MultipleChoiceField(
            label="Enter it in",
            choices={round.slug: round.title for round in rounds},
            widget=forms.CheckboxSelectMultiple,
            help_text="Each takes the mentions of its own groups, and uses one of your uploads there.",
        )


# The check for forgery reads the body, so it must come after the time of receipt is taken.
@csrf_exempt
@or_sign_in
def challenge_page(request: HttpRequest, slug: str) -> HttpResponseBase:
    challenge = get_object_or_404(access.challenges(request.user), slug=slug)
    rounds = list(access.rounds(request.user).filter(challenge=challenge).order_by("id"))
    if request.method != "POST":
        return _page(request, challenge, rounds)
    if not request.user.is_authenticated:
        raise Http404
    if reply := too_many_uploads(request):
        return reply
    with transfers.arriving_in_each(user_of(request), rounds, arrival_of(request)) as arriving:
        return _upload(request, challenge, rounds, arriving)


@csrf_protect
def _upload(
    request: HttpRequest, challenge: Challenge, rounds: list[Round], arriving: dict[str, Transfer]
) -> HttpResponse:
    if (form := TracksForm(rounds, request.POST, request.FILES)).is_valid():
        chosen = [arriving[slug] for slug in dict.fromkeys(form.cleaned_data.pop("rounds"))]
        with refusals_in(form):
            entered = submissions.submit_to_each(user_of(request), chosen, **form.cleaned_data)
            messages.success(request, f"Your file is entered in {len(entered)} round(s).")
            return redirect(challenge)
    return _page(request, challenge, rounds, form)


def _page(
    request: HttpRequest, challenge: Challenge, rounds: list[Round], form: TracksForm | None = None
) -> HttpResponse:
    user = request.user
    team = user_of(request).team if user.is_authenticated else None
    rows = [(round, Admission(round, team) if team else None) for round in rounds]
    awaited = resumable.awaited(user_of(request), rounds) if team else []
    waiting = {transfer.round_id for transfer in awaited}
    taking = [
        round for round, admission in rows if admission and (not admission.refusal or round.pk in waiting)
    ]
    runs = access.submissions(user).filter(round__in=rounds, team=team)[:20]
    context = {
        "challenge": challenge,
        "rows": rows,
        "awaited": awaited,
        "announcements": access.announcements(user, challenge.rounds.all()),
        "form": form or (TracksForm(taking) if taking else None),
        "runs": runs,
        "is_live": any(run.state == run.State.PENDING for run in runs),
        "to_join": next((round for round, admission in rows if admission and admission.may_ask), None),
        "max_upload": settings.MAX_UPLOAD_BYTES,
    }
    return render(request, "site/challenge.html", context, status=400 if form else 200)
