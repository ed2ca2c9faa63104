"""The participants' forms."""

from typing import Any

from allauth.account.forms import SignupForm
from allauth.account.models import EmailAddress
from allauth.core import context
from django import forms
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.shortcuts import redirect

from assessment.actions import reviews, teams
from assessment.actions.plugin_fields import PluginChoice, PluginFields
from assessment.models import Round, Team, User
from assessment.models.people import CONSENT
from assessment.policy.manifests import release_naming
from assessment.refusals import Refused
from assessment.storage.formats import UNLISTED_CHOICES, UNLISTED_HELP, UPLOAD_FORMATS, UPLOAD_HELP
from harmonizer.plugins import FORMATS

INVITATION_KEY = "invitation"
REVIEWER_KEY = "reviewer-invitation"


class NewTeamForm(forms.Form):
    team = forms.CharField(
        label="Team name",
        max_length=80,
        help_text="This starts a new team. To join one, ask a member for an invitation link.",
    )
    consent = forms.BooleanField(label=CONSENT, label_suffix="")

    def clean_team(self) -> str:
        team = Team(name=self.cleaned_data["team"])
        try:
            team.full_clean()
        except forms.ValidationError as error:
            raise forms.ValidationError(error.messages) from None
        return team.name


class TeamSignupForm(NewTeamForm, SignupForm):
    field_order = ["username", "team", "email", "password1", "password2", "consent"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        secret = context.request.session.get(INVITATION_KEY, "")
        self.invitation = teams.find_invitation(secret)
        to_review = context.request.session.get(REVIEWER_KEY, "")
        self.reviewer = None if self.invitation else reviews.find_invitation(to_review)
        self.has_lost_invitation = bool(secret or to_review) and not (self.invitation or self.reviewer)
        if self.invitation or self.reviewer:
            del self.fields["team"], self.fields["consent"]

    def clean(self) -> Any:
        cleaned = super().clean()
        if self.has_lost_invitation and not self.data.get("team"):
            # The form that was sent had neither field, so "This field is required" would mislead.
            for name in ("team", "consent"):
                self.errors.pop(name, None)
            self.add_error(None, "No account was made.")
        return cleaned

    def try_save(self, request: HttpRequest) -> Any:
        try:
            with transaction.atomic():
                return super().try_save(request)
        except IntegrityError:
            messages.error(request, "Someone took that username or team name just now. Choose another.")
        except Refused as refusal:
            messages.error(request, str(refusal))
        return None, redirect("account_signup")

    def custom_signup(self, request: HttpRequest, user: User) -> None:
        if self.invitation:
            teams.join(user, self.invitation)
        elif self.reviewer:
            reviews.accept(self.reviewer, user)
        else:
            teams.start_team(user, self.cleaned_data["team"])


class PseudonymForm(forms.ModelForm[Team]):
    class Meta:
        model = Team
        fields = ["pseudonym"]

    def clean_pseudonym(self) -> str:
        pseudonym: str = self.cleaned_data["pseudonym"]
        if pseudonym and not self.instance.pseudonym and (release := release_naming(self.instance)):
            raise forms.ValidationError(
                f"{release} is published with your team's name, and would show who has the pseudonym. "
                "Ask the organisers to give that round's teams codes."
            )
        return pseudonym


class MailForm(forms.ModelForm[User]):
    password = forms.CharField(
        label="Your password",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
        help_text="Needed to change the address, since a password reset goes there.",
    )

    class Meta:
        model = User
        fields = ["email", "wants_mail"]

    field_order = ["email", "password", "wants_mail"]

    def clean_email(self) -> str:
        email = str(self.cleaned_data["email"].lower())
        if email and User.objects.exclude(pk=self.instance.pk).filter(email__iexact=email).exists():
            raise forms.ValidationError("Another account has this address.")
        return email

    def clean_password(self) -> None:
        if "email" in self.changed_data and not self.instance.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("This is not your password.")

    def save(self, commit: bool = True) -> User:
        if "email" in self.changed_data:
            # Or a password reset would still go to the old address.
            EmailAddress.objects.filter(user=self.instance).delete()
        self.instance.save(update_fields=self.Meta.fields)
        return self.instance


class FileForm(forms.Form):
    """A form with a file. Its `format` is cleaned into a name with any options, or stays empty."""

    format = PluginChoice(
        choices={"": "Tell it from the content"}
        | {name: plugin.label for name, plugin in UPLOAD_FORMATS.items()},
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        order = [name for name in self.fields if name != "format"]
        self.order_fields([*order[: order.index("file") + 1], "format"])
        self._formats = PluginFields(self, "format", FORMATS, UPLOAD_FORMATS)

    def clean(self) -> None:
        if format := self._formats.clean(self.cleaned_data.get("format")):
            self.cleaned_data["format"] = str(format)
        for name in self._formats.names.values():
            self.cleaned_data.pop(name, None)


class UploadForm(FileForm):
    file = forms.FileField(help_text=UPLOAD_HELP)
    name = forms.CharField(
        label="Run name",
        max_length=100,
        required=False,
        help_text="By default the file's name. A later upload under the same name counts instead.",
    )
    groups = forms.MultipleChoiceField(
        label="Groups entered",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to enter every group that the file has mentions of.",
    )
    unlisted = forms.ChoiceField(
        label="Documents that the file lacks",
        choices=UNLISTED_CHOICES,
        required=False,
        help_text=UNLISTED_HELP,
    )
    trained_on_silver = forms.BooleanField(
        label="The system was trained on the silver standard",
        required=False,
        help_text="The run is ranked, and has no vote in the next silver standard.",
    )

    def __init__(self, round: Round | None, *args: Any) -> None:
        super().__init__(*args)
        names = round.semantic_groups.names if round else ()
        self.fields["groups"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        if len(names) <= 1:
            del self.fields["groups"]
