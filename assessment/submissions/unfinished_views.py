"""Cancelling a team's unfinished upload, which the team and the organisers may do."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from assessment.common.confirming import asks_first, confirmation, way_back
from assessment.common.pages import shown_round, user_of
from assessment.submissions import resumable


@login_required
@require_POST
@asks_first
def cancel(request: HttpRequest, slug: str, pk: UUID) -> HttpResponse:
    round = shown_round(request, slug)
    if resumable.cancel(round, pk, by=user_of(request), confirmed=confirmation(request)):
        messages.success(request, "The upload is cancelled.")
    else:
        messages.info(request, "That upload has been submitted or cancelled already.")
    return redirect(way_back(request))
