from django.contrib import admin

from assessment.admin.base import OrganiserAdmin
from assessment.models import Challenge, Round


@admin.register(Round)
class RoundAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/round_panel.html"
    list_display = ["title", "state", "corpus", "reference", "public"]
    list_select_related = ["corpus", "reference__round"]
    fields = ["title", "slug", "corpus", "reference", "opened_at", "closed_at", "revealed_at"]


@admin.register(Challenge)
class ChallengeAdmin(OrganiserAdmin):
    """Deleting one leaves its rounds, each on its own."""

    can_delete = True
    list_display = ["title", "slug"]
