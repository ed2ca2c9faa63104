from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.common.confirming import confirmation
from assessment.common.pages import refusals_in, showing_outcome, shown_round, user_of
from assessment.handouts import actions as handouts
from assessment.handouts.forms import AnnouncementForm
from assessment.models import Announcement
from assessment.visibility import access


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
    return render(request, "handouts/announcements.html", context)


@require_POST
def remove_announcement(request: HttpRequest, pk: int) -> HttpResponse:
    announcement = get_object_or_404(Announcement, pk=pk)
    with showing_outcome(request, "The announcement is removed."):
        handouts.remove_announcement(announcement, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:announcements", announcement.round.slug)
