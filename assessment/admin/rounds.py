from django.contrib import admin

from assessment.admin.base import OrganiserAdmin
from assessment.models import Round


@admin.register(Round)
class RoundAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/round_panel.html"
    list_display = ["title", "state", "corpus", "reference", "public"]
    list_select_related = ["corpus", "reference__round"]
    fields = ["title", "slug", "corpus", "reference", "opened_at", "closed_at", "revealed_at"]
