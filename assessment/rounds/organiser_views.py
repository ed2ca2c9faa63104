"""Creating and changing a challenge."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment.common.pages import user_of
from assessment.models import Challenge
from assessment.rounds import challenges
from assessment.rounds.forms import ChallengeForm


def challenge_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug) if slug else None
    if (form := ChallengeForm(request.POST or None, instance=challenge)).is_valid():
        challenges.save_challenge(form.instance, by=user_of(request))
        messages.success(request, "The challenge is saved. A round joins it in that round's settings.")
        return redirect("organise:home")
    return render(request, "rounds/challenge.html", {"form": form})
