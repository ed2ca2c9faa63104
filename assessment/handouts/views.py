"""The organisers' page of announcements."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assessment.common.confirming import confirmation
from assessment.common.pages import refusals_in, shown_round, user_of
from assessment.handouts import actions
from assessment.handouts.forms import AnnouncementForm
from assessment.visibility import access


def announcements_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, form = shown_round(request, slug), AnnouncementForm(request.POST or None)
    if not settings.SENDS_MAIL:
        del form.fields["mail"]
    if form.is_valid():
        with refusals_in(form):
            actions.announce(round, **form.cleaned_data, by=user_of(request), confirmed=confirmation(request))
            return redirect("organise:announcements", slug)
    announcements = access.announcements(request.user, round.siblings)
    context = {"round": round, "form": form, "announcements": announcements}
    return render(request, "handouts/announcements.html", context)
