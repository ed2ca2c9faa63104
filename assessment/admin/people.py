from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from assessment.admin.base import AuditedAdmin, OrganiserAdmin
from assessment.models import Team, User


@admin.register(Team)
class TeamAdmin(OrganiserAdmin):
    can_add = can_change = can_delete = True
    search_fields = ["name"]
    list_display = ["name", "pseudonym", "is_seed", "consented_at"]
    readonly_fields = ["consent", "consented_by", "consented_at"]


@admin.register(User)
class AccountAdmin(AuditedAdmin, UserAdmin[User]):
    """For superusers only, since it can make organisers."""

    list_display = ["username", "team", "email", "is_staff", "is_active"]
    list_filter = ["is_staff", "is_active"]
    list_select_related = ["team"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "team"]}),
        ("Role: staff are organisers", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    ]
