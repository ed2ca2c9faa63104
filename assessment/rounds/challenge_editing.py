"""Creating and changing a challenge."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment.common import log
from assessment.common.pages import user_of
from assessment.models import Challenge, User
from harmonizer.core.problems import quoted


class ChallengeForm(forms.ModelForm[Challenge]):
    class Meta:
        model = Challenge
        fields = ["title", "slug", "description"]


@transaction.atomic
def save_challenge(challenge: Challenge, *, by: User | None) -> Challenge:
    verb = "Changed" if challenge.pk else "Created"
    challenge.save()
    log.record(by, None, f"{verb} the challenge {quoted(challenge.title, 200)}.")
    return challenge


def challenge_page(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug) if slug else None
    if (form := ChallengeForm(request.POST or None, instance=challenge)).is_valid():
        save_challenge(form.instance, by=user_of(request))
        messages.success(request, "The challenge is saved. A round joins it in that round's settings.")
        return redirect("organise:home")
    return render(request, "rounds/challenge.html", {"form": form})
