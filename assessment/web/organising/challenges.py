"""A challenge's own page, and announcements."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.actions import challenges, handouts
from assessment.models import Announcement, Challenge
from assessment.policy import access
from assessment.web.confirming import confirmation
from assessment.web.organising.forms import AnnouncementForm, ChallengeForm
from assessment.web.shortcuts import refusals_in, showing_outcome, shown_round, user_of


def challenge_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug) if slug else None
    if (form := ChallengeForm(request.POST or None, instance=challenge)).is_valid():
        challenges.save_challenge(form.instance, by=user_of(request))
        messages.success(request, "The challenge is saved. A round joins it in that round's settings.")
        return redirect("organise:home")
    return render(request, "organise/challenge.html", {"form": form})


def announcements_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, form = shown_round(request, slug), AnnouncementForm(request.POST or None)
    if not settings.SENDS_MAIL:
        del form.fields["mail"]
    if form.is_valid():
        with refusals_in(form):
            handouts.announce(
                round, **form.cleaned_data, by=user_of(request), confirmed=confirmation(request)
            )
            return redirect("organise:announcements", slug)
    context = {
        "round": round,
        "form": form,
        "announcements": access.announcements(request.user, round.siblings),
    }
    return render(request, "organise/announcements.html", context)


@require_POST
def remove_announcement(request: HttpRequest, pk: int) -> HttpResponse:
    announcement = get_object_or_404(Announcement, pk=pk)
    with showing_outcome(request, "The announcement is removed."):
        handouts.remove_announcement(announcement, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:announcements", announcement.round.slug)
