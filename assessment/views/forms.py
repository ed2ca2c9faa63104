from typing import Any

from allauth.account.forms import SignupForm
from django import forms
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from assessment.models import Team, User


class TeamSignupForm(SignupForm):
    team = forms.CharField(
        label="Team name",
        max_length=80,
        help_text="Published silver standards name the teams behind each span. "
        "To join an existing team, sign up under another name and ask an organiser to move you.",
    )
    field_order = ["username", "team", "email"]

    def clean_team(self) -> str:
        team = Team(name=" ".join(self.cleaned_data["team"].split()))
        try:
            team.full_clean()
        except forms.ValidationError as error:
            raise forms.ValidationError(error.messages) from None
        return team.name

    def try_save(self, request: HttpRequest) -> Any:
        try:
            with transaction.atomic():
                return super().try_save(request)
        except IntegrityError:
            messages.error(request, "Someone took that username or team name just now. Choose another.")
            return None, redirect("account_signup")

    def custom_signup(self, request: HttpRequest, user: User) -> None:
        user.team = Team.objects.create(name=self.cleaned_data["team"])
        user.save(update_fields=["team"])


class UploadForm(forms.Form):
    file = forms.FileField(help_text="IeXML, PubTator or a span table, plain or gzipped.")
    name = forms.CharField(
        label="Run name",
        max_length=100,
        required=False,
        help_text="By default the file's name. A later upload under the same name replaces this one.",
    )
