"""Teams and accounts, which are managed here and nowhere else."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from assessment.admin.base import AuditedAdmin, OrganiserAdmin
from assessment.models import Entry, Team, User

_LAST_ORGANISER = (
    "This is the last organiser who can manage accounts. First make another account an active superuser "
    "with staff status."
)


@admin.register(Team)
class TeamAdmin(OrganiserAdmin):
    can_add = can_change = can_delete = True
    search_fields = ["name"]
    list_display = ["name", "pseudonym", "is_seed", "consented_at"]
    readonly_fields = ["consent", "consented_by", "consented_at"]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Runs and members protect a team by their keys. What the organisers gave it does so here."""
        rows, counts, lacking, protected = super().get_deleted_objects(objs, request)
        entries = Entry.objects.filter(team__in=objs).select_related("round")
        protected = list(protected)
        for entry in entries.filter(Q(state=Entry.State.APPROVED) | Q(extension__isnull=False)):
            if entry.state == Entry.State.APPROVED:
                protected.append(f"Its approval in {entry.round}. Decline the team there first.")
            if entry.extension:
                protected.append(f"Its extension in {entry.round}. Take that back first.")
        return rows, counts, lacking, protected


@transaction.atomic
def _is_last_organiser(account: User) -> bool:
    """Of those who can make organisers. Their rows are locked, or two could remove each other at once."""
    able = User.objects.filter(is_active=True, is_staff=True, is_superuser=True).order_by("pk")
    return [user.pk for user in able.select_for_update() if user.has_usable_password()] == [account.pk]


class AccountForm(UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        keeps_access = all(map(self.cleaned_data.get, ("is_active", "is_staff", "is_superuser")))
        if not keeps_access and _is_last_organiser(self.instance):
            raise forms.ValidationError(_LAST_ORGANISER)
        return super().clean()


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("usable_password") == "false" and _is_last_organiser(cast(User, self.user)):
            raise forms.ValidationError({"usable_password": _LAST_ORGANISER})
        return super().clean()


@admin.register(User)
class AccountAdmin(AuditedAdmin, UserAdmin[User]):
    """For superusers only, since it can make organisers."""

    form = AccountForm
    change_password_form = PasswordForm
    # Accounts are deleted one at a time, so that each is checked against those that remain.
    actions = None
    list_display = ["username", "team", "email", "is_staff", "is_active"]
    list_filter = ["is_staff", "is_active"]
    list_select_related = ["team"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "team"]}),
        ("Role: staff are organisers", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    ]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rows, counts, lacking, protected = super().get_deleted_objects(objs, request)
        (account,) = objs
        if runs := account.submissions.count():
            rows.append(f"The record of who uploaded {runs:,} run(s). The runs stay with their team.")
        if _is_last_organiser(account):
            protected = [_LAST_ORGANISER]
        return rows, counts, lacking, protected
